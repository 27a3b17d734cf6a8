"""Adapts the standard library's two thread pools."""

import asyncio
import contextvars
import sys
from concurrent.futures import Future, thread
from types import ModuleType, SimpleNamespace
from typing import Any

from scission_runtime.threads import locks, scheduler
from scission_runtime.wasi.imports import after_import

_submit = thread.ThreadPoolExecutor.submit


class _Job(thread._WorkItem[Any]):
    """Runs in a copy of the submitter's context, so that it can use `flask.request`. The instance waits for it."""

    def __init__(self, *values: Any) -> None:
        super().__init__(*values)
        self._context = contextvars.copy_context()

    def run(self, *values: Any) -> None:
        # This outlasts the job, so that the instance also stays for those that are queued behind it.
        scheduler.current.has_job = True
        try:
            self._context.run(super().run, *values)
        finally:
            # The job's exception refers to this frame.
            del self


class _WorkerContext(thread.WorkerContext):
    """Runs the pool's initializer in a copy of the submitter's context too."""

    def __init__(self, *values: Any) -> None:
        super().__init__(*values)
        self._context = contextvars.copy_context()

    def initialize(self) -> None:
        self._context.run(super().initialize)
        del self._context


def _submit_and_start(pool: Any, function: Any, /, *values: Any, **named: Any) -> Future[Any]:
    """Lets the job run until it waits, before the request's teardown closes what it may use."""
    future = _submit(pool, function, *values, **named)
    if scheduler.current is scheduler.main and not asyncio._get_running_loop():
        scheduler.checkpoint(is_urgent=True)
    return future


def _allow_pool_import(_module: Any) -> None:
    """`multiprocessing.pool` imports this module, but only processes use it."""
    sys.modules.setdefault("_multiprocessing", ModuleType("_multiprocessing"))


def _adapt_thread_pool(module: Any) -> None:
    """Replaces the pipe through which a pool wakes the thread that looks after its workers."""

    def initialize(pool: Any, processes: int | None = None, initializer: Any = None, initargs: Any = ()) -> None:
        module.Pool.__init__(
            pool, processes, initializer, initargs, None, SimpleNamespace(SimpleQueue=locks.SimpleQueue)
        )

    module.ThreadPool.__init__ = initialize
    module.ThreadPool._get_sentinels = lambda pool: [pool._change_notifier]
    module.wait = lambda notifiers, timeout: notifiers[0].get()


def adapt() -> None:
    vars(thread).update(_WorkItem=_Job, WorkerContext=_WorkerContext)
    thread.ThreadPoolExecutor.submit = _submit_and_start  # type: ignore[method-assign]
    after_import("multiprocessing", _allow_pool_import)
    after_import("multiprocessing.pool", _adapt_thread_pool)
