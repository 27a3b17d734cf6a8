"""Tries what cannot be done here, and answers with each error. No request gets as far as the network."""

import locale
import socket
import ssl
import threading
import urllib.request
from pathlib import Path

import requests

URL = "https://localhost:1"
BIOS = ssl.MemoryBIO(), ssl.MemoryBIO()


def with_context(change):
    context = ssl.create_default_context()
    change(context)
    urllib.request.urlopen(URL, context=context)


def message(work):
    try:
        work()
    except Exception as error:
        return str(error)


def main():
    Path("/tmp/ca.pem").write_text("-----BEGIN CERTIFICATE-----")
    attempts = {
        "copy it again, whole": lambda: ssl.create_default_context(cafile="/tmp/ca.pem"),
        "a function has ECDHE with GCM": lambda: with_context(lambda context: context.set_ciphers("AES128-SHA")),
        "cannot choose the curve": lambda: with_context(lambda context: context.set_ecdh_curve("prime256v1")),
        "cannot be a TLS server": lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).wrap_bio(*BIOS, server_side=True),
        "--allow-host localhost:1": lambda: with_context(lambda context: context.set_ciphers("DEFAULT:!aNULL")),
        "--allow-host localhost:2": lambda: requests.get(URL, proxies={"https": "http://localhost:2"}),
        "cannot look up the name of an address": lambda: socket.gethostbyaddr("127.0.0.2"),
        "cannot listen": socket.socketpair,
        "give it a route": lambda: socket.create_server(("", 0)),
        "a socket cannot reach another function": lambda: socket.create_connection(("f.function.internal", 80)),
        "would never end": threading.Event().wait,
        "unsupported locale setting": lambda: locale.setlocale(locale.LC_ALL, "de_DE.UTF-8"),
    }
    return {expected: message(work) for expected, work in attempts.items()}
