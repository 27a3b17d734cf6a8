"""Runs an ASGI application on one WebSocket, from its handshake to its end, and checks the order of its messages."""

from collections.abc import Awaitable, Callable
from enum import Enum, auto

from scission_runtime.asgi import Message
from scission_runtime.concurrent import http
from scission_runtime.concurrent.channel import Channel
from scission_runtime.concurrent.websocket import handshake
from scission_runtime.concurrent.websocket.connection import Code, Connection
from scission_runtime.exchange import CallerGoneError

_PLAIN_TEXT = b"text/plain; charset=utf-8"
_CLOSE_CODES = range(1000, 5000)


class ClosedError(CallerGoneError, RuntimeError):
    """The application has closed the WebSocket itself. ASGI asks for an `OSError`; uvicorn raises a `RuntimeError`."""


class _Stage(Enum):
    CONNECTING = auto()
    DENYING = auto()
    DENIED = auto()
    OPEN = auto()
    CLOSED = auto()


async def serve(application: Callable[..., Awaitable[None]], scope: Message, channel: Channel) -> None:
    try:
        accept_value = handshake.accept_value(channel.method, channel.headers)
        scope.update(subprotocols=handshake.subprotocols(channel.headers), extensions={"websocket.http.response": {}})
    except handshake.HandshakeError as error:
        text = f"the WebSocket's handshake is invalid: {error}\n".encode()
        channel.respond(400, [("content-type", _PLAIN_TEXT), ("sec-websocket-version", handshake.VERSION)], text)
        return
    connection = Connection(channel)
    session = _Session(scope, channel, connection, accept_value)
    try:
        await application(scope, session.receive, session.send)
    except GeneratorExit:
        raise
    except BaseException:
        if session.is_accepted:
            connection.abort(Code.INTERNAL_ERROR)
            await connection.finish()
        raise
    else:
        if session.is_accepted:
            await connection.finish()
        elif session.stage is _Stage.CONNECTING and not channel.is_gone:
            channel.fail("the function ended without accepting or refusing the WebSocket")
    finally:
        connection.release()


def _headers_of(message: Message) -> list[tuple[str, bytes]]:
    return [(name.decode("latin-1").lower(), bytes(value)) for name, value in message.get("headers") or ()]


def _content_of(message: Message) -> str | bytes:
    data, text = message.get("bytes"), message.get("text")
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if data is None and isinstance(text, str):
        return text
    raise TypeError("the ASGI message 'websocket.send' needs either bytes in 'bytes' or a str in 'text'")


class _Session:
    __slots__ = ("_accept_value", "_channel", "_connection", "_denial", "_has_connected", "_scope", "stage")

    def __init__(self, scope: Message, channel: Channel, connection: Connection, accept_value: bytes) -> None:
        self._scope, self._channel, self._connection, self._accept_value = scope, channel, connection, accept_value
        self._has_connected = False
        self.stage = _Stage.CONNECTING

    @property
    def is_accepted(self) -> bool:
        return self.stage in (_Stage.OPEN, _Stage.CLOSED)

    async def receive(self) -> Message:
        if self._has_connected:
            return await self._connection.receive()
        self._has_connected = True
        return {"type": "websocket.connect"}

    async def send(self, message: Message) -> None:
        match self.stage, message["type"]:
            case _Stage.OPEN, "websocket.send":
                if not await self._connection.send(_content_of(message)):
                    raise CallerGoneError("the WebSocket has closed")
            case _Stage.OPEN, "websocket.close":
                self._close(message.get("code") or Code.NORMAL_CLOSURE, message.get("reason") or "")
            case _Stage.CLOSED | _Stage.DENIED, kind:
                raise ClosedError(f"the ASGI message {kind!r} came after the function closed the WebSocket")
            case _Stage.CONNECTING | _Stage.DENYING, _ if self._connection.end:
                raise CallerGoneError("the caller has gone")
            case _Stage.CONNECTING, "websocket.accept":
                self._accept(_headers_of(message), message.get("subprotocol"))
            case _Stage.CONNECTING, "websocket.close":
                self._channel.respond(403, [], b"")
                self._end_denial()
            case _Stage.CONNECTING, "websocket.http.response.start":
                await self._begin_denial(message["status"], list(message.get("headers") or ()))
            case _Stage.DENYING, "websocket.http.response.body":
                await self._denial.send({**message, "type": "http.response.body"})
                if not message.get("more_body"):
                    self._end_denial()
            case stage, kind:
                raise RuntimeError(f"the ASGI message {kind!r} is not for a WebSocket that is {stage.name.lower()}")

    def _accept(self, headers: list[tuple[str, bytes]], subprotocol: str | None) -> None:
        headers.append(("sec-websocket-accept", self._accept_value))
        if subprotocol:
            headers.append(("sec-websocket-protocol", subprotocol.encode("latin-1")))
        self._channel.upgrade(headers)
        self.stage = _Stage.OPEN
        self._connection.open()

    def _close(self, code: int, reason: str) -> None:
        if code not in _CLOSE_CODES:
            raise ValueError(f"{code!r} is not a WebSocket's close code; use 1000, or one from 3000 to 4999")
        self._connection.close(code, reason)
        self.stage = _Stage.CLOSED

    async def _begin_denial(self, status: int, headers: list[tuple[bytes, bytes]]) -> None:
        if all(name.lower() != b"content-type" for name, _ in headers):
            headers.append((b"content-type", _PLAIN_TEXT))
        self._denial = http.Cycle(self._scope.copy(), self._channel)
        await self._denial.send({"type": "http.response.start", "status": status, "headers": headers})
        self.stage = _Stage.DENYING

    def _end_denial(self) -> None:
        self.stage = _Stage.DENIED
        self._connection.set_end()
