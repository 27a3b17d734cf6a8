"""`scission.queues`, for asyncio."""

from scission import queues
from scission.aio._threads import awaitable
from scission.queues import Status

__all__ = ["Status", "call", "publish", "status"]

call = awaitable(queues.call)
publish = awaitable(queues.publish)
status = awaitable(queues.status)
