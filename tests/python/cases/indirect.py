"""Makes requests that only the host can deliver: through the operator's proxy, and to another function."""

import asyncio
import gc
import hashlib
import ssl
import urllib.request
from pathlib import Path

import httpx
import requests
import urllib3
from flask import request

URL, NEIGHBOUR = "https://service.test/", "http://neighbour.function.internal/"


def outcome(work):
    try:
        return work()
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def pinned(der):
    pool = urllib3.PoolManager(assert_fingerprint=hashlib.sha256(der).hexdigest(), cert_reqs="NONE", retries=False)
    return pool.request("GET", URL).data.decode()


async def fetch(url):
    async with httpx.AsyncClient(timeout=60) as client:
        return (await client.get(url)).text


def abandon_reading_task():
    """The response is older than the task, so the collector comes to it first."""
    loop, client = asyncio.new_event_loop(), httpx.AsyncClient(timeout=60)
    stalling = client.build_request("GET", "http://stalling.function.internal/")
    response = loop.run_until_complete(client.send(stalling, stream=True))
    task = loop.create_task(response.aread())
    loop.run_until_complete(asyncio.sleep(0.2))
    loop.close()
    was_done = task.done()
    del loop, client, response, task
    gc.collect()
    return "ended early" if was_done else "collected"


def main():
    for name, text in request.json.items():
        Path("/tmp", name).write_text(text)
    attempts = {
        "requests": lambda: requests.get(URL).text,
        "urllib": lambda: urllib.request.urlopen(URL).read().decode(),
        "httpx": lambda: httpx.get(URL, timeout=60).text,
        "async httpx": lambda: asyncio.run(fetch(URL)),
        "own authority": lambda: requests.get(URL, verify="/tmp/server").text,
        "wrong authority": lambda: requests.get(URL, verify="/tmp/ca").text,
        "wrong name": lambda: requests.get("https://other.test/").text,
        "unverified": lambda: requests.get("https://other.test/", verify=False).text,
        "no grant": lambda: requests.get("https://denied.test/").text,
        "httpx with no grant": lambda: httpx.get("https://denied.test/", timeout=60).text,
        "async httpx with a wrong name": lambda: asyncio.run(fetch("https://other.test/")),
        "certificate": lambda: requests.get(URL, cert=("/tmp/cert", "/tmp/key")).text,
        "pin": lambda: pinned(ssl.PEM_cert_to_DER_cert(request.json["server"])),
        "wrong pin": lambda: pinned(b""),
        "httpx to a function": lambda: httpx.get(NEIGHBOUR, timeout=60).text,
        "async httpx to a function": lambda: asyncio.run(fetch(NEIGHBOUR)),
        "abandoned task": abandon_reading_task,
    }
    return {name: outcome(work) for name, work in attempts.items()}
