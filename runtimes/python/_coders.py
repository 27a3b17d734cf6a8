"""The incremental compressor and decompressor of which `_bz2` and `_lzma` each make their own kind."""

import io
import operator
from _pickle import PickleBuffer
from collections.abc import Buffer
from typing import NoReturn, Self, SupportsIndex

#: The most that one step writes.
_CHUNK_SIZE = 32 * 1024


class _Coder:
    __slots__ = ("_stream",)
    _stream: object

    def _step(self, data: Buffer, offset: int, output: bytearray, finish: bool) -> tuple[bool, int, int]:
        """Returns whether the stream has ended, the new offset in the data, and the number of bytes written."""
        raise NotImplementedError

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"cannot pickle '{type(self).__module__}.{type(self).__name__}' object")


class Compressor(_Coder):
    __slots__ = ("_is_flushed",)
    _is_flushed: bool

    def __new__(cls, stream: object) -> Self:
        self = super().__new__(cls)
        self._stream, self._is_flushed = stream, False
        return self

    def compress(self, data: Buffer, /) -> bytes:
        """Returns what is ready of the compressed data, which may be nothing until `flush` is called."""
        with PickleBuffer(data).raw() as view:
            if self._is_flushed:
                raise ValueError("Compressor has been flushed")
            return self._run(view, finish=False)

    def flush(self) -> bytes:
        """Ends the stream, and returns the rest of the compressed data."""
        if self._is_flushed:
            raise ValueError("Repeated call to flush()")
        self._is_flushed = True
        return self._run(b"", finish=True)

    def _run(self, data: bytes | memoryview, finish: bool) -> bytes:
        output, chunk, offset, has_ended = io.BytesIO(), bytearray(_CHUNK_SIZE), 0, False
        while not has_ended if finish else offset < len(data):
            has_ended, offset, written = self._step(data, offset, chunk, finish)
            output.write(chunk[:written])
        return output.getvalue()


class Decompressor(_Coder):
    __slots__ = ("_eof", "_needs_input", "_unread")
    _eof: bool
    _needs_input: bool
    _unread: bytearray
    _END_MESSAGE: str
    #: Whether `needs_input` is false when the input has all been read but `max_length` was reached.
    _REPORTS_HELD_OUTPUT: bool

    def __new__(cls, stream: object) -> Self:
        self = super().__new__(cls)
        self._stream, self._unread, self._eof, self._needs_input = stream, bytearray(), False, True
        return self

    @property
    def eof(self) -> bool:
        return self._eof

    @property
    def needs_input(self) -> bool:
        return self._needs_input

    @property
    def unused_data(self) -> bytes:
        return bytes(self._unread) if self._eof else b""

    def decompress(self, data: Buffer, max_length: SupportsIndex = -1) -> bytes:
        """Returns at most `max_length` bytes, unless that is negative, and keeps the rest for the next call."""
        with PickleBuffer(data).raw() as view:
            limit = operator.index(max_length)
            if self._eof:
                raise EOFError(self._END_MESSAGE)
            unread, self._unread = self._unread, bytearray()
            if unread:
                unread += view
            output, offset = self._run(unread or view, limit)
            if unread:
                del unread[:offset]
            else:
                unread += view[offset:]
        self._unread = unread
        holds_output = self._REPORTS_HELD_OUTPUT and len(output) == limit
        self._needs_input = not (self._eof or unread or holds_output)
        return output

    def _run(self, data: Buffer, limit: int) -> tuple[bytes, int]:
        output, offset = io.BytesIO(), 0
        while True:
            chunk = bytearray(_CHUNK_SIZE if limit < 0 else min(_CHUNK_SIZE, limit - output.tell()))
            self._eof, offset, written = self._step(data, offset, chunk, False)
            output.write(chunk[:written])
            if self._eof or written < len(chunk) or output.tell() == limit:
                return output.getvalue(), offset
