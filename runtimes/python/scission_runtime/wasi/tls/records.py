"""Carries a connection's ciphertext, over a socket or a pair of `MemoryBIO`s.

As in OpenSSL, reading never goes past the end of a record. Programs rely on that when they `select` a socket, and when
they go on in the clear after `unwrap`.
"""

import _socket
import weakref
from collections.abc import Buffer
from typing import Protocol

from scission_runtime.threads import sockets
from scission_runtime.wasi.tls import errors

_HEADER_BYTES = 5
#: The types of record, each followed by the major version.
_RECORD_STARTS = (b"\x14\x03", b"\x15\x03", b"\x16\x03", b"\x17\x03")


class MemoryBIO:
    def __init__(self) -> None:
        self._data = bytearray()
        self._has_ended = False

    @property
    def pending(self) -> int:
        return len(self._data)

    @property
    def eof(self) -> bool:
        return self._has_ended and not self._data

    def read(self, size: int = -1, /) -> bytes:
        return take(self._data, len(self._data) if size < 0 else size)

    def write(self, data: Buffer, /) -> int:
        if self._has_ended:
            raise errors.SSLError(None, "cannot write() after write_eof()")
        before = len(self._data)
        self._data += memoryview(data)
        return len(self._data) - before

    def write_eof(self) -> None:
        self._has_ended = True


def take(data: bytearray, size: int) -> bytes:
    """Removes and returns the first bytes."""
    piece = bytes(memoryview(data)[:size])
    del data[:size]
    return piece


class Carrier(Protocol):
    """Its methods raise `SSLWantReadError` or `SSLWantWriteError` where they may not wait."""

    def receive(self, size: int) -> bytes: ...

    def send(self, data: bytearray) -> int: ...

    def socket(self) -> _socket.socket | None: ...


class OverMemory:
    def __init__(self, incoming: MemoryBIO, outgoing: MemoryBIO) -> None:
        self._incoming = incoming
        self._outgoing = outgoing

    def receive(self, size: int) -> bytes:
        if not self._incoming.pending and not self._incoming.eof:
            raise errors.want_read()
        return self._incoming.read(size)

    def send(self, data: bytearray) -> int:
        return self._outgoing.write(data)

    def socket(self) -> None:
        return None


class OverSocket:
    def __init__(self, socket: _socket.socket) -> None:
        # The socket owns the connection, and must close as soon as it is dropped.
        self._socket = weakref.ref(socket)

    def receive(self, size: int) -> bytes:
        try:
            sockets.await_data(self.socket())
            return _socket.socket.recv(self.socket(), size)
        except BlockingIOError:
            raise errors.want_read() from None

    def send(self, data: bytearray) -> int:
        try:
            return sockets.send(self.socket(), data)
        except BlockingIOError:
            raise errors.want_write() from None

    def socket(self) -> _socket.socket:
        if (socket := self._socket()) is None:
            raise errors.SSLError(None, "Underlying socket connection gone")
        return socket


class Records:
    """Keeps what is partly read or sent, so any call that would block or times out can be made again."""

    def __init__(self, carrier: Carrier) -> None:
        self.carrier = carrier
        self.unsent = bytearray()
        self._partial = b""

    def flush(self) -> None:
        while self.unsent:
            del self.unsent[: self.carrier.send(self.unsent)]

    def next(self) -> bytes | None:
        """Returns None if the stream ends first."""
        if not self._fill(_HEADER_BYTES):
            return None
        if not self._partial.startswith(_RECORD_STARTS):
            raise errors.failure("WRONG_VERSION_NUMBER", "the server's answer is not TLS; check the port")
        if not self._fill(_HEADER_BYTES + int.from_bytes(self._partial[3:_HEADER_BYTES])):
            return None
        record, self._partial = self._partial, b""
        return record

    def _fill(self, length: int) -> bool:
        while len(self._partial) < length:
            if not (piece := self.carrier.receive(length - len(self._partial))):
                return False
            self._partial += piece
        return True
