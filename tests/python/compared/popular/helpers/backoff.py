import asyncio

import backoff


def call():
    waits, values = [], [7, None, None]

    @backoff.on_exception(
        backoff.expo,
        OSError,
        max_tries=3,
        factor=0.001,
        jitter=None,
        on_backoff=lambda event: waits.append(event["wait"]),
    )
    def broken():
        raise OSError("down")

    @backoff.on_predicate(backoff.constant, interval=0.001)
    async def poll():
        return values.pop()

    try:
        broken()
    except OSError as error:
        return error, waits, asyncio.run(poll())
