"""Giving http.client and urllib3, and so urllib.request and requests, sockets that go through `wasi:http`."""

import errno
import http.client
from typing import Any

from scission_runtime.wasi.http_socket import HttpSocket
from scission_runtime.wasi.imports import after_import


def _new_socket(connection: Any) -> HttpSocket:
    if connection._tunnel_host:
        raise OSError(errno.ENOTSUP, "a function cannot tunnel through a proxy; connect directly")
    if connection.source_address and connection.source_address[0] not in ("", "0.0.0.0", "::"):
        raise OSError(errno.ENOTSUP, "a function cannot choose its source address; leave source_address out")
    return HttpSocket(connection.host, connection.port, connection.timeout)


def _connect(connection: Any) -> None:
    connection.sock = _new_socket(connection)


def _adapt_waiting(module: Any) -> None:
    wait_for_read = module.wait_for_read
    module.wait_for_read = lambda sock, timeout=None: not isinstance(sock, HttpSocket) and wait_for_read(sock, timeout)


def adapt() -> None:
    http.client.HTTPConnection.connect = _connect  # type: ignore[assignment, method-assign]
    after_import("urllib3.connection", lambda module: setattr(module.HTTPConnection, "_new_conn", _new_socket))
    after_import("urllib3.util.wait", _adapt_waiting)
