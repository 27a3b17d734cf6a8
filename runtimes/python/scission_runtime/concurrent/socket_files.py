"""Buffers a socket's `makefile` in Python. A thread that waited beneath the built-in buffer would be pinned."""

import io
import socket
import sys
from collections.abc import Buffer
from types import SimpleNamespace
from typing import Any

from scission_runtime.wasi.http_socket import HttpSocket
from scission_runtime.wasi.tls.records import take

#: Each waiting thread holds this much.
_READ_BYTES = 32 * 1024


class _Reader(io.BufferedIOBase):
    def __init__(self, raw: Any, _size: int) -> None:
        self.raw = raw
        self._unread = bytearray()

    def _fill(self) -> int | None:
        """Returns 0 at the end, and None if the socket does not block and has nothing."""
        if self.closed:
            raise ValueError("I/O operation on closed file")
        space = bytearray(_READ_BYTES)
        count: int | None = self.raw.readinto(space)
        self._unread += memoryview(space)[: count or 0]
        return count

    def read(self, size: int | None = -1, /) -> Any:
        size = _limit(size)
        while len(self._unread) < size and (count := self._fill()) != 0:
            if count is None:
                return take(self._unread, size) or None
        return take(self._unread, size)

    def read1(self, size: int = -1, /) -> bytes:
        if size and not self._unread:
            self._fill()
        return take(self._unread, _limit(size))

    def peek(self, _size: int = 0, /) -> bytes:
        if not self._unread:
            self._fill()
        return bytes(self._unread)

    def readline(self, size: int | None = -1, /) -> bytes:
        size, searched = _limit(size), 0
        while (end := self._unread.find(b"\n", searched, size)) < 0:
            searched = len(self._unread)
            if searched >= size or not self._fill():
                return take(self._unread, size)
        return take(self._unread, end + 1)

    def readinto(self, buffer: Buffer, /) -> Any:
        view = memoryview(buffer).cast("B")
        if (chunk := self.read(len(view))) is None:
            return None
        view[: len(chunk)] = chunk
        return len(chunk)

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._unread.clear()
            self.raw.close()

    def detach(self) -> Any:
        raw, self.raw = self.raw, io.BytesIO()
        self.close()
        return raw

    def fileno(self) -> int:
        return int(self.raw.fileno())

    name = property(lambda self: self.raw.name)
    mode = property(lambda self: self.raw.mode)


class _ReaderAndWriter(_Reader):
    def __init__(self, raw: Any, _same: object, size: int) -> None:
        super().__init__(raw, size)
        self._writer = io.BufferedWriter(raw, size)

    def writable(self) -> bool:
        return True

    def write(self, data: Buffer, /) -> int:
        return self._writer.write(data)

    def flush(self) -> None:
        self._writer.flush()


def _limit(size: int | None) -> int:
    return sys.maxsize if size is None or size < 0 else size


def adapt() -> None:
    vars(socket)["io"] = SimpleNamespace(vars(io), BufferedReader=_Reader, BufferedRWPair=_ReaderAndWriter)
    HttpSocket.buffered = _Reader
