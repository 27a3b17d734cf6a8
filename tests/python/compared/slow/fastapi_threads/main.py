"""What FastAPI runs in threads: plain endpoints, dependencies, background tasks and iterators."""

import asyncio
import queue
import threading
import time
from typing import Annotated

from anyio import from_thread
from fastapi import BackgroundTasks, Depends, FastAPI, Request
from fastapi.responses import StreamingResponse

app, steps = FastAPI(), queue.Queue()


def session():
    steps.put("opened")
    try:
        yield "session"
    finally:
        time.sleep(0.01)
        steps.put("closed")


@app.post("/work")
def work(request: Request, tasks: BackgroundTasks, name: Annotated[str, Depends(session)]):
    tasks.add_task(lambda: time.sleep(0.01) or steps.put("background"))
    return [name, from_thread.run(request.body), threading.current_thread().name]


@app.get("/steps")
def read_steps():
    return [steps.get(timeout=60) for _ in range(3)]


@app.get("/lines")
def lines():
    def slowly():
        for number in range(3):
            time.sleep(0.01)
            yield f"{number}\n"

    return StreamingResponse(slowly())


@app.get("/meet")
async def meet():
    barrier = threading.Barrier(3, timeout=60)
    return sorted(await asyncio.gather(*[asyncio.to_thread(barrier.wait) for _ in range(3)]))
