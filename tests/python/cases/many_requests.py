"""An ASGI application that follows the steps in `?do=`, and then answers with their results and its instance's id."""

import asyncio
import contextlib
import functools
import hashlib
import json
import logging
import os
import socket
import sys
import threading
import uuid
from urllib.parse import parse_qs, urlsplit

import requests

GATE = os.environ.get("GATE", "")
blocks_written = 0


@functools.cache
def instance():
    return str(uuid.uuid4())


class Steps:
    def __init__(self, scope, receive, send):
        self.scope, self.receive, self.send = scope, receive, send
        self.id = dict(scope["headers"])[b"x-fission-request-id"].decode()
        self.has_begun = self.has_ended = False

    async def write(self, body, more=True):
        if not self.has_begun:
            self.has_begun = True
            await self.send({"type": "http.response.start", "status": 200, "headers": [(b"connection", b"close")]})
        self.has_ended = not more
        await self.send({"type": "http.response.body", "body": body, "more_body": more})

    async def begin(self):
        await self.write(b"begun\n")

    async def answer(self):
        await self.write(b"answered", more=False)

    async def hold(self):
        url = urlsplit(GATE)
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        writer.write(b"GET / HTTP/1.1\r\nHost: gate\r\n\r\n")
        await reader.readline()
        writer.close()

    async def hold_in_thread(self):
        @contextlib.contextmanager
        def held():
            yield requests.get(GATE).status_code

        def work():
            with held() as status:
                print("job", self.id)
                return status

        # The default pool has only a few threads.
        done, loop = asyncio.Future(), asyncio.get_running_loop()
        threading.Thread(target=lambda: loop.call_soon_threadsafe(done.set_result, work())).start()
        return await done

    async def hold_on_socket(self):
        def work():
            url = urlsplit(GATE)
            with socket.create_connection((url.hostname, url.port)) as connection, connection.makefile("rwb") as file:
                file.write(b"GET / HTTP/1.1\r\nHost: gate\r\n\r\n")
                file.flush()
                return file.readline()[:12].decode()

        return await asyncio.to_thread(work)

    async def say(self):
        print("printed", self.id)
        logging.warning("logged %s", self.id)
        await asyncio.to_thread(print, "pooled", self.id)

    async def hang(self):
        try:
            await asyncio.Future()
        finally:
            print("stopped")

    async def throw(self):
        raise ValueError("raised in the application")

    async def exit(self):
        async def leave():
            sys.exit("exited in a task")

        await asyncio.create_task(leave())

    async def exhaust_memory(self):
        return len([b"x" * 1_000_000 * size for size in range(1, 100)])

    async def throw_in_callback(self):
        asyncio.get_running_loop().call_soon(int, "raised in a callback")
        await asyncio.sleep(0)

    async def close_watched_socket(self):
        url = urlsplit(GATE)
        with socket.create_connection((url.hostname, url.port)) as connection:
            asyncio.get_running_loop().add_reader(connection, print)
        await asyncio.sleep(0.01)

    async def misdeclare(self):
        await self.send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"1000")]})
        self.has_begun = True

    async def declare(self):
        await self.send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"8")]})
        self.has_begun = True
        await self.answer()

    async def watch_caller(self):
        while (await self.receive())["type"] != "http.disconnect":
            print("watching")
        print("the caller left")

    async def digest(self):
        digest, has_more = hashlib.sha256(), True
        while has_more:
            message = await self.receive()
            digest.update(message["body"])
            has_more = message["more_body"]
        return digest.hexdigest()

    async def flood(self):
        global blocks_written
        for _ in range(1000):
            await self.write(b" " * 60_000)
            blocks_written += 1

    async def blocksWritten(self):
        return blocks_written

    async def wake_ticker(self):
        self.scope["state"]["ticks"].put_nowait(self.id)


async def tick(ticks):
    while True:
        name = await ticks.get()
        await asyncio.sleep(0.2)
        print("ticked for", name)


async def app(scope, receive, send):
    if scope["type"] == "lifespan":
        ticks = scope["state"]["ticks"] = asyncio.Queue()
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await tick(ticks)
    elif scope["type"] == "websocket":
        await receive()
        await send({"type": "websocket.accept"})
        while (await receive())["type"] == "websocket.receive":
            await send({"type": "websocket.send", "text": instance()})
    else:
        steps = Steps(scope, receive, send)
        names = parse_qs(scope["query_string"].decode()).get("do", [""])[0].split(",")
        results = {name: await getattr(steps, name)() for name in names if name}
        if not steps.has_ended:
            await steps.write(json.dumps({**results, "instance": instance()}).encode(), more=False)
