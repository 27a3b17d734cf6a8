"""The files that the builder adds to a package, and how the loader uses them."""

import importlib.util
import json
import os
import re
import site
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from importlib.machinery import ModuleSpec, PathFinder

from scission_runtime import extensions
from scission_runtime.system import BUNDLED, CLIENT, LIBRARY, PACKAGE

#: Relative to the package.
INSTALLED = ".scission/site-packages"
RECORD = ".scission/python.json"
FORMAT_VERSION = 1
#: The host reads this file, and refuses a version that it does not know.
_LIBRARIES = ".scission/libraries.json"
_LIBRARIES_VERSION = 1
#: The package for state and queues.
CLIENT_NAME = "scission"
#: Flask and all that it needs, which are in the image.
IMPORTED_AHEAD = {"blinker", "click", "flask", "itsdangerous", "jinja2", "markupsafe", "werkzeug"}
#: The loader's modules that import Flask.
USERS_OF_FLASK = ("fission", "deferred")

NATIVE_ADVICE = "use a package that is plain Python, or a container environment on Kubernetes"


@dataclass
class Record:
    #: Each extension module that was left out and has no twin in Python, with the package that it is from.
    extensions: dict[str, str] = field(default_factory=dict)
    #: Each file that does not compile, or imports one that does not, with the error's message, file, line and column.
    invalid: dict[str, tuple[str, str, int, int]] = field(default_factory=dict)
    #: For a package whose extensions were left out, what to do instead, if more is known than `NATIVE_ADVICE`.
    advice: dict[str, str] = field(default_factory=dict)
    #: The WebAssembly libraries that the host links, in the order in which it initialises them.
    libraries: list[str] = field(default_factory=list)
    #: The package's other directories that modules are imported from, such as `src`.
    paths: list[str] = field(default_factory=list)

    def write(self, package: str) -> None:
        fields = asdict(self)
        libraries = fields.pop("libraries")
        os.makedirs(os.path.dirname(f"{package}/{RECORD}"), exist_ok=True)
        with open(f"{package}/{RECORD}", "w") as file:
            json.dump({"formatVersion": FORMAT_VERSION, **fields}, file, indent=1, sort_keys=True)
        if libraries:
            with open(f"{package}/{_LIBRARIES}", "w") as file:
                json.dump({"formatVersion": _LIBRARIES_VERSION, "libraries": libraries}, file, indent=1)

    @classmethod
    def read(cls) -> Record:
        try:
            with open(f"{PACKAGE}/{RECORD}", "rb") as file:
                fields = json.load(file)
        except FileNotFoundError:
            return cls()
        if fields["formatVersion"] > FORMAT_VERSION:
            raise RuntimeError(
                f"{RECORD} has format version {fields['formatVersion']}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade Scission, or build the package again"
            )
        invalid, advice, paths = fields.get("invalid", {}), fields.get("advice", {}), fields.get("paths", [])
        return cls(fields["extensions"], invalid, advice, _linked_libraries(), paths)


def _linked_libraries() -> list[str]:
    try:
        with open(f"{PACKAGE}/{_LIBRARIES}", "rb") as file:
            return list(json.load(file)["libraries"])
    except FileNotFoundError:
        return []


_ALTERNATIVES = {
    "asyncpg": "require psycopg (version 3) in its place",
    "psycopg2": "require psycopg2-binary in its place, or psycopg (version 3)",
}


class NativeCodeError(ModuleNotFoundError):
    """This is an ImportError so that a package with a pure Python fallback uses the fallback."""


class _ExtensionFinder:
    """Explains why a native module is missing. It runs first, or a directory of type stubs could be imported."""

    def __init__(self, record: Record) -> None:
        self._extensions = record.extensions
        self._advice = record.advice

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        # `importlib.util.find_spec` only asks whether it is there.
        if name in self._extensions and sys._getframe(2).f_code.co_name != "find_spec":
            owner = self._extensions[name]
            fix = _ALTERNATIVES.get(name.partition(".")[0], NATIVE_ADVICE)
            why = self._advice.get(owner, f"which cannot run in WebAssembly; {fix}")
            # The error has no `name`, or `from . import extension` would replace it with its own error.
            raise NativeCodeError(f"{owner} needs native code ({name}), {why}")


class _DecomposedFinder:
    """Finds a module whose file's name is decomposed, as macOS may write it. Python composes the names in code."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name.isascii():
            return None
        import unicodedata

        found = PathFinder.find_spec(unicodedata.normalize("NFD", name.rpartition(".")[2]), path)
        if found and found.origin:
            return importlib.util.spec_from_file_location(name, found.origin)
        if found:
            found.name, found.submodule_search_locations = name, list(found.submodule_search_locations or [])
        return found


class _ClientFinder:
    """Finds the package for state and queues. It runs last, so that a function's own module of that name wins."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [CLIENT]) if name == CLIENT_NAME else None


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def distributions(directory: str) -> dict[str, tuple[str, str]]:
    """Maps each installed package's name to its version and the path of its metadata."""
    names = os.listdir(directory) if os.path.isdir(directory) else []
    stems = (name.removesuffix(".dist-info") for name in names if name.endswith(".dist-info"))
    parts = (stem.partition("-") for stem in stems)
    return {canonical(name): (version, f"{directory}/{name}-{version}.dist-info") for name, _, version in parts}


def replaced_versions() -> dict[str, str]:
    """Returns the bundled packages that the function replaces, each with the function's version."""
    own = distributions(PACKAGE) | distributions(f"{PACKAGE}/{INSTALLED}")
    bundled = distributions(BUNDLED) if own else {}
    return {name: own[name][0] for name in own.keys() & bundled.keys() if own[name][0] != bundled[name][0]}


def add_to_path(replaced: dict[str, str]) -> None:
    # As in Fission, a user's file does not shadow a library, but a library that was copied into the package does.
    has_copies = replaced and distributions(PACKAGE).keys() & replaced.keys()
    sys.path[:] = [LIBRARY]
    if os.path.isdir(f"{PACKAGE}/{INSTALLED}"):
        site.addsitedir(f"{PACKAGE}/{INSTALLED}")
    sys.path += [PACKAGE, BUNDLED] if has_copies else [BUNDLED, PACKAGE]
    sys.meta_path += [_DecomposedFinder(), _ClientFinder()]
    record = Record.read()
    sys.path += [f"{PACKAGE}/{path}" for path in record.paths]
    extensions.install(record.libraries)
    if record.extensions:
        sys.meta_path.insert(0, _ExtensionFinder(record))
    if replaced.keys() & IMPORTED_AHEAD:
        for name in [name for name in sys.modules if name.partition(".")[0] in IMPORTED_AHEAD]:
            del sys.modules[name]
        for name in USERS_OF_FLASK:
            del sys.modules[f"{__package__}.{name}"]
            delattr(sys.modules[__package__], name)
