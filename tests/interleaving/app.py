"""Follows the steps in each request's `?do=`. tests/e2e/anywhere/interleaving.rs describes them."""

import asyncio
import os
import sys
from urllib.parse import parse_qsl
from urllib.request import urlopen

running = 0


def call():
    with urlopen("http://context.function.internal") as response:
        return response.read()


async def read(receive):
    body = b""
    while True:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            return body


async def serve(scope, receive, send):
    query = dict(parse_qsl(scope["query_string"].decode()))
    tag, unsent = query["tag"], b""
    headers = {"x-tag": tag, "x-version": os.environ["VERSION"], "x-running": str(running)}
    heads = [[(name.encode(), value.encode()) for name, value in headers.items()]]

    async def write(body, more):
        if heads:
            await send({"type": "http.response.start", "status": 200, "headers": heads.pop()})
        await send({"type": "http.response.body", "body": body, "more_body": more})

    for index, step in enumerate(query["do"].split(",")):
        match step:
            case "print":
                print(tag, index)
            case "warn":
                print(tag, index, file=sys.stderr)
            case "later":
                asyncio.get_running_loop().call_later(0.02, print, tag, index)
            case "call":
                unsent += await asyncio.to_thread(call)
            case "read":
                unsent += await read(receive)
            case "throw":
                raise RuntimeError(f"{tag} thrown")
            case "flush":
                await write(unsent + f"{tag}\n".encode(), more=True)
                unsent = b""
            case _:
                await asyncio.sleep(int(step) / 1000)
    await write(unsent + tag.encode(), more=False)


async def app(scope, receive, send):
    global running
    if scope["type"] != "http":
        return
    running += 1
    try:
        await serve(scope, receive, send)
    finally:
        running -= 1
