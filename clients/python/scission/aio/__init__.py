"""`scission.state` and `scission.queues` for asyncio. Other tasks run while one of these waits."""
