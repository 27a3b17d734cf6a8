"""WASI has no owners or modes, and nothing above its preopened directories."""

import errno
import os
import shutil
import stat
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn

from scission_runtime.wasi import built_ins

_makedirs = os.makedirs
#: The user that the image's pods run as; root would make some packages warn.
_USER = 65532
_mask = 0o022


def _make_directories(name: Any, mode: int = 0o777, exist_ok: bool = False) -> None:
    if not (exist_ok and os.path.isdir(name)):
        _makedirs(name, mode, exist_ok)


def _change_mode(path: Any, *_values: Any, **_named: Any) -> None:
    os.stat(path)


def _set_mask(mask: int, /) -> int:
    global _mask
    previous, _mask = _mask, mask & 0o777
    return previous


def _with_mode(get_status: Callable[..., Any]) -> Callable[..., os.stat_result]:
    """With no bits, a file seems to be unusable. With more than the owner's, a key or password would seem exposed."""

    @wraps(get_status)
    def status(*values: Any, **named: Any) -> os.stat_result:
        (mode, *others), by_name = get_status(*values, **named).__reduce__()[1]
        return os.stat_result((mode | (0o700 if stat.S_ISDIR(mode) else 0o600), *others), by_name)

    return status


def _disk_usage(path: Any) -> NoReturn:
    """Callers expect that some file systems cannot tell."""
    raise OSError(errno.ENOTSUP, "a function cannot ask for a disk's size", os.fspath(path))


def adapt() -> None:
    built_ins.replace(shutil, disk_usage=_disk_usage)
    built_ins.replace(os, **{name: _with_mode(vars(os)[name]) for name in ("fstat", "lstat", "stat")})
    os.makedirs = _make_directories
    vars(os).update(chmod=_change_mode, fchmod=_change_mode, umask=_set_mask)
    for name in ("getegid", "geteuid", "getgid", "getuid"):
        vars(os).setdefault(name, lambda: _USER)
