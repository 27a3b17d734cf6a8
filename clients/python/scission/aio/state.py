"""`scission.state`, for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Callable
from datetime import timedelta

from scission import _http, state
from scission.aio._threads import awaitable
from scission.state import Entry

__all__ = ["Entry", "delete", "get", "increment", "keys", "put", "update"]

get = awaitable(state.get)
put = awaitable(state.put)
delete = awaitable(state.delete)
increment = awaitable(state.increment)
_page = awaitable(state._page)
_replace = awaitable(state._replace)


async def keys(prefix: str = "") -> AsyncIterator[str]:
    """As `scission.state.keys`, for `async for`."""
    cursor = ""
    while True:
        page, cursor = await _page(prefix, cursor)
        for key in page:
            yield key
        if not cursor:
            return


async def update(
    key: str, change: Callable[[bytes | None], bytes | str], *, ttl: float | timedelta | None = None
) -> bytes:
    """As `scission.state.update`. `change` is a plain function, and runs in the event loop."""
    for attempt in range(state._ATTEMPTS):
        if attempt:
            await asyncio.sleep(state._pause(attempt))
        old = await get(key)
        value = _http.to_bytes(change(old.value if old else None))
        if await _replace(key, old, value, ttl):
            return value
    raise state._contended()
