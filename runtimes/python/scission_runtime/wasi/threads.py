"""There are no threads, so work that is handed to a pool runs at once, and nothing need wake the event loop."""

import _threading_local
import asyncio
import contextvars
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import Any, NoReturn

from scission_runtime.wasi import futures
from scission_runtime.wasi.imports import after_import

_NO_THREADS = "Scission's python environment has no threads"
_active: dict[int, threading.Thread] = vars(threading)["_active"]


def _new_worker(name: str) -> threading.Thread:
    worker = threading.Thread(name=name)
    vars(worker)["_ident"] = threading.get_ident()
    return worker


def _run_as(worker: threading.Thread, work: Callable[[], Any]) -> Any:
    """Runs work as another thread would: with its own thread-local values, and outside the event loop."""
    ident, loop, tasks = threading.get_ident(), asyncio._get_running_loop(), vars(asyncio.tasks)
    caller, _active[ident] = threading.current_thread(), worker
    task = loop and tasks["_swap_current_task"](loop, None)
    asyncio._set_running_loop(None)
    try:
        return contextvars.copy_context().run(work)
    finally:
        _active[ident] = caller
        asyncio._set_running_loop(loop)
        if loop:
            tasks["_swap_current_task"](loop, task)


def _submit(pool: Any, work: Callable[..., Any], /, *values: Any, **named: Any) -> Future[Any]:
    if pool._shutdown:
        raise RuntimeError("cannot schedule new futures after shutdown")

    def run() -> Any:
        if not hasattr(pool, "_worker"):
            worker = _new_worker(f"{pool._thread_name_prefix}_0")
            _run_as(worker, pool._create_worker_context().initialize)
            pool._worker = worker
        return _run_as(pool._worker, partial(work, *values, **named))

    future = futures.Finished(run)
    pool._last_due = max(future.due, getattr(pool, "_last_due", 0))
    return future


def _shut_down(pool: Any, wait: bool = True, *, cancel_futures: bool = False) -> None:
    pool._shutdown = True
    if wait:
        futures.wait_until(getattr(pool, "_last_due", 0))


def _adapt_anyio(module: Any) -> None:
    worker = _new_worker("AnyIO worker thread")

    async def run_sync(work: Callable[..., Any], *values: Any, **_options: Any) -> Any:
        return _run_as(worker, partial(work, *values))

    module.run_sync = run_sync


def _wait(condition: Any, timeout: float | None = None) -> bool:
    """Events, queues, semaphores and barriers all wait here."""
    if not condition._is_owned():
        raise RuntimeError("cannot wait on un-acquired lock")
    if timeout is None:
        raise RuntimeError(f"this wait would never end, because {_NO_THREADS}; use asyncio")
    time.sleep(max(timeout, 0))
    return False


@cache
def _log_once(message: str) -> None:
    print(message, file=sys.stderr)


def _start(thread: threading.Thread) -> NoReturn:
    work = getattr(thread, "_target", None) or type(thread)
    name = f"{getattr(work, '__module__', '')}.{getattr(work, '__qualname__', type(work).__name__)}"
    message = f"can't start new thread for {name}: {_NO_THREADS}; do the work in the request, or use a container"
    # Libraries such as Sentry's catch the error, and drop their work without a word.
    _log_once(message)
    raise RuntimeError(message)


async def _shut_down_executor(*_values: Any, **_named: Any) -> None:
    pass


def adapt() -> None:
    ThreadPoolExecutor.submit = _submit  # type: ignore[method-assign]
    ThreadPoolExecutor.shutdown = _shut_down  # type: ignore[assignment, method-assign]
    threading.Condition.wait = _wait  # type: ignore[assignment, method-assign]
    threading.Thread.start = _start  # type: ignore[assignment, method-assign]
    # Unlike the one in C, this one tells threads apart by `current_thread`.
    vars(threading)["local"] = _threading_local.local
    loop: Any = asyncio.selector_events.BaseSelectorEventLoop
    loop._make_self_pipe = loop._close_self_pipe = loop._write_to_self = lambda _: None
    loop.shutdown_default_executor = _shut_down_executor
    # Starlette and FastAPI use its pool for every plain `def`.
    after_import("anyio.to_thread", _adapt_anyio)
