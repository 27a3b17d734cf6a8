import asyncio
import contextvars
import queue
import threading
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, as_completed, wait

VARIABLE = contextvars.ContextVar("variable")


class Local(threading.local):
    def __init__(self):
        self.value = "initial"


def outcome(work):
    try:
        return work()
    except (TimeoutError, RuntimeError, queue.Empty) as error:
        return type(error).__name__


def waits_in_full(work):
    start = time.monotonic()
    return [outcome(work), time.monotonic() - start >= 0.04]


def isolation():
    local = Local()
    local.value = "request"
    VARIABLE.set("request")
    with ThreadPoolExecutor(1, "pool") as pool:
        first = pool.submit(lambda: local.value).result()
        pool.submit(setattr, local, "value", "worker")
        pool.submit(VARIABLE.set, "worker")
        later = pool.submit(lambda: [local.value, threading.current_thread().name]).result()
    return [first, later, local.value, VARIABLE.get()]


def timeouts():
    with ThreadPoolExecutor(4) as pool:
        slow, quick = pool.submit(lambda: time.sleep(1) or "slow"), pool.submit(str, "quick")
        return [
            outcome(lambda: slow.result(timeout=0.01)),
            [future is quick for future in wait([slow, quick], return_when=FIRST_COMPLETED).done],
            len(wait([slow], timeout=0.01).not_done),
            outcome(lambda: list(as_completed([slow], timeout=0.01))),
            [future.result(timeout=0.01) for future in as_completed([slow, quick])],
            list(pool.map(time.sleep, [0.01] * 4, timeout=30)),
        ]


async def outside_the_loop():
    inner = await asyncio.to_thread(lambda: asyncio.run(asyncio.sleep(0, "inner")))
    return [inner, await asyncio.to_thread(outcome, asyncio.get_running_loop), bool(asyncio.current_task())]


def main():
    waits = [lambda: threading.Event().wait(0.05), lambda: queue.Queue().get(timeout=0.05)]
    return [[waits_in_full(work) for work in waits], isolation(), timeouts(), asyncio.run(outside_the_loop())]
