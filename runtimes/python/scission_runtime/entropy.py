"""Notices a dependency that draws secure random bytes while the function loads.

The dependency may keep them to make ids from later, and every instance of a snapshot would then make the same ids.
"""

import os
import sys
from types import FrameType

from scission_runtime.package import INSTALLED
from scission_runtime.system import BUNDLED, PACKAGE

_DEPENDENCY_ROOTS = (f"{PACKAGE}/{INSTALLED}/", f"{BUNDLED}/")
_urandom = os.urandom
_is_watching = False
_first_dependency: str | None = None


def urandom(size: int, /) -> bytes:
    global _first_dependency
    if _is_watching and _first_dependency is None:
        _first_dependency = _calling_dependency(sys._getframe(1))
    return _urandom(size)


def install() -> None:
    """Replaces `os.urandom`, and the copy of it that `secrets` uses."""
    os.urandom = vars(sys.modules["random"])["_urandom"] = urandom


def watch(is_watching: bool) -> None:
    global _is_watching
    _is_watching = is_watching


def drawn_by_dependency() -> str | None:
    """Returns the first package that drew bytes while they were watched."""
    return _first_dependency


def _calling_dependency(frame: FrameType | None) -> str | None:
    """Skips the standard library's frames. Returns None if the caller is one of the function's own files."""
    while frame:
        file = frame.f_globals.get("__file__") or ""
        if file.startswith(_DEPENDENCY_ROOTS):
            return str(frame.f_globals.get("__name__")).partition(".")[0]
        if file.startswith(f"{PACKAGE}/"):
            return None
        frame = frame.f_back
    return None
