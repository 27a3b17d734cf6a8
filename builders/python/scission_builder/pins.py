"""Falling back to a preinstalled package when the function's own version of it cannot be imported.

In Fission the environment's packages win over pins, so many projects pin versions that have never run.
"""

import contextlib
import importlib.util
import os
import shutil
import sys
import warnings
from collections.abc import Iterator

import scission_runtime
from scission_builder.problem import Place, warn
from scission_builder.requirements import MARKERS
from scission_runtime.package import IMPORTED_AHEAD, INSTALLED, USERS_OF_FLASK, Record, distributions
from scission_runtime.system import BUNDLED, LIBRARY

#: The parts in common use that importing a package does not load.
_PARTS = {"six": ("moves",), "dateutil": ("parser", "relativedelta", "rrule", "tz")}


def _module_of(name: str) -> str:
    return name.removeprefix("python-").replace("-", "_")


def drop_unusable(root: str, record: Record) -> None:
    bundled = distributions(BUNDLED)
    own = distributions(root) | distributions(f"{root}/{INSTALLED}")
    replaced = {name: own[name] for name in sorted(own) if name in bundled and own[name][0] != bundled[name][0]}
    # Dropping one package can break another, so the rest are tried again.
    while failure := _first_failure(root, list(replaced)):
        names, why = failure
        pins = " ".join(f"{name}=={replaced[name][0]}" for name in names)
        used = " ".join(f"{name}=={bundled[name][0]}" for name in names)
        warn(
            f"{pins} cannot be imported on Python {MARKERS['python_version']} ({why}), "
            f"so the function gets the preinstalled {used}; drop or raise the pin",
            Place("requirements.txt" if os.path.isfile(f"{root}/requirements.txt") else ""),
        )
        for name in names:
            _remove(name, replaced.pop(name)[1], record)


def _first_failure(root: str, names: list[str]) -> tuple[list[str], str] | None:
    """Returns a group of packages that fails to import, with the error."""
    # Others import six, and must not be blamed for it.
    ordered = sorted(names, key=lambda name: name != "six")
    trials = {_module_of(name): [name] for name in ordered if name not in IMPORTED_AHEAD}
    # Flask's packages only work in versions that suit each other.
    if flask := [name for name in names if name in IMPORTED_AHEAD]:
        trials[f"scission_runtime.{USERS_OF_FLASK[0]}"] = flask
    for module, group in trials.items():
        try:
            with _as_in_the_function(root, names), warnings.catch_warnings(action="ignore"):
                _import_with_parts(module)
        except Exception as error:
            return group, f"{type(error).__name__}: {str(error).partition(f' ({root}')[0]}"
    return None


def _import_with_parts(name: str) -> None:
    """Leaves out a part that this version does not have."""
    module = importlib.import_module(name)
    for part in _PARTS.get(name, ()):
        if hasattr(module, part) or (hasattr(module, "__path__") and importlib.util.find_spec(f"{name}.{part}")):
            importlib.import_module(f"{name}.{part}")


@contextlib.contextmanager
def _as_in_the_function(root: str, replaced: list[str]) -> Iterator[None]:
    """Forgets the preinstalled packages that are imported, and looks for them where the loader will."""
    tops = {_module_of(name) for name in distributions(BUNDLED)}
    for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
        del sys.modules[name]
    for name in USERS_OF_FLASK:
        sys.modules.pop(f"scission_runtime.{name}", None)
        vars(scission_runtime).pop(name, None)
    copies = [root] if distributions(root).keys() & replaced else []
    usual, sys.path[:] = sys.path[:], [LIBRARY, f"{root}/{INSTALLED}", *copies, BUNDLED]
    sys.path_importer_cache.clear()
    try:
        yield
    finally:
        sys.path[:] = usual


def _remove(name: str, metadata: str, record: Record) -> None:
    module = _module_of(name)
    path = f"{os.path.dirname(metadata)}/{module}"
    for directory in (metadata, path):
        shutil.rmtree(directory, ignore_errors=True)
    with contextlib.suppress(FileNotFoundError):
        os.remove(f"{path}.py")
    record.libraries = [one for one in record.libraries if not one.startswith(f"{INSTALLED}/{module}/")]
    record.extensions = {one: owner for one, owner in record.extensions.items() if one.partition(".")[0] != module}
