"""Imports the extension modules that the host has linked into the function."""

import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder

from scission_runtime.system import PACKAGE

#: Relative to the package: where the builder puts the libraries that extensions share.
SHARED = ".scission/lib"
_SUPPORT = f"{SHARED}/libsupport.so"

_libraries: list[str] = []


class _LinkedFinder:
    """Finds only the linked files, because the package may also hold extensions for other machines."""

    def __init__(self, libraries: list[str]) -> None:
        #: By the last part of a module's name, and then by the directory that it is in.
        self._files: dict[str, dict[str, str]] = {}
        for file in (f"{PACKAGE}/{library}" for library in libraries):
            directory, name = os.path.split(file)
            if name.startswith("__init__."):
                directory, name = os.path.split(directory)
            self._files.setdefault(name.partition(".")[0], {})[directory] = file

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if files := self._files.get(name.rpartition(".")[2]):
            for directory in sys.path if path is None else path:
                if file := files.get(os.path.abspath(directory)):
                    return importlib.util.spec_from_file_location(name, file, loader=ExtensionFileLoader(name, file))
                if (earlier := PathFinder.find_spec(name, [directory])) and earlier.loader:
                    break
        return None


def install(libraries: list[str]) -> None:
    _libraries[:] = libraries
    if libraries:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _LinkedFinder(libraries))


def drew_random_bytes() -> bool:
    """Returns whether an extension that may keep secure random state has drawn any."""
    if _SUPPORT not in _libraries:
        return False
    loader = ExtensionFileLoader("_watched_entropy", f"{PACKAGE}/{_SUPPORT}")
    module = importlib.util.module_from_spec(ModuleSpec(loader.name, loader, origin=loader.path))
    return bool(module.has_drawn())
