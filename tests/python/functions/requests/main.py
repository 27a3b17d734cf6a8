import http.client
import json
import ssl
import urllib.error
import urllib.request

import httpx
import requests
from flask import request


def raised(work):
    try:
        return work()
    except (OSError, httpx.HTTPError) as error:
        return type(error).__name__


def with_tls_1_2():
    context = ssl.SSLContext(ssl.PROTOCOL_TLSv1_2)
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_default_certs()
    connection = http.client.HTTPSConnection(request.args["secure"], context=context)
    connection.request("GET", "/upstream/missing")
    return [connection.sock.getpeercert()["subjectAltName"], connection.getresponse().read().decode()]


def main():
    plain, secure = f"http://{request.args['plain']}/upstream", f"https://{request.args['secure']}/upstream"
    session = requests.Session()
    connection = http.client.HTTPConnection(request.args["plain"])
    twice = []
    for body in ("one", "two"):
        connection.request("PUT", "/upstream/echo", body)
        response = connection.getresponse()
        twice.append([response.status, response.reason, response.headers.get_all("set-cookie"), json.load(response)])
    return {
        "get": requests.get(f"{plain}/echo", params={"é": "a b"}, auth=("u", "p"), headers={"X-Probe": "1"}).json(),
        "host": requests.get(f"{plain}/echo", headers={"Host": "other.example", "X-Probe": "é"}).json(),
        "cookies": [session.post(f"{secure}/echo", json={"a": 1}).json() for _ in range(2)],
        "redirect": requests.patch(f"{plain}/redirect", data={"a": "1"}).json(),
        "large": requests.post(f"{plain}/echo", data=b"x" * 3_000_000).json(),
        "chunked": requests.post(f"{plain}/echo", data=iter([b"a", b"bc"])).json(),
        "lines": list(requests.get(f"{plain}/chunks", stream=True).iter_lines(decode_unicode=True)),
        "gzip": len(requests.get(f"{secure}/gzip").content),
        "head": requests.head(f"{plain}/missing").status_code,
        "timeout": raised(lambda: requests.get(f"{plain}/slow", timeout=0.05)),
        "read timeout": raised(lambda: requests.get(f"{plain}/slow", timeout=(None, 0.05))),
        "patient": requests.get(f"{plain}/pause", timeout=(0.2, 60)).text,
        "wrong name": raised(lambda: requests.get(f"{secure.replace('127.0.0.1', 'localhost')}/echo")),
        "urllib": json.load(urllib.request.urlopen(f"{secure}/echo", b"a=1")),
        "urllib 404": raised(lambda: urllib.request.urlopen(f"{plain}/missing")),
        "http.client": twice,
        "TLS 1.2": with_tls_1_2(),
        "httpx": [httpx.post(f"{base}/echo", content=b"x").json() for base in (plain, secure)],
    }
