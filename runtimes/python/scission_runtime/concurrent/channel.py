"""One of the host's exchanges, as asyncio sees it: a request with its response, or with its WebSocket."""

import asyncio
import errno
from collections.abc import Callable

from componentize_py_types import Err
from wit_world.imports import exchanges

#: The most that the host takes in one call.
MOST_BYTES = 1024 * 1024
_OPEN, _FULL = exchanges.WriteState.OPEN, exchanges.WriteState.FULL


class Channel:
    """Its methods are for the event loop's thread. None of them blocks."""

    __slots__ = (
        "_body",
        "_has_ended",
        "_waiters",
        "headers",
        "id",
        "is_full",
        "is_gone",
        "method",
        "on_event",
        "target",
    )

    def __init__(self, request: exchanges.Request) -> None:
        method, self.target, *lines = request.head.split(b"\n")
        self.id, self.method = request.id, method.decode("latin-1")
        #: The names are in lower case, and the first is `host`.
        self.headers = list(zip(lines[::2], lines[1::2], strict=False))
        #: Whether the host has abandoned or cancelled the exchange, so that nothing more can be sent.
        self.is_gone = False
        #: Whether writing must wait.
        self.is_full = False
        #: This is called when there may be more to read, when `is_full` becomes false, and when `is_gone` becomes true.
        self.on_event: Callable[[], None] | None = None
        self._body = request.body
        self._has_ended = False
        self._waiters: list[asyncio.Future[None]] = []

    def take_body(self) -> bytes | None:
        """Returns the whole body, once, if it came with the request. Otherwise it must be read."""
        body, self._body = self._body, None
        return body

    def read_now(self) -> bytes | None:
        """Returns some input, `b""` at its end, or None if an event will announce more.

        Raises `ConnectionResetError` if the input was cut short.
        """
        try:
            if (chunk := exchanges.read(self.id)) or not self.is_gone:
                return chunk or None
        except Err as error:
            if error.value is exchanges.ReadEnd.FINISHED:
                return b""
        raise ConnectionResetError(errno.ECONNRESET, "the input was cut short")

    async def read(self) -> bytes:
        while (chunk := self.read_now()) is None:
            await self.changed()
        return chunk

    def write_now(self, chunk: bytes) -> bool:
        """Sends at most `MOST_BYTES`, and may set `is_full`. Returns false if nothing more can be sent."""
        state = exchanges.write(self.id, chunk)
        self.is_full = state is _FULL
        return state is _OPEN or state is _FULL

    async def write(self, data: bytes) -> bool:
        """Waits for room before each piece, so two tasks' writes may mix. Returns false if nothing more can be sent."""
        for start in range(0, len(data), MOST_BYTES):
            while self.is_full:
                await self.changed()
            if not self.write_now(data[start : start + MOST_BYTES]):
                return False
        return not self.is_gone

    def respond(self, status: int, headers: list[tuple[str, bytes]], body: bytes | None) -> None:
        """Sends a complete response of at most `MOST_BYTES` or, with no body, begins one."""
        try:
            exchanges.respond(self.id, status, headers, body)
        except Err as error:
            raise ValueError(error.value) from None
        self._has_ended = body is not None

    def upgrade(self, headers: list[tuple[str, bytes]]) -> None:
        """Accepts a WebSocket's handshake. The host adds `connection` and `upgrade`."""
        self._body = None
        try:
            exchanges.upgrade(self.id, headers)
        except Err as error:
            raise ValueError(error.value) from None

    def finish(self) -> None:
        self._has_ended = True
        exchanges.finish(self.id)

    def fail(self, cause: str) -> None:
        """Does nothing once the response or the connection is complete."""
        if not (self._has_ended or self.is_gone):
            self._has_ended = True
            exchanges.fail(self.id, cause.encode(errors="replace").decode())

    async def changed(self) -> None:
        """Waits for the next call of `notify`."""
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter)
        try:
            await waiter
        finally:
            self._waiters.remove(waiter)

    def notify(self) -> None:
        """Wakes whatever waits on this channel. The server calls it for each of the host's events."""
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(None)
        if self.on_event:
            self.on_event()
