"""There are no threads, so work that is handed to a pool runs at once, and nothing need wake the event loop."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from scission_runtime.wasi.imports import after_import


def _submit(_pool: ThreadPoolExecutor, work: Callable[..., Any], /, *values: Any, **named: Any) -> Future[Any]:
    pool: Any = _pool
    if pool._shutdown:
        raise RuntimeError("cannot schedule new futures after shutdown")
    future: Future[Any] = Future()
    try:
        if not hasattr(pool, "_inline_worker"):
            pool._inline_worker = pool._create_worker_context()
            pool._inline_worker.initialize()
        future.set_result(work(*values, **named))
    except Exception as error:
        future.set_exception(error)
    return future


async def _run_sync(work: Callable[..., Any], *values: Any, **_options: Any) -> Any:
    return contextvars.copy_context().run(work, *values)


async def _shut_down_executor(*_values: Any, **_named: Any) -> None:
    pass


def adapt() -> None:
    ThreadPoolExecutor.submit = _submit  # type: ignore[assignment, method-assign]
    loop: Any = asyncio.selector_events.BaseSelectorEventLoop
    loop._make_self_pipe = loop._close_self_pipe = loop._write_to_self = lambda _: None
    loop.shutdown_default_executor = _shut_down_executor
    # Starlette and FastAPI use its pool for every plain `def`.
    after_import("anyio.to_thread", lambda module: setattr(module, "run_sync", _run_sync))
