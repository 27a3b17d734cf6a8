"""An ASGI application with no framework. The last part of a WebSocket's path names what it does.

As a script, it serves itself with uvicorn, and prints the address.
"""

import asyncio
import json
import socket

#: The queue of each name, which gets what the connection with that name in its query saw at its end.
reports = {}
proceed = asyncio.Event()


class Peer:
    def __init__(self, scope, receive, send):
        self.scope, self.receive, self._send = scope, receive, send
        self.name = scope["query_string"].decode()
        self.reports = reports.setdefault(self.name, asyncio.Queue())

    async def send(self, kind, **fields):
        await self._send({"type": f"websocket.{kind}", **fields})

    async def failure(self, expected, kind, **fields):
        try:
            await self.send(kind, **fields)
        except Exception as error:
            return expected.__name__ if isinstance(error, expected) else repr(error)


async def echo(peer):
    await peer.send("accept")
    while (event := await peer.receive())["type"] == "websocket.receive":
        await peer.send("send", text=event.get("text"), bytes=event.get("bytes"))
    peer.reports.put_nowait([event["code"], event.get("reason"), await peer.failure(OSError, "send", text="late")])


async def report(peer):
    await peer.send("accept")
    await peer.send("send", text=json.dumps(await peer.reports.get()))
    await peer.receive()


async def describe(peer):
    await peer.send("accept", subprotocol=peer.scope["subprotocols"][-1], headers=[(b"X-Room", b"7")])
    names = ["type", "scheme", "subprotocols", "extensions"]
    seen = {name: peer.scope[name] for name in names} | {"version": peer.scope["asgi"]["spec_version"]}
    seen |= {"cookie": dict(peer.scope["headers"])[b"cookie"].decode(), "query": peer.name}
    await peer.send("send", text=json.dumps(seen))
    await peer.receive()


async def refuse(peer):
    await peer.send("close")


async def deny(peer):
    length = [(b"content-length", peer.name.encode())] if peer.name else []
    await peer.send("http.response.start", status=401, headers=[(b"www-authenticate", b"Bearer"), *length])
    await peer.send("http.response.body", body=b"who ", more_body=True)
    await peer.send("http.response.body", body=b"are you?")


async def ignore(peer):
    pass


async def raise_early(peer):
    raise KeyError("before accepting")


async def raise_late(peer):
    await peer.send("accept")
    await peer.send("send", text="last words")
    raise KeyError("after accepting")


async def leave(peer):
    await peer.send("accept")
    await peer.send("send", text="last words")


async def close(peer):
    seen = [await peer.failure(RuntimeError, "send", text="early")]
    await peer.send("accept")
    seen.append(await peer.failure(RuntimeError, "accept"))
    await peer.send("close", code=4001, reason="done é")
    seen.append(await peer.failure(RuntimeError, "send", text="late"))
    peer.reports.put_nowait([*seen, await peer.receive()])


async def deaf(peer):
    """Receives nothing until another connection asks for `wake`, and then counts what has come."""
    await peer.send("accept")
    await proceed.wait()
    sizes = []
    while (event := await peer.receive()).get("bytes"):
        sizes.append(len(event["bytes"]))
    await peer.send("send", text=f"{len(sizes)} {sum(sizes)}")


async def wake(peer):
    proceed.set()
    await peer.send("accept")


async def pour(peer):
    """Sends more than the instance's memory could hold, one message after another."""
    await peer.send("accept")
    for number in range(100):
        await peer.send("send", bytes=bytes([number]) * (2 << 20))
    await peer.send("close")


async def flood(peer):
    """Starts sends without waiting for them."""
    await peer.send("accept")
    message = bytes(1 << 20)
    sends = [peer.failure(OSError, "send", bytes=message) for _ in range(300)]
    peer.reports.put_nowait([(await asyncio.gather(*sends))[-1], (await peer.receive())["code"]])


async def imports(peer):
    import importlib.util
    import sys

    await peer.send("accept")
    found = [name for name in ("wsproto", "h11") if name in sys.modules or importlib.util.find_spec(name)]
    await peer.send("send", text=json.dumps(found))


async def app(scope, receive, send):
    if scope["type"] == "websocket":
        assert await receive() == {"type": "websocket.connect"}
        await globals()[scope["path"].rpartition("/")[2]](Peer(scope, receive, send))


if __name__ == "__main__":
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    print(f"127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical", ws_ping_interval=None)).run([listener])
