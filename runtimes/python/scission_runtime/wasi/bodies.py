"""The bodies and headers of `wasi:http` messages, in either direction. This module never lets an `Err` escape."""

import errno
import io
from collections.abc import Buffer, Iterable

from componentize_py_types import Err
from wit_world.imports import poll, streams, types

from scission_runtime.wasi.pollables import wait

#: These belong to the connection, which the host manages.
CONNECTION_HEADERS = {"connection", "http2-settings", "keep-alive", "transfer-encoding", "upgrade"}
CONNECTION_HEADERS |= {"proxy-authenticate", "proxy-authorization", "proxy-connection"}
#: Open bodies with their streams. A stream must be dropped before its body, and the collector keeps no order.
_held: dict[int, object] = {}


def to_fields(headers: Iterable[tuple[str, bytes]]) -> types.Fields:
    entries = [entry for entry in headers if entry[0].lower() not in CONNECTION_HEADERS]
    try:
        return types.Fields.from_list(entries)
    except Err:
        names = ", ".join(repr(name) for name, _ in entries)
        raise ValueError(f"a header has an invalid name or value, among {names}") from None


class Reader(io.RawIOBase):
    def __init__(self, body: types.IncomingBody) -> None:
        self._body = body
        self._stream = body.stream()
        _held[id(self)] = self._stream, body

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, timeout: float | None = None) -> bytes:
        if self.closed:
            raise ValueError("the body is no longer available")
        if size < 0:
            return self.readall()
        try:
            while size > 0 and not (chunk := self._stream.read(size)):
                wait(self.subscribe(), timeout)
        except Err as error:
            if isinstance(error.value, streams.StreamError_Closed):
                return b""
            raise ConnectionResetError(errno.ECONNRESET, "the body was cut short") from None
        return chunk if size > 0 else b""

    def subscribe(self) -> poll.Pollable:
        return self._stream.subscribe()

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer).cast("B")
        chunk = self.read(len(view))
        view[: len(chunk)] = chunk
        return len(chunk)

    def close(self) -> None:
        if _held.pop(id(self), None):
            self._stream.__exit__(None, None, None)
            self._body.__exit__(None, None, None)
        super().close()


class Writer:
    """The body of an outgoing message. It must be finished or abandoned."""

    __slots__ = ("_body", "_discards", "_stream")

    def __init__(self, body: types.OutgoingBody, discards: bool = False) -> None:
        self._body = body
        self._stream = body.write()
        self._discards = discards
        _held[id(self)] = self._stream, body

    def write(self, data: bytes) -> bool:
        """Blocks until the reader has made room. Returns false if the reader has disconnected."""
        sent = 0
        try:
            while sent < len(data) and not self._discards:
                if room := self._stream.check_write():
                    self._stream.write(data[sent : sent + room])
                    sent += room
                else:
                    wait(self.subscribe(), None)
        except Err:
            return False
        return True

    def room(self) -> int | None:
        """Returns how much can be written without blocking, or None if the reader has disconnected."""
        try:
            return self._stream.check_write()
        except Err:
            return None

    def subscribe(self) -> poll.Pollable:
        return self._stream.subscribe()

    def finish(self) -> None:
        del _held[id(self)]
        self._stream.__exit__(None, None, None)
        try:  # noqa: SIM105 - contextlib is slow, and this is in every response
            types.OutgoingBody.finish(self._body, None)
        except Err:
            # The body's length differs from its header. That is correct for HEAD and 304; otherwise the reader sees it
            # cut short.
            pass

    def abandon(self) -> None:
        del _held[id(self)]
        self._stream.__exit__(None, None, None)
        self._body.__exit__(None, None, None)
