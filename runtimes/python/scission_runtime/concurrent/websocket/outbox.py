"""Gives a WebSocket's frames to the host whole and in order, and bounds those that wait for a slow reader."""

import asyncio
from collections import OrderedDict

from scission_runtime.concurrent.channel import MOST_BYTES, Channel

#: Without a limit, one slow reader could take a broadcasting instance to its memory limit.
_MOST_WAITING_MIB = 16
#: About what the task behind a waiting frame takes.
_SENDER_BYTES = 1024
#: A fast reader never makes its sender wait, so a sender that gets this far with no pause lets other tasks run.
_BURST_FRAMES = 64
_NOTHING = memoryview(b"")


class Outbox:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        #: The part of the current frame that the host has not had.
        self._rest = _NOTHING
        self._pong = b""
        self._waiting: OrderedDict[asyncio.Future[bool], bytes] = OrderedDict()
        self._waiting_bytes = 0
        self._close = b""
        self._is_finishing = self._is_in_burst = False
        self._frame_count = 0
        #: This is done once the host has had everything, or can take nothing more.
        self.finished: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def send(self, frame: bytes) -> bool:
        """Waits until the frame has begun. Returns false if it never will. A cancelled call sends nothing."""
        if self.finished.done():
            return False
        if self._channel.is_full or self._rest or self._waiting:
            return await self._wait_to_send(frame)
        self._write(frame)
        if self.finished.done():
            return False
        self._frame_count += 1
        if self._frame_count % _BURST_FRAMES == 0:
            if self._is_in_burst:
                await asyncio.sleep(0)
            else:
                self._is_in_burst = True
                asyncio.get_running_loop().call_soon(self._end_burst)
        return True

    def _end_burst(self) -> None:
        self._is_in_burst = False

    async def _wait_to_send(self, frame: bytes) -> bool:
        if self._waiting_bytes >= _MOST_WAITING_MIB << 20:
            self._channel.fail(
                f"the WebSocket's client reads too slowly: {_MOST_WAITING_MIB} MiB is waiting to be sent; "
                "await each send before starting another"
            )
            self._end()
            # No event of the host's follows a failure, and the connection's reader must hear of it.
            self._channel.is_gone = True
            self._channel.notify()
            return False
        has_begun: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting[has_begun] = frame
        self._waiting_bytes += len(frame) + _SENDER_BYTES
        try:
            return await has_begun
        finally:
            self._waiting.pop(has_begun, None)
            self._waiting_bytes -= len(frame) + _SENDER_BYTES

    def send_pong(self, frame: bytes) -> None:
        """It replaces one that is still waiting, as RFC 6455 allows."""
        self._pong = frame
        self.flush()

    def send_close(self, frame: bytes) -> None:
        """It follows the frames that are waiting."""
        self._close = frame
        self.flush()

    def drop_waiting(self) -> None:
        for has_begun in self._waiting:
            if not has_begun.done():
                has_begun.set_result(False)
        self._waiting.clear()

    def finish(self) -> None:
        """Closes the connection after the frames that are waiting."""
        self._is_finishing = True
        self.flush()

    def flush(self) -> None:
        channel = self._channel
        if channel.is_gone:
            self._end()
        while not (channel.is_full or self.finished.done()):
            if self._rest:
                self._write(self._rest)
            elif self._pong:
                frame, self._pong = self._pong, b""
                self._write(frame)
            elif self._waiting:
                has_begun, frame = self._waiting.popitem(last=False)
                if not has_begun.done():
                    self._write(frame)
                    has_begun.set_result(not self.finished.done())
            elif self._close:
                frame, self._close = self._close, b""
                self._write(frame)
            else:
                break
        if self._is_finishing and not (self._rest or self._waiting or self._close or self.finished.done()):
            channel.finish()
            self._end()

    def _write(self, data: bytes | memoryview) -> None:
        """Writes as much as the host has room for, and keeps the rest."""
        while len(data) > MOST_BYTES:
            piece, data = bytes(data[:MOST_BYTES]), memoryview(data)[MOST_BYTES:]
            if not self._channel.write_now(piece):
                return self._end()
            if self._channel.is_full:
                self._rest = data
                return
        self._rest = _NOTHING
        if not self._channel.write_now(bytes(data)):
            self._end()

    def _end(self) -> None:
        self.drop_waiting()
        self._rest = _NOTHING
        if not self.finished.done():
            self.finished.set_result(None)
