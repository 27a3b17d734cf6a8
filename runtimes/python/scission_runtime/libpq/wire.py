"""The framing of PostgreSQL's protocol 3.0, on a socket that may or may not block."""

import select
import socket
import ssl
import struct

#: A message's type, and its content.
type Message = tuple[str, bytes]

_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)
#: More than a TLS record, so that no data is ever left where `select` cannot see it.
_CHUNK_BYTES = 64 * 1024
_CLOSED = "server closed the connection unexpectedly"


def text(value: bytes) -> bytes:
    """A string ends at its first NUL, as in C."""
    return bytes(value).partition(b"\0")[0] + b"\0"


class Wire:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._unsent = bytearray()
        self._unread = bytearray()

    def put(self, kind: str, content: bytes = b"") -> None:
        """The first message of a connection has no kind."""
        self._unsent += kind.encode() + struct.pack("!I", len(content) + 4)
        self._unsent += content

    def flush(self) -> bool:
        """Returns false if some is left."""
        try:
            while self._unsent:
                del self._unsent[: self.socket.send(self._unsent[:_CHUNK_BYTES])]
        except _WOULD_BLOCK:
            return False
        return True

    def fill(self) -> None:
        try:
            chunk = self.socket.recv(_CHUNK_BYTES)
        except _WOULD_BLOCK:
            return
        if not chunk:
            raise ConnectionError(_CLOSED)
        self._unread += chunk

    def peek(self) -> str | None:
        """Returns the next message's type, once all of that message has arrived."""
        unread = self._unread
        if len(unread) < 5:
            return None
        length = int.from_bytes(unread[1:5])
        if length < 4:
            raise ConnectionError("the server sent an invalid message")
        return chr(unread[0]) if len(unread) > length else None

    def take(self) -> bytes:
        end = 1 + int.from_bytes(self._unread[1:5])
        content = bytes(self._unread[5:end])
        del self._unread[:end]
        return content

    def advance(self) -> None:
        """Waits until something can be sent or read, and does that."""
        is_sent = self.flush()
        if self.socket.gettimeout() == 0:
            select.select([self.socket], [] if is_sent else [self.socket], [])
        self.fill()

    def receive(self) -> Message:
        while not (kind := self.peek()):
            self.advance()
        return kind, self.take()
