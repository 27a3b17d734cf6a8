"""Running a build backend in this interpreter as if in a process of its own, since WASI has none.

This keeps one build from disturbing the next by accident. It is no defence against code that means to.
"""

import contextlib
import errno
import io
import logging
import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NoReturn

from scission_runtime.system import LIBRARY

#: The flag of a class whose attributes cannot be set.
_IMMUTABLE = 1 << 8
#: The audit events that change files, each with the positions of its paths.
_CHANGES: dict[str, tuple[int, ...]]
_CHANGES = {"os.mkdir": (0,), "os.remove": (0,), "os.rmdir": (0,), "os.truncate": (0,), "shutil.rmtree": (0,)}
_CHANGES |= {"os.link": (0, 1), "os.rename": (0, 1), "os.symlink": (1,), "open": (0,)}
_NETWORK = ("http.client.connect", "http.client.send", "urllib.Request")
#: The standard library, and what adapts it to WASI.
_VISIBLE = sys.stdlib_module_names | {"scission_runtime", "wit_world"}
_WRITABLE = "/tmp/"

_is_active = False


@dataclass
class Run:
    #: What was printed.
    output: io.TextIOWrapper = field(default_factory=lambda: io.TextIOWrapper(io.BytesIO(), "utf-8", "replace"))
    #: The programs that it tried to start.
    programs: list[str] = field(default_factory=list)

    def printed(self) -> list[str]:
        if self.output.closed:
            return []
        self.output.seek(0)
        return self.output.read().splitlines()


@contextlib.contextmanager
def isolated(run: Run, directory: str, paths: list[str]) -> Iterator[None]:
    """Inside, only the standard library and `paths` can be imported, and only /tmp can be changed."""
    global _is_active

    def start(_self: object, arguments: Any = "", *_values: Any, **named: Any) -> NoReturn:
        arguments = named.get("args", arguments)
        words = arguments.split() if isinstance(arguments, str) else list(arguments)
        run.programs.append(os.path.basename(os.fsdecode(words[0])) if words else "")
        raise FileNotFoundError(errno.ENOENT, "a build cannot start programs", run.programs[-1])

    _add_guard()
    with _restored(), warnings.catch_warnings(action="ignore"), contextlib.chdir(directory):
        for name in [name for name in sys.modules if name.partition(".")[0] not in _VISIBLE]:
            del sys.modules[name]
        sys.modules["__main__"] = type(sys)("__main__")
        sys.path[:], sys.argv[:] = [LIBRARY, *paths], ["build"]
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), run.output, run.output
        sys.executable = sys.executable or "python"
        vars(subprocess)["Popen"] = type("Popen", (subprocess.Popen,), {"__init__": start})
        os.environ.clear()
        os.environ.update(HOME="/tmp", PATH="")
        logging.root.setLevel(logging.WARNING)
        _is_active = True
        try:
            yield
        finally:
            _is_active = False


@contextlib.contextmanager
def _restored() -> Iterator[None]:
    """Undoes imports, and changes to the attributes of the modules and classes that were already imported."""
    modules = [module for module in sys.modules.values() if hasattr(module, "__dict__")]
    members = (value for module in modules for value in vars(module).values())
    classes = {id(one): one for one in members if issubclass(type(one), type) and not one.__flags__ & _IMMUTABLE}
    attributes = [(one, dict(vars(one))) for one in classes.values()]
    tables: list[Any] = [sys.modules, *map(vars, modules)]
    lists: list[list[Any]] = [sys.path, sys.argv, sys.meta_path, sys.path_hooks, logging.root.handlers]
    copies = [(one, one.copy()) for one in tables], [(one, one.copy()) for one in lists]
    environment, level, depth = dict(os.environ), logging.root.level, sys.getrecursionlimit()
    sys.path_importer_cache.clear()
    try:
        yield
    finally:
        for table, saved in copies[0]:
            table.update(saved)
            for name in table.keys() - saved.keys():
                del table[name]
        for items, saved_items in copies[1]:
            items[:] = saved_items
        for owner, saved in attributes:
            _restore_class(owner, saved)
        os.environ.clear()
        os.environ.update(environment)
        logging.root.setLevel(level)
        sys.setrecursionlimit(depth)
        sys.path_importer_cache.clear()


def _restore_class(owner: type, saved: dict[str, Any]) -> None:
    current = vars(owner)
    for name in current.keys() - saved.keys():
        type.__delattr__(owner, name)
    for name in [name for name, value in saved.items() if name not in current or current[name] is not value]:
        type.__setattr__(owner, name, saved[name])


@cache
def _add_guard() -> None:
    sys.addaudithook(_guard)


def _guard(event: str, arguments: tuple[Any, ...]) -> None:
    if not _is_active:
        return
    if event in _NETWORK:
        raise PermissionError(errno.EACCES, "a build backend has no network")
    if event in _CHANGES and (event != "open" or arguments[2] & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC)):
        for path in (arguments[at] for at in _CHANGES[event] if not isinstance(arguments[at], int)):
            if not f"{os.path.abspath(os.fsdecode(path))}/".startswith(_WRITABLE):
                raise PermissionError(errno.EACCES, f"a build backend can write only in {_WRITABLE}", path)
