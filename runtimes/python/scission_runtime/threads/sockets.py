"""Lets other threads run while one waits for a socket, or for an event loop's next event."""

import _socket
import math
import select
import selectors
import socket
from collections.abc import Callable
from functools import cache
from time import monotonic
from typing import Any

from scission_runtime.threads import scheduler
from scission_runtime.threads.fiber import Interests
from scission_runtime.wasi import built_ins

_select, _poll = select.select, select.poll
_EVENTS = {selectors.EVENT_READ: select.POLLIN, selectors.EVENT_WRITE: select.POLLOUT}
_EVENTS[selectors.EVENT_READ | selectors.EVENT_WRITE] = select.POLLIN | select.POLLOUT
#: Sends a socket's own bytes, beneath any TLS.
send: Callable[..., int] = _socket.socket.send


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else monotonic() + timeout


def repeat[T](attempt: Callable[[], T], interests: Interests, timeout: float | None) -> T | None:
    """Repeats the attempt after each event, until its result is true. Returns None if time runs out."""
    deadline, alone_until = _deadline(timeout), scheduler.patience()
    while not (result := attempt()):
        if monotonic() >= deadline:
            return None
        scheduler.pause(deadline, interests, alone_until)
    return result


def await_data(connection: _socket.socket) -> None:
    """Returns once receiving would not block."""
    if scheduler.others and (timeout := connection.gettimeout()) != 0:
        await_event(connection, select.POLLIN, timeout)


def await_event(connection: _socket.socket, event: int, timeout: float | None) -> None:
    """Returns once the socket has the event, or is closed."""
    if (descriptor := connection.fileno()) >= 0:
        poll = _poll()
        poll.register(descriptor, event)
        if not repeat(lambda: connection.fileno() < 0 or poll.poll(0), [(descriptor, event)], timeout):
            raise TimeoutError("timed out")


def _after_data(receive: Callable[..., Any]) -> Callable[..., Any]:
    def wait_and_receive(connection: socket.socket, /, *values: Any, **named: Any) -> Any:
        await_data(connection)
        return receive(connection, *values, **named)

    return wait_and_receive


def _select_lists(readers: Any, writers: Any, errors: Any, timeout: float | None = None, /) -> Any:
    if not scheduler.others or (timeout is not None and timeout <= 0):
        return _select(readers, writers, errors, timeout)
    readers, writers, errors = list(readers), list(writers), list(errors)
    groups = ((readers, select.POLLIN), (writers, select.POLLOUT))
    interests = [(_descriptor(one), events) for files, events in groups for one in files]

    def attempt() -> Any:
        return found if interests and any(found := _select(readers, writers, errors, 0)) else None

    return repeat(attempt, interests, timeout) or ([], [], [])


class _Poll:
    def __init__(self) -> None:
        self._poll = _poll()
        self._events: dict[int, int] = {}

    def register(self, file: Any, events: int = select.POLLIN | select.POLLOUT, /) -> None:
        self._poll.register(file, events)
        self._events[_descriptor(file)] = events

    def modify(self, file: Any, events: int, /) -> None:
        self._poll.modify(file, events)
        self._events[_descriptor(file)] = events

    def unregister(self, file: Any, /) -> None:
        self._poll.unregister(file)
        del self._events[_descriptor(file)]

    def poll(self, milliseconds: float | None = None, /) -> list[tuple[int, int]]:
        if not scheduler.others or milliseconds == 0:
            return self._poll.poll(milliseconds)
        timeout = None if milliseconds is None or milliseconds < 0 else milliseconds / 1000
        return repeat(lambda: self._poll.poll(0) if self._events else [], list(self._events.items()), timeout) or []


def _descriptor(file: Any) -> int:
    return file if isinstance(file, int) else int(file.fileno())


def _sharing(select_events: Callable[..., Any]) -> Callable[..., Any]:
    def wait_and_select(selector: selectors.BaseSelector, timeout: float | None = None) -> Any:
        if not scheduler.others:
            return select_events(selector, timeout)
        if timeout is not None and timeout <= 0:
            scheduler.checkpoint()
        else:
            interests = [(key.fd, _EVENTS[key.events]) for key in selector.get_map().values()]
            scheduler.pause(_deadline(timeout), interests)
        return select_events(selector, 0) if selector.get_map() else []

    return wait_and_select


@cache
def share_waits() -> None:
    """This is left until a thread starts, because it makes each call slower."""
    for name in ("recv", "recv_into"):
        setattr(socket.socket, name, _after_data(getattr(_socket.socket, name)))
    vars(select)["poll"] = _Poll
    for kind in (selectors.PollSelector, selectors.SelectSelector):
        kind.select = _sharing(kind.select)  # type: ignore[method-assign]


def _wake_loop(loop: Any) -> None:
    if (ident := loop._thread_id) is not None:
        fiber = scheduler.others.get(ident, scheduler.main)
        if fiber is not scheduler.current:
            scheduler.wake(fiber)


def adapt() -> None:
    # This imports `ssl`, whose replacement imports this module.
    from asyncio.selector_events import BaseSelectorEventLoop

    built_ins.replace(select, select=_select_lists)
    # There is no `socketpair`, with which one thread normally wakes another's loop.
    loop: Any = BaseSelectorEventLoop
    loop._make_self_pipe = loop._close_self_pipe = lambda _: None
    loop._write_to_self = _wake_loop
