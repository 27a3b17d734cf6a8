"""Runs the event loop for as long as the instance lives, with a task for each of the host's exchanges."""

import asyncio
import select
import sys
from typing import Any, NoReturn

from wit_world.imports import exchanges

from scission_runtime import asgi, event_loop, failures
from scission_runtime.concurrent import attribution, endings, http, sockets
from scission_runtime.concurrent.channel import Channel
from scission_runtime.exchange import CallerGoneError
from scission_runtime.threads import scheduler, telemetry
from scission_runtime.wasi import pollables

#: An application gets this long to act on `websocket.disconnect` before its task is cancelled.
_WEBSOCKET_GRACE_SECONDS = 1


class _Server:
    def __init__(self, application: asgi.Application, loop: asyncio.AbstractEventLoop) -> None:
        self._application = application
        self._loop = loop
        self._channels: dict[int, Channel] = {}
        self._tasks: dict[int, asyncio.Task[Any] | None] = {}
        self._websockets: set[int] = set()

    def take_events(self) -> None:
        # A request's thread starts before more are taken, which can still go to another instance if it computes.
        if scheduler.has_ready_threads():
            scheduler.checkpoint(is_urgent=True)
        for event in exchanges.take_events():
            if isinstance(event, exchanges.Event_Request):
                channel = self._channels[event.value.id] = Channel(event.value)
                self._loop.create_task(self._serve(channel, event.value.is_websocket))
            elif known := self._channels.get(event.value):
                self._notify(known, event)

    def _notify(self, channel: Channel, event: exchanges.Event) -> None:
        if isinstance(event, exchanges.Event_Writable):
            channel.is_full = False
        elif not isinstance(event, exchanges.Event_Readable):
            channel.is_gone, channel.is_full = True, False
        if isinstance(event, exchanges.Event_Cancelled):
            seconds = _WEBSOCKET_GRACE_SECONDS if channel.id in self._websockets else 0
            self._loop.call_later(seconds, self._cancel, channel.id)
        try:
            channel.notify()
        except Exception as error:
            channel.fail(f"the function raised {failures.headline(error)}")
            self._cancel(channel.id)

    def _cancel(self, exchange: int) -> None:
        if task := self._tasks.get(exchange):
            task.cancel()

    async def _serve(self, channel: Channel, is_websocket: bool) -> None:
        attribution.enter(channel)
        self._tasks[channel.id] = asyncio.current_task()
        cause = failures.UNFINISHED
        try:
            path, _, query = channel.target.partition(b"?")
            scope = self._application.scope_of("websocket" if is_websocket else "http", path, query, channel.headers[:])
            if is_websocket:
                from scission_runtime.concurrent import websocket

                self._websockets.add(channel.id)
                await websocket.serve(self._application.function, scope, channel)
            else:
                cycle = http.Cycle(scope, channel)
                await self._application.function(scope, cycle.receive, cycle.send)
        except CallerGoneError:
            pass
        except BaseException as error:
            if not (channel.is_gone and isinstance(error, asyncio.CancelledError)):
                cause = failures.report(error)
        finally:
            del self._channels[channel.id], self._tasks[channel.id]
            self._websockets.discard(channel.id)
            attribution.flush()
            channel.fail(cause)
            # A task that the request left may still be waiting to receive or send.
            channel.is_gone, channel.is_full, channel.on_event = True, False, None
            channel.notify()
            await self._release(channel)

    async def _release(self, channel: Channel) -> None:
        try:
            # An instance that has no exchanges may be dropped before the next batch is due.
            if telemetry.processors and not self._channels:
                await asyncio.to_thread(telemetry.flush)
        finally:
            exchanges.release(channel.id)


def _forget_closed_sockets(loop: Any) -> bool:
    """Linux stops watching a socket that is closed, where WASI's `poll` fails. Returns whether there was one."""
    watched = loop._selector.get_map()
    count = len(watched)
    for descriptor in list(watched):
        probe = select.poll()
        probe.register(descriptor, select.POLLIN)
        try:
            probe.poll(0)
        except OSError:
            loop._selector.unregister(descriptor)
    return len(watched) < count


def run(application: asgi.Application) -> NoReturn:
    loop = event_loop.hand_over()
    attribution.adapt(loop)
    endings.adapt()
    sockets.adapt()
    has_events = exchanges.subscribe()
    loop.add_reader(pollables.descriptor_of(has_events), _Server(application, loop).take_events)
    while True:
        try:
            loop.run_forever()
        except (SystemExit, KeyboardInterrupt) as error:
            # asyncio lets these out of any task, but also gives them to whatever awaits that task.
            print(f"a task or callback raised {failures.headline(error)}; the instance goes on", file=sys.stderr)
        except OSError:
            if not _forget_closed_sockets(loop):
                raise
