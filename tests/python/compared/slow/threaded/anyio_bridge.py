import time

import anyio
from anyio import from_thread, to_thread


async def inner(number):
    await anyio.sleep(0.001)
    return await to_thread.run_sync(abs, number)


async def outer():
    results = []

    async def one(number):
        results.append(await to_thread.run_sync(from_thread.run, inner, number))

    async with anyio.create_task_group() as group:
        for number in (-1, -2, -3):
            group.start_soon(one, number)
    with anyio.move_on_after(0.01) as scope:
        await to_thread.run_sync(time.sleep, 2, abandon_on_cancel=True)
    return [sorted(results), scope.cancelled_caught]


def call():
    with from_thread.start_blocking_portal() as portal:
        return [portal.call(inner, -4), anyio.run(outer)]
