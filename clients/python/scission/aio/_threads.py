"""Runs blocking functions on threads, since the standard library has no HTTP client for asyncio."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

#: The loop's own pool has only five threads on one core, and the application may be using them. These start on demand.
_POOL = ThreadPoolExecutor(32, "scission")


def awaitable(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, Coroutine[Any, Any, _Result]]:
    """Cancelling the coroutine does not stop a request that has begun, so a write may still happen."""

    @functools.wraps(function)
    async def run(*values: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(_POOL, lambda: function(*values, **named))

    return run
