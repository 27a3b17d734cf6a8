"""WASI's C library pretends to have every locale and a CPU clock, and has no `kill`. This mends each."""

import errno
import locale
import os
import re
import time
import warnings
from collections.abc import Callable

from scission_runtime.wasi import built_ins

_setlocale = vars(locale)["_setlocale"]
_LOCALES = ("", "c", "posix", "c.utf-8", "c.utf8")
#: These have the C locale's names of days and months, and many programs set one only to get UTF-8.
_ENGLISH = r"en_[a-z]{2}(\.utf-?8)?"


def _set_locale(category: int, name: str | None = None, /) -> str:
    # The answer for LC_ALL lists each category's locale, and may be given back.
    if others := [part for part in (name or "").split(";") if part.lower() not in _LOCALES]:
        if not all(re.fullmatch(_ENGLISH, part.lower()) for part in others):
            raise locale.Error(f"unsupported locale setting: there is only C.UTF-8, so format for {name} with Babel")
        message = f"{others[0]} formats and sorts as C.UTF-8 does, with no grouping of digits; use Babel for that"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return str(_setlocale(category, name))


def _times() -> os.times_result:
    return os.times_result((now := time.monotonic(), 0.0, 0.0, 0.0, now))


def _with_warning(name: str, clock: Callable[[], object]) -> Callable[[], object]:
    def read() -> object:
        warnings.warn(f"there is no CPU clock, so {name} counts waiting too", RuntimeWarning, stacklevel=2)
        return clock()

    return read


def _kill(pid: int, signal: int, /) -> None:
    """Signal 0 only asks whether a process exists, as lock files do of their owner."""
    if pid not in (0, os.getpid()):
        raise ProcessLookupError(errno.ESRCH, os.strerror(errno.ESRCH))
    if signal:
        raise OSError(errno.ENOTSUP, "a function cannot send signals")


def adapt() -> None:
    built_ins.replace(os, kill=_kill)
    vars(locale)["_setlocale"] = _set_locale
    # The C library's own clock counts from when the image was built, so it can be negative.
    built_ins.replace(time, process_time=_with_warning("process_time", time.monotonic))
    built_ins.replace(time, process_time_ns=_with_warning("process_time", time.monotonic_ns))
    built_ins.replace(os, times=_with_warning("os.times", _times))
