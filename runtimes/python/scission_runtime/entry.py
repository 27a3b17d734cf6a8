"""Resolves an entry point to a module and an object. It follows Fission's rules, but accepts a little more."""

import contextlib
import importlib
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from scission_runtime.package import Record
from scission_runtime.system import PACKAGE

_USUAL_MODULES = ("main", "app")
_USUAL_OBJECTS = ("main", "app", "application")
#: Scripts that configure tools, and so are not taken for the entry point.
_TOOLS = ("conftest.py", "gunicorn.conf.py", "noxfile.py", "setup.py")


class EntryError(Exception):
    def __init__(self, message: str, file: str = "") -> None:
        super().__init__(message)
        self.file = file


@dataclass
class Entry:
    module: str
    #: Relative to the package.
    file: str
    #: The first of these that exists is the function.
    names: tuple[str, ...]

    @property
    def directory(self) -> str:
        return os.path.dirname(f"{PACKAGE}/{self.file}")

    def load(self) -> Callable[..., Any]:
        # The invalid file may be imported only during a request, which would be too late to say so.
        if invalid := Record.read().invalid.get(self.file):
            message, file, line, column = invalid
            raise SyntaxError(message, (file, line, column, None))
        module = self._import()
        for name in self.names:
            if callable(found := getattr(module, name, None)):
                return found  # type: ignore[no-any-return]
        members = vars(module).items()
        own = [name for name, value in members if inspect.isfunction(value) and value.__module__ == module.__name__]
        fix = f"choose one with --entrypoint MODULE.FUNCTION, from: {', '.join(own)}" if own else "write `def main():`"
        raise EntryError(f"the entry point is missing: there is no function named {self.names[0]}; {fix}", self.file)

    def _import(self) -> ModuleType:
        top = self.module.partition(".")[0]
        found = None if top in sys.modules else importlib.util.find_spec(top)
        places = [found.origin or "", *(found.submodule_search_locations or [])] if found else []
        if any(place.startswith(f"{PACKAGE}/{top}") for place in places):
            return importlib.import_module(self.module)
        # Use another module name, because this one is invalid or belongs to a library, as with redis.py or
        # code/main.py.
        name = "function_" + self.module.replace(".", "_")
        loader = importlib.machinery.SourceFileLoader(name, f"{PACKAGE}/{self.file}")
        spec = importlib.util.spec_from_loader(name, loader)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
        return module


def choose(entry_point: str) -> Entry:
    top = sorted(name for name in os.listdir(PACKAGE) if name not in (".scission", "__pycache__"))
    scripts = [name for name in top if name.endswith(".py") and name not in _TOOLS]
    text = entry_point.removeprefix("./").replace(".py:", ".").removesuffix(".py").replace(":", ".").replace("/", ".")
    module, _, name = text.rpartition(".")

    if len(top) == 1 and os.path.isfile(f"{PACKAGE}/{top[0]}"):
        stem = top[0].removesuffix(".py")
        names: tuple[str, ...]
        names = _USUAL_OBJECTS if not text else (name, *_USUAL_OBJECTS) if text == stem else (name,)
        return Entry(stem.replace(".", "_"), top[0], names)

    usual = [*_USUAL_MODULES, *(script.removesuffix(".py") for script in scripts if len(scripts) == 1)]
    readings: list[tuple[str, tuple[str, ...]]]
    if not text:
        readings = [(stem, _USUAL_OBJECTS) for stem in usual]
    elif module:
        readings = [(module, (name,)), (text, _USUAL_OBJECTS)]
    else:
        # A bare name means a function in main.py, unless main.py does not mention it and a module has that name.
        readings = [(stem, (name,)) for stem in usual]
        readings.insert(int(name != "main" and _main_mentions(name)), (name, _USUAL_OBJECTS))
    for dotted, names in readings:
        path = dotted.replace(".", "/")
        for file in (f"{path}.py", f"{path}/__init__.py"):
            if os.path.isfile(f"{PACKAGE}/{file}"):
                return Entry(dotted, file, names)
    wanted = f"the entry point {entry_point!r} names no module of the package" if text else "the package has no main.py"
    raise EntryError(f"{wanted}; give --entrypoint MODULE.FUNCTION. The package's top level has: {', '.join(top)}")


def _main_mentions(word: str) -> bool:
    with contextlib.suppress(OSError), open(f"{PACKAGE}/main.py", errors="replace") as file:
        return word in re.findall(r"\w+", file.read())
    return False
