"""Starts and joins threads, in place of `_thread`'s functions."""

import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable
from typing import Any

from scission_runtime.threads import busy_loops, scheduler, sockets
from scission_runtime.threads.fiber import Fiber

#: These modules' threads are daemons, but run jobs that others wait for, so they must not be stopped as endless loops.
_POOL_MODULES = ("anyio._backends._asyncio", "multiprocessing.dummy")


def get_ident() -> int:
    return scheduler.current.ident


class Handle:
    def __init__(self) -> None:
        self.ident: int | None = None
        self._is_done = False
        self._waiters: deque[Fiber] = deque()

    def is_done(self) -> bool:
        scheduler.checkpoint()
        return self._is_done

    def join(self, timeout: float | None = None, /) -> None:
        if self.ident is None:
            raise RuntimeError("thread not started")
        if self.ident == get_ident() and not self._is_done:
            raise RuntimeError("Cannot join current thread")
        scheduler.wait_for(lambda: self._is_done, self._waiters, None if timeout is None or timeout < 0 else timeout)

    def _set_done(self) -> None:
        self._is_done = True
        while self._waiters:
            scheduler.wake_one(self._waiters)


def start_joinable_thread(function: Callable[[], object], handle: Handle | None = None, daemon: bool = True) -> Handle:
    handle = handle or Handle()

    def run() -> None:
        try:
            function()
        except SystemExit:
            pass
        except BaseException:
            print(f"Exception ignored in thread started by {function!r}:", file=sys.stderr)
            traceback.print_exc()
        # A thread that overran the timeout of a `join` must still be alive when that returns.
        scheduler.checkpoint()
        handle._set_done()

    sockets.share_waits()
    thread: Any = getattr(function, "__self__", None)
    handle.ident = scheduler.spawn(run, daemon and type(thread).__module__ not in _POOL_MODULES).ident
    if isinstance(thread, threading.Thread):
        busy_loops.watch(thread)
        # `Thread.start` waits for these. Its caller goes on instead, and can answer the request first.
        vars(thread)["_ident"] = handle.ident
        vars(thread)["_started"].set()
    return handle


def start_new_thread(function: Callable[..., object], values: tuple[Any, ...], named: Any = None, /) -> int | None:
    if not callable(function):
        raise TypeError("first arg must be callable")
    if not isinstance(values, tuple):
        raise TypeError("2nd arg must be a tuple")
    return start_joinable_thread(lambda: function(*values, **(named or {}))).ident
