"""Notices a dependency that draws secure random bytes while the function loads.

The dependency may keep them to make ids from later, and every instance of a snapshot would then make the same ids.
"""

import os
import sys
from types import FrameType

from scission_runtime import dependencies, extensions
from scission_runtime.system import BUNDLED, PACKAGE

#: These modules draw bytes for something that may be shared: a key for child processes, and the names of context keys.
_HARMLESS = ("multiprocessing.process", "opentelemetry.context")
_urandom = os.urandom
_is_watching = False
_first_dependency: str | None = None


class _WatchedUrandom:
    """Unlike a function, and like the built-in that it replaces, this does not become a method in a class."""

    def __call__(self, size: int, /) -> bytes:
        global _first_dependency
        if _is_watching and _first_dependency is None:
            _first_dependency = _calling_dependency(sys._getframe(1))
        return _urandom(size)


def install() -> None:
    """Replaces `os.urandom`, and the copy of it that `secrets` uses."""
    vars(os)["urandom"] = vars(sys.modules["random"])["_urandom"] = _WatchedUrandom()


def watch(is_watching: bool) -> None:
    global _is_watching
    _is_watching = is_watching


def is_watching() -> bool:
    return _is_watching


def unwatched_bytes(size: int) -> bytes:
    """For a caller that sees to it that instances do not share what it makes from the bytes."""
    return _urandom(size)


def drawn_by_dependency() -> str | None:
    """Returns the first package that drew bytes while they were watched."""
    return _first_dependency or ("a native extension" if extensions.drew_random_bytes() else None)


def _calling_dependency(frame: FrameType | None) -> str | None:
    """Skips the standard library's frames. Returns None if the caller is one of the function's own files."""
    while frame:
        file, module = frame.f_globals.get("__file__") or "", str(frame.f_globals.get("__name__"))
        if module in _HARMLESS:
            return None
        if file.startswith((BUNDLED, PACKAGE)):
            return module.partition(".")[0] if dependencies.has_file(file) else None
        frame = frame.f_back
    return None
