"""Resolves an entry point to a module and an object. It follows Fission's rules, but accepts a little more."""

import contextlib
import dis
import importlib
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from types import ModuleType
from typing import Any

from scission_runtime.package import Record
from scission_runtime.system import PACKAGE

_USUAL_MODULES = ("main", "app")
_USUAL_OBJECTS = ("main", "app", "application", "lambda_handler", "handler")
#: Scripts that configure tools, and so are not taken for the entry point.
TOOLS = ("conftest.py", "gunicorn.conf.py", "noxfile.py", "setup.py")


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
    #: The directory that `module` is relative to: empty, or one in the package with a slash at its end.
    root: str = ""
    #: Whether the object is to be called, to make the application.
    is_factory: bool = False
    #: Whether to look elsewhere if the module has no function to serve.
    is_guess: bool = False
    #: What `load` found under one of Lambda's usual names.
    handler: Callable[..., Any] | None = None

    @property
    def directory(self) -> str:
        return os.path.dirname(f"{PACKAGE}/{self.file}")

    def load(self) -> Callable[..., Any]:
        # The invalid file may be imported only during a request, which would be too late to say so.
        if invalid := Record.read().invalid.get(self.file):
            message, file, line, column = invalid
            raise SyntaxError(message, (file, line, column, None))
        module = self._import()
        found = [one for name in self.names if callable(one := getattr(module, name, None))]
        if self.is_guess and all(map(_is_script, found)) and (other := _discover()):
            application = other.load()
            self.file, self.handler = other.file, other.handler
            return application
        if found:
            handlers = [getattr(module, name, None) for name in self.names if name.endswith("handler")]
            self.handler = next(filter(callable, handlers), None)
            function = next((one for one in found if not _is_script(one)), found[0])
            return function() if self.is_factory else function  # type: ignore[no-any-return]
        members = vars(module).items()
        own = [name for name, value in members if inspect.isfunction(value) and value.__module__ == module.__name__]
        fix = f"choose one with --entrypoint MODULE.FUNCTION, from: {', '.join(own)}" if own else "write `def main():`"
        raise EntryError(f"the entry point is missing: there is no function named {self.names[0]}; {fix}", self.file)

    def _import(self) -> ModuleType:
        add_to_path(self.root)
        top = self.module.partition(".")[0]
        found = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else importlib.util.find_spec(top)
        places = [found.origin or "", *(found.submodule_search_locations or [])] if found else []
        if any(place.startswith(f"{PACKAGE}/{self.root}{top}") for place in places):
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


def add_to_path(directory: str) -> None:
    if (path := f"{PACKAGE}/{directory}".removesuffix("/")) not in sys.path:
        sys.path.append(path)


def _discover() -> Entry | None:
    # Few functions need this, so it is kept out of the image.
    from scission_runtime import discovery

    return discovery.find()


def _is_script(function: object) -> bool:
    """Whether it is a `main` for the command line, as in manage.py. It returns nothing, so it could never answer."""
    if not inspect.isfunction(function) or function.__name__ != "main" or function.__code__.co_argcount:
        return False
    steps = pairwise(dis.get_instructions(function))
    results = [(one.opname, one.argval) for one, following in steps if following.opname == "RETURN_VALUE"]
    if inspect.isgeneratorfunction(function) or not results or any(one != ("LOAD_CONST", None) for one in results):
        return False
    return _mentions(function.__code__.co_filename, "__main__")


def choose(entry_point: str) -> Entry:
    if entry_point.endswith("()"):
        return replace(choose(entry_point.removesuffix("()")), is_factory=True)
    top = sorted(name for name in os.listdir(PACKAGE) if name not in (".scission", "__pycache__"))
    scripts = [name for name in top if name.endswith(".py") and name not in TOOLS]
    text = entry_point.removeprefix("./").replace(".py:", ".").removesuffix(".py").replace(":", ".").replace("/", ".")
    module, _, name = text.rpartition(".")

    if len(top) == 1 and os.path.isfile(f"{PACKAGE}/{top[0]}"):
        stem = top[0].removesuffix(".py")
        names: tuple[str, ...]
        names = _USUAL_OBJECTS if not text else (name, *_USUAL_OBJECTS) if text == stem else (name,)
        return Entry(stem.replace(".", "_"), top[0], names, is_guess=not text)

    usual = [*_USUAL_MODULES, *(script.removesuffix(".py") for script in scripts if len(scripts) == 1)]
    readings: list[tuple[str, tuple[str, ...]]]
    if not text:
        readings = [(stem, _USUAL_OBJECTS) for stem in usual]
    elif module:
        readings = [(module, (name,)), (text, _USUAL_OBJECTS)]
    else:
        # A bare name means a function in main.py, unless main.py does not mention it and a module has that name.
        readings = [(stem, (name,)) for stem in usual]
        readings.insert(int(name != "main" and _mentions(f"{PACKAGE}/main.py", name)), (name, _USUAL_OBJECTS))
    for root in _roots() if text else [""]:
        for dotted, names in readings:
            path = root + dotted.replace(".", "/")
            for file in (f"{path}.py", f"{path}/__init__.py"):
                if os.path.isfile(f"{PACKAGE}/{file}") and not (dotted == module and _is_submodule(file, name)):
                    return _checked(Entry(dotted, file, names, root, is_guess=not text))
    if not text and (found := _discover()):
        return found
    wanted = f"the entry point {entry_point!r} names no module of the package" if text else "the package has no main.py"
    raise EntryError(f"{wanted}; give --entrypoint MODULE.FUNCTION. The package's top level has: {', '.join(top)}")


def _is_submodule(file: str, name: str) -> bool:
    """Whether the name can only mean a module of the package that `file` starts, as in `mysite.wsgi`."""
    directory, _, base = f"{PACKAGE}/{file}".rpartition("/")
    is_there = base == "__init__.py" and os.path.isfile(f"{directory}/{name}.py")
    return is_there and not _mentions(f"{PACKAGE}/{file}", name, "*", "__getattr__")


def _checked(chosen: Entry) -> Entry:
    """Passes over a lone script that plainly has no entry point, since importing it could fail."""
    if (
        chosen.is_guess
        and chosen.module not in _USUAL_MODULES
        and not _mentions(f"{PACKAGE}/{chosen.file}", "*", *chosen.names)
    ):
        return _discover() or chosen
    if os.path.isfile(f"{PACKAGE}/{(top := chosen.file.partition('/')[0])}/manage.py"):
        add_to_path(top)
    return chosen


def _roots() -> Iterator[str]:
    """Yields the directories that a module may be in. The record is read only if the top does not have it."""
    yield ""
    yield from (f"{path}/" for path in [*Record.read().paths, "src"])
    # A Django project is often one level down.
    yield from (f"{name}/" for name in sorted(os.listdir(PACKAGE)) if os.path.isfile(f"{PACKAGE}/{name}/manage.py"))


def _mentions(path: str, *words: str) -> bool:
    with contextlib.suppress(OSError), open(path, errors="replace") as file:
        return not set(words).isdisjoint(re.findall(r"\w+|\*", file.read()))
    return False
