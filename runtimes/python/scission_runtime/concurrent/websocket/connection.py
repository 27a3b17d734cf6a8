"""Turns a WebSocket's bytes into ASGI's events, answers its control frames, and closes it.

The host's events drive the reading, so an idle connection has no task but the application's.
"""

import asyncio
import io
from collections import deque
from typing import Any

from scission_runtime.asgi import Message
from scission_runtime.concurrent.channel import Channel
from scission_runtime.concurrent.websocket.frames import frame_protocol
from scission_runtime.concurrent.websocket.outbox import Outbox

Code = frame_protocol.CloseReason
_Opcode = frame_protocol.Opcode

#: Reading pauses while this much waits for the application. Below that, it goes on, to find pings and closes.
_MOST_UNREAD_MESSAGES = 32
_MOST_UNREAD_BYTES = 64 * 1024
#: After this many frames and reads, other connections get to run.
_MOST_STEPS = 32
#: How long the client has to answer a close frame, as in uvicorn.
_CLOSE_SECONDS = 10
#: An application that ignores `websocket.disconnect`, and asks again, must not spin.
_REPEAT_SECONDS = 0.1


class Connection:
    """It exists before the handshake is answered, because the application may wait for a disconnection then."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._outbox = Outbox(channel)
        self._frames = frame_protocol.FrameProtocol(client=False, extensions=[])
        self._unread: deque[str | bytes] = deque()
        self._unread_bytes = 0
        #: The message whose last fragment has not come.
        self._partial: Any = None
        self._has_news = asyncio.Event()
        self._is_reading = self._is_paused = self._has_told_of_end = False
        self._close_timer: asyncio.TimerHandle | None = None
        #: The code and reason for the application. Once it is set, no message is sent or queued.
        self.end: tuple[int, str] | None = None
        channel.on_event = self._on_event

    def open(self) -> None:
        self._is_reading = True
        self._read()

    async def receive(self) -> Message:
        while not self._unread:
            if self.end:
                if self._has_told_of_end:
                    await asyncio.sleep(_REPEAT_SECONDS)
                self._has_told_of_end = True
                return {"type": "websocket.disconnect", "code": self.end[0], "reason": self.end[1]}
            self._has_news.clear()
            await self._has_news.wait()
        content = self._unread.popleft()
        self._unread_bytes -= len(content)
        if not self._unread:
            self._resume()
        return {"type": "websocket.receive", "text" if isinstance(content, str) else "bytes": content}

    async def send(self, content: str | bytes) -> bool:
        """Returns false if the connection has closed."""
        return not self.end and await self._outbox.send(bytes(self._frames.send_data(content)))

    def close(self, code: int, reason: str) -> None:
        """Begins the closing handshake, unless the connection has closed."""
        if not self.end:
            self._outbox.send_close(bytes(self._frames.close(code, reason)))
            self.set_end(code, reason)
            self._close_timer = asyncio.get_running_loop().call_later(_CLOSE_SECONDS, self._stop)
            self._resume()

    def abort(self, code: int, reason: str = "") -> None:
        """Sends a close frame, unless one has been sent, and waits for no answer."""
        if not self.end:
            self._outbox.drop_waiting()
            self._outbox.send_close(bytes(self._frames.close(code, reason)))
            self.set_end(code, reason)
        self._stop()

    def set_end(self, code: int = Code.ABNORMAL_CLOSURE, reason: str = "") -> None:
        self.end = self.end or (int(code), reason)
        self._partial = None
        self._has_news.set()

    async def finish(self) -> None:
        """Waits for a closing handshake that has begun, and until the host has had all that was sent."""
        if not self._close_timer:
            self._stop()
        # If this task is cancelled, the outbox's future must not be.
        await asyncio.shield(self._outbox.finished)

    def release(self) -> None:
        """Detaches from the channel. Tasks that outlive the application's then find the connection closed."""
        self._stop_reading()
        self._outbox.drop_waiting()
        self._channel.on_event = None

    def _stop(self) -> None:
        self._stop_reading()
        self._outbox.finish()

    def _stop_reading(self) -> None:
        self.set_end()
        self._is_reading = False
        if self._close_timer:
            self._close_timer.cancel()
            self._close_timer = None

    def _on_event(self) -> None:
        self._outbox.flush()
        if self._channel.is_gone and not self._is_reading:
            self.set_end()
        elif not self._is_paused:
            self._read()

    def _resume(self) -> None:
        if self._is_paused:
            self._is_paused = False
            asyncio.get_running_loop().call_soon(self._on_event)

    def _read(self) -> None:
        for _ in range(_MOST_STEPS):
            if not self._is_reading:
                return
            if not self.end and (
                len(self._unread) >= _MOST_UNREAD_MESSAGES or self._unread_bytes >= _MOST_UNREAD_BYTES
            ):
                self._is_paused = True
                return
            try:
                if frame := next(self._frames.received_frames(), None):
                    self._handle(frame)
                elif chunk := self._channel.read_now():
                    self._frames.receive_bytes(chunk)
                elif chunk is None:
                    return
                else:
                    self._lose()
            except ConnectionResetError:
                self._lose()
            except frame_protocol.ParseFailed as error:
                self.abort(error.code, str(error))
        self._is_paused = True
        self._resume()

    def _lose(self) -> None:
        """Ends a connection whose input ended with no close frame."""
        self._outbox.drop_waiting()
        self._stop()

    def _handle(self, frame: frame_protocol.Frame) -> None:
        payload: Any = frame.payload
        if frame.opcode is _Opcode.CLOSE:
            self.abort(*payload)
        elif self.end or frame.opcode is _Opcode.PONG:
            pass
        elif frame.opcode is _Opcode.PING:
            self._outbox.send_pong(bytes(self._frames.pong(payload)))
        else:
            self._add(payload, frame.message_finished)

    def _add(self, piece: str | bytes, is_last: bool) -> None:
        if self._partial or not is_last:
            # A list would take many times the size of a message that comes in tiny fragments.
            self._partial = self._partial or (io.StringIO() if isinstance(piece, str) else io.BytesIO())
            self._partial.write(piece)
            if not is_last:
                return
            piece, self._partial = self._partial.getvalue(), None
        self._unread.append(piece)
        self._unread_bytes += len(piece)
        self._has_news.set()
