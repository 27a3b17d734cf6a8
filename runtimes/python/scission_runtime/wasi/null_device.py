"""WASI has no devices, so this stands in for `os.devnull` in `open` and `os.open`."""

import builtins
import io
import os
from typing import Any

from scission_runtime.wasi import built_ins

_open, _open_descriptor = io.open, os.open


class _Sink(io.RawIOBase):
    """Unlike a file, this takes any amount, and may stay open in a snapshot."""

    name = os.devnull

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def write(self, data: Any) -> int:
        return memoryview(data).nbytes

    def readinto(self, _buffer: Any) -> int:
        return 0

    def seek(self, _offset: int, _whence: int = 0) -> int:
        return 0


def _is_null(error: FileNotFoundError) -> bool:
    return isinstance(error.filename, str | bytes | os.PathLike) and os.fsdecode(error.filename) == os.devnull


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
    if buffering == 0:
        return _Sink()
    buffered: Any = io.BufferedRandom(_Sink()) if "+" in mode else io.BufferedWriter(_Sink())
    return buffered if "b" in mode else io.TextIOWrapper(buffered, encoding, errors, newline)


def _open_file(*values: Any, **named: Any) -> Any:
    try:
        return _open(*values, **named)
    except FileNotFoundError as error:
        if not _is_null(error):
            raise
    return _open_null(*values, **named)


def _open_path(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    try:
        return _open_descriptor(path, flags, mode, dir_fd=dir_fd)
    except FileNotFoundError as error:
        if not _is_null(error):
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
