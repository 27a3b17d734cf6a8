"""A request with a query leaves a timer that is due by the next request, and a task that the next request wakes."""

import asyncio
import time

events, tasks, woken = [], [], asyncio.Event()


async def after(awaitable, name):
    await awaitable
    events.append(name)
    print(f"{name} ran")


async def app(scope, receive, send):
    if scope["query_string"]:
        tasks.extend(map(asyncio.create_task, [after(asyncio.sleep(0.5), "timer"), after(woken.wait(), "waiter")]))
        # The timer becomes due after the loop's last look at the clock.
        asyncio.current_task().add_done_callback(lambda _: time.sleep(0.5))
    else:
        events.append("request")
        woken.set()
        await asyncio.gather(*tasks)
        print("request ran")
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": " ".join(events).encode()})
