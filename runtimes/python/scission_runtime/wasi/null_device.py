"""WASI has no devices, so this stands in for `os.devnull` in `open` and `os.open`.

It also corrects `open("")`, since WASI takes an empty path for the working directory.
"""

import builtins
import errno
import io
import os
from functools import wraps
from typing import Any

from scission_runtime.wasi import built_ins

_open, _open_descriptor = io.open, os.open


class _Sink(io.RawIOBase):
    """Unlike a file, this takes any amount, and may stay open in a snapshot."""

    name = os.devnull

    def __init__(self, mode: str) -> None:
        self.mode = mode

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def write(self, data: Any) -> int:
        return memoryview(data).nbytes

    def readinto(self, _buffer: Any) -> int:
        return 0

    def seek(self, _offset: int, _whence: int = 0) -> int:
        return 0


def _is_null(error: Exception) -> bool:
    path = error.filename if isinstance(error, FileNotFoundError) else None
    return isinstance(path, str | bytes | os.PathLike) and os.fsdecode(path) == os.devnull


def _hide_frame(error: Exception) -> None:
    """A built-in has no frame in a traceback, and a bare `raise` does not add it again."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def _open_null(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Any = None,
) -> Any:
    if "r" in mode and "+" not in mode:
        return _open(file, mode, buffering, encoding, errors, newline, opener=_open_path)
    sink = _Sink(mode)
    if buffering == 0:
        return sink
    buffered: Any = io.BufferedRandom(sink) if "+" in mode else io.BufferedWriter(sink)
    if "b" in mode:
        return buffered
    text = io.TextIOWrapper(buffered, encoding, errors, newline)
    vars(text)["mode"] = mode
    return text


@wraps(_open)
def _open_file(*values: Any, **named: Any) -> Any:
    try:
        return _open(*values, **named)
    except Exception as error:
        if isinstance(error, OSError) and error.filename in ("", b""):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), error.filename) from None
        if not _is_null(error):
            _hide_frame(error)
            raise
    return _open_null(*values, **named)


def _open_path(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    try:
        return _open_descriptor(path, flags, mode, dir_fd=dir_fd)
    except Exception as error:
        if not _is_null(error):
            _hide_frame(error)
            raise
    if not flags & os.O_WRONLY:
        return _open_descriptor(f"{os.path.dirname(__file__)}/empty", os.O_RDONLY)
    import tempfile

    # Only a real file can take what is written to a descriptor. It has no name, and goes when it is closed.
    descriptor, name = tempfile.mkstemp()
    os.remove(name)
    return descriptor


def adapt() -> None:
    built_ins.replace(io, open=_open_file)
    built_ins.replace(os, open=_open_path)
    builtins.open = io.open
