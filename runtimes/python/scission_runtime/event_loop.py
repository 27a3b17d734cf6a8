"""The event loop, which persists between requests. While they come one at a time, it runs only during them.

What a request leaves on it therefore runs during later ones, and is logged under the id of the request that began it.
"""

import asyncio
import contextvars
from collections.abc import Coroutine
from dataclasses import dataclass
from functools import cache
from typing import Any

from wit_world.imports import logging

from scission_runtime import system
from scission_runtime.exchange import Exchange

#: A due timer takes a few iterations to wake its task. The limit is for a task that is always ready.
_MOST_CATCH_UP_ITERATIONS = 100


@dataclass(slots=True)
class _Origin:
    #: None while the request is being served, and empty for work that loading began.
    request_id: str | None = None


_origin: contextvars.ContextVar[_Origin] = contextvars.ContextVar("origin")
_CURRENT = _Origin()
_attributed: str | None = None
_run_callback = asyncio.Handle._run


@cache
def get() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


def run[T](work: Coroutine[Any, Any, T], exchange: Exchange | None) -> T:
    """Runs a request's work or, with no exchange, loading's."""
    loop: Any = get()
    origin = _Origin()
    token = _origin.set(origin)
    try:
        _catch_up(loop)
        return loop.run_until_complete(work)  # type: ignore[no-any-return]
    finally:
        _origin.reset(token)
        _attribute_to(None)
        if loop._ready or loop._scheduled or asyncio.all_tasks(loop):
            origin.request_id = exchange.request_id() if exchange else ""
            asyncio.Handle._run = _run_attributed  # type: ignore[assignment, method-assign]


def hand_over() -> asyncio.AbstractEventLoop:
    """Returns the loop for `concurrent` to run from now on, which has its own way to attribute output."""
    asyncio.Handle._run = _run_callback  # type: ignore[method-assign]
    return get()


def _catch_up(loop: Any) -> None:
    """Runs the callbacks that became due while the loop was stopped."""
    for _ in range(_MOST_CATCH_UP_ITERATIONS):
        if not (loop._ready or (loop._scheduled and loop._scheduled[0].when() <= loop.time())):
            return
        # A loop that is already stopping runs one iteration, and does not wait.
        loop.stop()
        loop.run_forever()


def _run_attributed(handle: asyncio.Handle) -> None:
    _attribute_to(handle.get_context().get(_origin, _CURRENT).request_id)
    _run_callback(handle)


def _attribute_to(request_id: str | None) -> None:
    global _attributed
    if request_id != _attributed:
        system.flush_output()
        logging.attribute_to(request_id)
        _attributed = request_id
