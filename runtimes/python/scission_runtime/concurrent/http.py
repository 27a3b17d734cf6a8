"""Speaks ASGI's HTTP protocol for one request, without holding up the others."""

import asyncio

from scission_runtime import asgi
from scission_runtime.asgi import Message
from scission_runtime.concurrent.channel import MOST_BYTES, Channel
from scission_runtime.exchange import BODILESS_STATUSES, CHECKED_BYTES, check_head, wrong_length
from scission_runtime.wasi.bodies import CONNECTION_HEADERS

#: As under uvicorn, sending to a caller who has gone does nothing. Frameworks that are told 2.4 would instead wait for
#: that to raise, and not stop a quiet stream at `http.disconnect`.
_VERSIONS = {"version": "3.0", "spec_version": "2.3"}
#: A stream whose reader keeps up never has to wait, so it lets other requests run after this many writes.
_WRITES_PER_TURN = 64


class Cycle:
    """A request and its response."""

    __slots__ = (
        "_channel",
        "_declared",
        "_has_more",
        "_head",
        "_held",
        "_is_done",
        "_scope",
        "_status",
        "_writes",
        "_written",
    )

    def __init__(self, scope: Message, channel: Channel) -> None:
        scope["asgi"], scope["method"] = _VERSIONS, channel.method
        self._scope = scope
        self._channel = channel
        self._has_more = True
        self._is_done = False
        self._status = self._writes = self._written = 0
        self._declared: int | None = None
        #: A head with a `Content-Length` waits here with the start of the body, which may show that it is wrong.
        self._head: list[tuple[str, bytes]] | None = None
        self._held: list[bytes] = []

    async def receive(self) -> Message:
        channel = self._channel
        while not (channel.is_gone or self._is_done):
            if self._has_more:
                try:
                    whole = channel.take_body()
                    chunk = channel.read_now() if whole is None else whole
                except ConnectionResetError:
                    break
                if chunk is not None:
                    self._has_more = whole is None and bool(chunk)
                    return {"type": "http.request", "body": chunk, "more_body": self._has_more}
            await channel.changed()
        return {"type": "http.disconnect"}

    async def send(self, message: Message) -> None:
        if self._channel.is_gone:
            # Otherwise a loop that only sends would never let the other requests run.
            await asyncio.sleep(0)
        elif self._is_done:
            raise RuntimeError(f"the ASGI message {message['type']!r} came after the response had ended")
        elif message["type"] == "http.response.start":
            self._start(message)
        elif message["type"] != "http.response.body" or not self._status:
            raise asgi.misplaced(message)
        else:
            is_last = not message.get("more_body")
            await self._write(bytes(message.get("body", b"")), is_last)
            if is_last:
                self._is_done = True
                self._channel.notify()

    def _start(self, message: Message) -> None:
        if self._status:
            raise RuntimeError("the response has already begun")
        status, headers = asgi.head_of(self._scope, message)
        entries, declared = check_head(status, headers)
        entries = [entry for entry in entries if entry[0].lower() not in CONNECTION_HEADERS]
        if declared is None or status in BODILESS_STATUSES or self._channel.method == "HEAD":
            self._channel.respond(status, entries, None)
        else:
            self._head, self._declared = entries, declared
        self._status = status

    async def _write(self, chunk: bytes, is_last: bool) -> None:
        channel = self._channel
        self._written += len(chunk)
        declared, written = self._declared, self._written
        if declared is not None and (written > declared or (is_last and written < declared)):
            raise wrong_length(declared, written, is_last)
        if (head := self._head) is not None:
            self._held.append(chunk)
            if not is_last and written <= CHECKED_BYTES:
                return
            chunk, self._head, self._held = b"".join(self._held), None, []
            if is_last and written <= MOST_BYTES:
                # The host adds the length.
                channel.respond(self._status, head[:-1], chunk)
                return
            channel.respond(self._status, head, None)
        has_body = self._status not in BODILESS_STATUSES and channel.method != "HEAD"
        is_sent = has_body and await channel.write(chunk)
        self._writes += 1
        if is_last:
            channel.finish()
        elif not (is_sent and self._writes % _WRITES_PER_TURN):
            await asyncio.sleep(0)
