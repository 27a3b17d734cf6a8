"""WASI has no owners or modes, and nothing above its preopened directories."""

import os
from typing import Any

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


def adapt() -> None:
    os.makedirs = _make_directories
    vars(os).update(chmod=_change_mode, fchmod=_change_mode, umask=_set_mask)
    for name in ("getegid", "geteuid", "getgid", "getuid"):
        vars(os).setdefault(name, lambda: _USER)
