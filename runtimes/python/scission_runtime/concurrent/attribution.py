"""Tells the host which request the running code belongs to, so that its output and its calls get the right id.

The request is a context variable, which tasks and pools' jobs copy. A thread otherwise has the request that started it.
"""

import asyncio
from contextvars import ContextVar
from typing import Any

from wit_world.imports import exchanges

import _frames
from scission_runtime import system
from scission_runtime.concurrent.channel import Channel
from scission_runtime.threads import scheduler
from scission_runtime.wasi import tracing

_request: ContextVar[Any] = ContextVar("request")
#: The one that the host was last told of.
_announced: Channel | None = None


class _Observer:
    def origin(self) -> object:
        return _announced

    def follow(self) -> None:
        if (channel := _request.get(scheduler.current.origin)) is not _announced:
            _announce(channel)


_observer = _Observer()


def enter(channel: Channel) -> None:
    """Gives the current context to the request."""
    _request.set(channel)
    _announce(channel)


def flush() -> None:
    try:  # noqa: SIM105 - contextlib is slow, and this is in every switch
        system.flush_output()
    except Exception:
        # The function may have closed or replaced the streams.
        pass


def _announce(channel: Channel | None) -> None:
    global _announced
    flush()
    _announced = channel
    exchanges.work_on(channel.id if channel else 0)


def _incoming_headers() -> tracing.Headers:
    return [(name.decode("latin-1"), value) for name, value in _announced.headers] if _announced else []


def adapt(loop: asyncio.AbstractEventLoop) -> None:
    report = loop.call_exception_handler

    def report_for_owner(details: dict[str, Any]) -> None:
        """asyncio reports a callback's error after leaving its context, and a task's whenever that is collected."""
        source = details.get("task") or details.get("future") or details.get("handle")
        if isinstance(source, asyncio.Task | asyncio.Handle):
            owner = source.get_context().get(_request)
        else:
            owner = None if source else _announced
        token = _request.set(owner)
        try:
            _observer.follow()
            report(details)
        finally:
            _request.reset(token)
            _observer.follow()

    vars(loop)["call_exception_handler"] = report_for_owner
    scheduler.observer = _observer
    tracing.incoming = _incoming_headers
    _frames.watch_contexts(_observer.follow)
