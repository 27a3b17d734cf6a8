"""The module under the standard library's `bz2`. Its behaviour and messages are those of CPython's, which is in C."""

import operator
from collections.abc import Buffer
from typing import Self, SupportsIndex

import _clibs
import _coders

# From bzlib.h.
_RUN, _FINISH = 0, 2
_STREAM_END, _MEM_ERROR, _DATA_ERROR, _DATA_ERROR_MAGIC = 4, -3, -4, -5


def _checked(status: int) -> int:
    if status == _MEM_ERROR:
        raise MemoryError
    if status in (_DATA_ERROR, _DATA_ERROR_MAGIC):
        raise OSError("Invalid data stream")
    if status < 0:
        raise OSError(f"Unrecognized error from libbzip2: {status}")
    return status


class BZ2Compressor(_coders.Compressor):
    """Compresses data incrementally, at a level from 1 to 9."""

    __slots__ = ()

    def __new__(cls, compresslevel: SupportsIndex = 9, /) -> Self:
        level = operator.index(compresslevel)
        if not 1 <= level <= 9:
            raise ValueError("compresslevel must be between 1 and 9")
        status, stream = _clibs.bzip2_open(level)
        _checked(status)
        return super().__new__(cls, stream)

    def _step(self, data: Buffer, offset: int, output: bytearray, finish: bool) -> tuple[bool, int, int]:
        status, offset, written = _clibs.bzip2_step(self._stream, data, offset, output, _FINISH if finish else _RUN)
        return _checked(status) == _STREAM_END, offset, written


class BZ2Decompressor(_coders.Decompressor):
    """Decompresses one stream incrementally."""

    __slots__ = ()
    _END_MESSAGE = "End of stream already reached"
    _REPORTS_HELD_OUTPUT = False

    def __new__(cls) -> Self:
        status, stream = _clibs.bzip2_open()
        _checked(status)
        return super().__new__(cls, stream)

    def _step(self, data: Buffer, offset: int, output: bytearray, finish: bool) -> tuple[bool, int, int]:
        if self._stream is None:
            raise ValueError("Decompressor is unusable after a previous error")
        status, offset, written = _clibs.bzip2_step(self._stream, data, offset, output, _RUN)
        if status < 0:
            # libbz2 may write out of bounds if it goes on after an error.
            self._stream, self._needs_input = None, False
        return _checked(status) == _STREAM_END, offset, written
