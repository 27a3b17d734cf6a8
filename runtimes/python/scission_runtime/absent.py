"""Delays the failure of a dependency's import of a module that WASI lacks, such as `ctypes`, until the first use.

Many packages import these at the top, and use them in one rare function. The builder compiles such an import to a call
of `import_name`, so built packages depend on that name and its arguments. A stand-in is never in `sys.modules`, so code
that tests for the module still finds that it is missing.
"""

import importlib
import sys
from types import ModuleType
from typing import Any, NoReturn

from scission_runtime.import_guards import has_fallback
from scission_runtime.package import NATIVE_ADVICE

#: Code asks for these to tell whether it runs on Windows.
_WINDOWS_NAMES = ("OleDLL", "WINFUNCTYPE", "WinDLL", "WinError", "oledll", "windll")


def _explain(name: str) -> str:
    return f"{name} cannot be used, because WebAssembly's Python has no {name.partition('.')[0]}; {NATIVE_ADVICE}"


class _Member(type):
    """A class, function or constant. It can be named, as in an annotation or a base class, and has no instances."""

    def __call__(cls, *_values: object, **_named: object) -> NoReturn:
        raise ImportError(_explain(cls._origin))

    __bool__ = __index__ = __call__

    def __getattr__(cls, name: str) -> Any:
        raise AttributeError(_explain(f"{cls._origin}.{name}"))

    def __mul__(cls, _length: int) -> _Member:
        """This is how ctypes names the type of an array."""
        return cls


def _stand_in(name: str) -> ModuleType:
    module = ModuleType(name)

    def member(attribute: str) -> _Member:
        if attribute.startswith("__") or attribute in _WINDOWS_NAMES:
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        # It is an exception so that `except termios.error` is valid.
        vars(module)[attribute] = made = _Member(attribute, (Exception,), {"_origin": f"{name}.{attribute}"})
        return made

    vars(module)["__getattr__"] = member
    return module


def import_name(module: str, member: str | None, binds_top: bool) -> object:
    """Returns what `from module import member` binds, or `import module` if there is no member."""
    name = module.partition(".")[0] if binds_top else module
    try:
        __import__(module, fromlist=[member] if member else [])
        found = importlib.import_module(name)
    except ModuleNotFoundError:
        # Whoever guards the import of this dependency has something else to use, which may well work.
        if has_fallback(sys._getframe(1)):
            raise
        found = _stand_in(name)
    return getattr(found, member) if member else found
