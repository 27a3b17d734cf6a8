"""WASI's C library pretends to have every locale and a CPU clock. This keeps either from misleading."""

import locale
import os
import time
import warnings
from collections.abc import Callable

from scission_runtime.wasi import built_ins

_setlocale = vars(locale)["_setlocale"]
_LOCALES = ("", "c", "posix", "c.utf-8", "c.utf8")


def _set_locale(category: int, name: str | None = None, /) -> str:
    # The answer for LC_ALL lists each category's locale, and may be given back.
    if name is not None and not all(part in _LOCALES for part in name.lower().split(";")):
        raise locale.Error(f"unsupported locale setting: there is only C.UTF-8, so format for {name} with Babel")
    return str(_setlocale(category, name))


def _with_warning(clock: Callable[[], float]) -> Callable[[], float]:
    def read() -> float:
        warnings.warn("there is no CPU clock, so process_time counts waiting too", RuntimeWarning, stacklevel=2)
        return clock()

    return read


def adapt() -> None:
    vars(locale)["_setlocale"] = _set_locale
    built_ins.replace(time, process_time=_with_warning(time.process_time))
    built_ins.replace(time, process_time_ns=_with_warning(time.process_time_ns))
    del os.times
    vars(os)["__all__"].remove("times")
