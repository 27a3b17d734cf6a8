"""Serves an ASGI 3 application."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import unquote

from scission_runtime import event_loop, prefix
from scission_runtime.exchange import Exchange

Message = dict[str, Any]

_VERSIONS = {"version": "3.0", "spec_version": "2.4"}
_SCHEMES = {"http": ("http", "https"), "websocket": ("ws", "wss")}
_READ_BYTES = 64 * 1024


class Application:
    def __init__(self, application: Callable[..., Coroutine[Any, Any, None]]) -> None:
        self.function = application
        self._state: dict[str, Any] = {}
        self._lifespan = event_loop.run(self._start_up(), None)

    async def _start_up(self) -> asyncio.Task[None]:
        """Runs the lifespan's startup. An instance ends without warning, so the shutdown event is never sent."""
        events: asyncio.Queue[Message] = asyncio.Queue()
        events.put_nowait({"type": "lifespan.startup"})
        outcome: asyncio.Future[Message] = event_loop.get().create_future()

        async def send(message: Message) -> None:
            if not outcome.done():
                outcome.set_result(message)

        scope = {"type": "lifespan", "asgi": _VERSIONS, "state": self._state}
        task = asyncio.ensure_future(self.function(scope, events.get, send))
        either: list[asyncio.Future[Any]] = [task, outcome]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        # An application that raises without reporting a failed startup just does not support the lifespan protocol.
        error = task.exception() if task.done() else None
        if outcome.done() and outcome.result()["type"] == "lifespan.startup.failed":
            raise error or RuntimeError(outcome.result().get("message", "the application did not start"))
        return task

    def serve(self, exchange: Exchange) -> None:
        event_loop.run(self._serve(exchange), exchange)

    async def _serve(self, exchange: Exchange) -> None:
        scope, answered, has_more = self._scope(exchange), asyncio.Event(), True

        async def receive() -> Message:
            nonlocal has_more
            if not has_more:
                await answered.wait()
                return {"type": "http.disconnect"}
            chunk = exchange.body().read(_READ_BYTES)
            has_more = bool(chunk)
            return {"type": "http.request", "body": chunk, "more_body": has_more}

        async def send(message: Message) -> None:
            if message["type"] == "http.response.start":
                exchange.start(*head_of(scope, message))
            elif message["type"] != "http.response.body" or not exchange.has_started:
                raise misplaced(message)
            elif message.get("more_body"):
                exchange.write(bytes(message.get("body", b"")))
            else:
                exchange.finish(bytes(message.get("body", b"")))
                answered.set()

        await self.function(scope, receive, send)

    def _scope(self, exchange: Exchange) -> Message:
        path, query = exchange.target()
        headers = [(b"host", exchange.host().encode()), *((name.encode(), value) for name, value in exchange.headers())]
        scope = self.scope_of("http", path.encode(), query.encode(), headers)
        scope["method"] = exchange.method()
        return scope

    def scope_of(self, kind: str, path: bytes, query: bytes, headers: list[tuple[bytes, bytes]]) -> Message:
        """Returns what the scopes of HTTP and WebSocket have in common. The first header must be `host`."""
        host, last = headers[0][1].decode("latin-1"), dict(headers)
        name, _, port = host.rpartition(":")
        is_secure = last.get(b"x-forwarded-proto") == b"https"
        scope = {
            "type": kind,
            "asgi": _VERSIONS,
            "http_version": "1.1",
            "scheme": _SCHEMES[kind][is_secure],
            "path": unquote(path.decode(errors="replace")),
            "raw_path": path,
            "query_string": query,
            "root_path": "",
            "headers": headers,
            "client": (last.get(b"x-forwarded-for", b"").decode("latin-1").rpartition(", ")[2], 0),
            "server": (name, int(port)) if port.isdigit() else (host, 443 if is_secure else 80),
            "state": self._state.copy(),
        }
        if stripped := last.get(b"x-fission-prefix"):
            prefix.add_to(scope, stripped)
        return scope


def head_of(scope: Message, start: Message) -> tuple[int, prefix.Headers]:
    """Returns the status and the headers of the message that starts a response."""
    status = start["status"]
    headers = [(name.decode("latin-1"), value) for name, value in start.get("headers", [])]
    return status, prefix.add_to_redirect(scope, headers) if 300 < status < 400 else headers


def misplaced(message: Message) -> RuntimeError:
    return RuntimeError(f"the ASGI message {message['type']!r} is unknown, or came before the response began")
