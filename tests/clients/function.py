"""Does what each request's JSON orders, with the `scission` package, and answers with the result.

go/main.go takes the same orders. Under the path /aio, this uses `scission.aio`.
"""

import asyncio
import json
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import requests

import scission
from scission import queues, state
from scission.aio import queues as aio_queues
from scission.aio import state as aio_state

waiting = 0


def appender(suffix: str) -> Callable[[bytes | None], bytes]:
    return lambda old: (b"new" if old is None else old) + suffix.encode()


def shown(result: object) -> object:
    match result:
        case state.Entry(version=version, expires=expires, metadata=metadata):
            return {"value": result.text, "version": version, "expires": bool(expires), "metadata": metadata or ""}
        case queues.Status():
            return asdict(result) | {"reason": result.reason or "", "last_status": result.last_status or 0}
        case bytes():
            return result.decode()
    return result


def obey(keyspace: Any, calls: Any, order: dict[str, Any]) -> Any:
    action, name = order.pop("do"), order.pop("name", "")
    match action:
        case "update":
            return keyspace.update(name, appender(order.pop("value")), **order)
        case "call" | "publish" | "status":
            return getattr(calls, action)(name, **order)
        case "raw":
            return as_in_fission(name, order["value"])
    return getattr(keyspace, action)(name, **order)


def as_in_fission(key: str, value: str) -> list[object]:
    token = json.loads(Path(os.environ["FISSION_STATE_TOKEN_PATH"]).read_text())
    headers = {
        "Authorization": f"Bearer {token['token']}",
        "X-Fission-State-Namespace": token["namespace"],
        "X-Fission-State-Keyspace": token["keyspace"],
    }
    url = f"{os.environ['FISSION_STATE_URL']}/v1/state/{key}"
    created = [requests.put(url, value, headers=headers | {"If-Match": "0"}).status_code for _ in range(2)]
    return [*created, requests.get(url, headers=headers).text]


async def result_of(order: dict[str, Any], is_async: bool) -> object:
    global waiting
    if order["do"] == "count_waiting":
        return waiting
    if not is_async:
        result = obey(state, queues, order)
        return list(result) if hasattr(result, "__next__") else result
    waiting += 1
    try:
        result = obey(aio_state, aio_queues, order)
        return await result if asyncio.iscoroutine(result) else [key async for key in result]
    finally:
        waiting -= 1


async def app(scope: dict[str, Any], receive: Any, send: Any) -> None:
    if scope["type"] != "http":
        return
    body, has_more = b"", True
    while has_more:
        message = await receive()
        body, has_more = body + message.get("body", b""), message.get("more_body", False)
    headers = {name.decode(): value.decode() for name, value in scope["headers"]}
    status, answer = 200, dict[str, object]()
    if invocation_id := headers.get("x-fission-invocation-id"):
        target = f"{scope['path']}?{scope['query_string'].decode()}"
        seen = [scope["method"], target, headers.get("content-type", ""), headers.get("x-tag", ""), body.decode()]
        await aio_state.put(f"job/{invocation_id}", "|".join(seen))
        status = 400 if body == b"bad" else 200
    else:
        try:
            answer["result"] = shown(await result_of(json.loads(body), scope["path"] == "/aio"))
        except scission.Error as error:
            answer = {"error": type(error).__name__.removesuffix("Error"), "message": str(error), "code": error.code}
    await send({"type": "http.response.start", "status": status, "headers": []})
    await send({"type": "http.response.body", "body": json.dumps(answer).encode()})
