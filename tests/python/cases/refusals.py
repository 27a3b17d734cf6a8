"""Tries what cannot be done here, and answers with each error. No request gets as far as the network."""

import locale
import socket
import ssl
import threading
import urllib.request
from pathlib import Path

import requests

URL = "https://localhost:1"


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
        "root certificates; leave the setting out": lambda: requests.get(URL, verify="/tmp/ca.pem"),
        "cannot present a client certificate": lambda: requests.get(URL, cert="/tmp/ca.pem"),
        "cannot choose its TLS ciphers": lambda: with_context(lambda context: context.set_ciphers("AES128-SHA")),
        "cannot rule out TLS 1.2": lambda: with_context(
            lambda context: setattr(context, "minimum_version", ssl.TLSVersion.TLSv1_3)
        ),
        "--allow-host localhost:1": lambda: with_context(lambda context: context.set_ciphers("DEFAULT:!aNULL")),
        "cannot tunnel through a proxy": lambda: requests.get(URL, proxies={"https": "http://localhost:1"}),
        "cannot listen": socket.socketpair,
        "has no threads": lambda: threading.Thread(target=main).start(),
        "would never end": threading.Event().wait,
        "unsupported locale setting": lambda: locale.setlocale(locale.LC_ALL, "de_DE.UTF-8"),
    }
    return {expected: message(work) for expected, work in attempts.items()}
