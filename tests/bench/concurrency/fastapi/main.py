"""Waits for `ms` milliseconds, and then answers with the request's number, as ../express/wait.js does."""

import asyncio
from functools import cache
from uuid import uuid4

from fastapi import FastAPI

app = FastAPI()


@cache
def instance() -> str:
    return str(uuid4())


@app.get("/fastapi")
async def wait(number: int, ms: int):
    await asyncio.sleep(ms / 1000)
    return {"number": number, "instance": instance()}
