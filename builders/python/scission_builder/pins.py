"""Falling back to a preinstalled package when the function's own version of it cannot be imported.

In Fission the environment's packages win over pins, so many projects pin versions that have never run.
"""

import contextlib
import importlib
import os
import shutil
import sys
import warnings
from collections.abc import Iterator

import scission_runtime
from scission_builder.problem import Place, warn
from scission_builder.requirements import MARKERS
from scission_runtime.package import INSTALLED, Record, distributions
from scission_runtime.system import BUNDLED, LIBRARY

#: These serve every request, and only work in versions that suit each other.
_FLASK = {"blinker", "click", "flask", "itsdangerous", "jinja2", "markupsafe", "werkzeug"}
#: The loader's modules that import Flask.
_HOSTS = ("fission", "deferred")


def _module_of(name: str) -> str:
    return name.removeprefix("python-").replace("-", "_")


def drop_unusable(root: str, record: Record) -> None:
    bundled = distributions(BUNDLED)
    own = distributions(root) | distributions(f"{root}/{INSTALLED}")
    replaced = {name: own[name] for name in sorted(own) if name in bundled and own[name][0] != bundled[name][0]}
    # Dropping one package can break another, so the rest are tried again.
    while failures := _failures(root, list(replaced)):
        for names, why in failures:
            pins = " ".join(f"{name}=={replaced[name][0]}" for name in names)
            used = " ".join(f"{name}=={bundled[name][0]}" for name in names)
            warn(
                f"{pins} cannot be imported on Python {MARKERS['python_version']} ({why}), "
                f"so the function gets the preinstalled {used}; drop or raise the pin",
                Place("requirements.txt" if os.path.isfile(f"{root}/requirements.txt") else ""),
            )
            for name in names:
                _remove(name, replaced.pop(name)[1], record)


def _failures(root: str, names: list[str]) -> list[tuple[list[str], str]]:
    """Returns the groups of packages that fail to import, each with the error."""
    trials = {_module_of(name): [name] for name in names if name not in _FLASK}
    if flask := [name for name in names if name in _FLASK]:
        trials[f"scission_runtime.{_HOSTS[0]}"] = flask
    failures = []
    for module, group in trials.items():
        try:
            with _as_in_the_function(root, names), warnings.catch_warnings(action="ignore"):
                importlib.import_module(module)
        except Exception as error:
            failures.append((group, f"{type(error).__name__}: {str(error).partition(f' ({root}')[0]}"))
    return failures


@contextlib.contextmanager
def _as_in_the_function(root: str, replaced: list[str]) -> Iterator[None]:
    """Forgets the preinstalled packages that are imported, and looks for them where the loader will."""
    tops = {_module_of(name) for name in distributions(BUNDLED)}
    for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
        del sys.modules[name]
    for name in _HOSTS:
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
    record.extensions = {one: owner for one, owner in record.extensions.items() if one.partition(".")[0] != module}
