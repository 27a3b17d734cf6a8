import tempfile

import anyio


async def main():
    send, receive = anyio.create_memory_object_stream(1)

    async def produce():
        async with send:
            for number in range(3):
                await send.send(await anyio.to_thread.run_sync(pow, number, 2))

    async with anyio.create_task_group() as group:
        group.start_soon(produce)
        squares = [square async for square in receive]
    with anyio.move_on_after(0.01) as scope:
        await anyio.sleep_forever()
    with tempfile.TemporaryDirectory() as directory:
        await anyio.Path(directory, "a").write_text("kept")
        return squares, scope.cancelled_caught, await anyio.Path(directory, "a").read_text()


def call():
    return anyio.run(main)
