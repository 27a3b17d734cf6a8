"""Chooses between a real socket and `wasi:http` for each connection of http.client and urllib3.

HTTPS goes over a real socket, unless only the host can reach the server: another function, or one behind the operator's
proxy. Plain HTTP always goes to the host, which keeps its connections open.
"""

import errno
import http.client
import ssl
from typing import Any

from scission_runtime.wasi.http_socket import HttpSocket, is_direct
from scission_runtime.wasi.http_trust import Pinned, Trust
from scission_runtime.wasi.imports import after_import

_connect_socket = http.client.HTTPConnection.connect
_wrap_socket = vars(ssl.SSLSocket)["_create"].__func__


def _takes_real_socket(connection: Any) -> bool:
    if connection._tunnel_host:
        return True
    is_secure = connection.default_port == http.client.HTTPS_PORT
    return is_secure and is_direct(connection.host, connection.port, is_secure)


def _new_http_socket(connection: Any) -> HttpSocket:
    if connection.source_address and connection.source_address[0] not in ("", "0.0.0.0", "::"):
        raise OSError(errno.ENOTSUP, "a function cannot choose its source address; leave source_address out")
    return HttpSocket(connection.host, connection.port, connection.timeout)


def _connect(connection: Any) -> None:
    if _takes_real_socket(connection):
        _connect_socket(connection)
    else:
        connection.sock = _new_http_socket(connection)


def _secure(kind: type, sock: Any, *values: Any, **named: Any) -> Any:
    if not isinstance(sock, HttpSocket):
        return _wrap_socket(kind, sock, *values, **named)
    sock.trust.secure(named["context"], named["server_hostname"] or sock.getpeername()[0])
    return sock


def _adapt_urllib3(module: Any) -> None:
    new_socket = module.HTTPConnection._new_conn

    def choose_socket(connection: Any) -> Any:
        if _takes_real_socket(connection):
            return new_socket(connection)
        sock = _new_http_socket(connection)
        if connection.default_port == http.client.HTTPS_PORT:
            sock.trust = Trust.of_urllib3(getattr(connection, "assert_hostname", None), connection.assert_fingerprint)
        return sock

    module.HTTPConnection._new_conn = choose_socket
    # Version 2 has the underscore.
    for name in vars(module).keys() & {"assert_fingerprint", "_assert_fingerprint"}:
        check = getattr(module, name)
        setattr(module, name, lambda der, pin, check=check: isinstance(der, Pinned) or check(der, pin))


def _adapt_waiting(module: Any) -> None:
    wait_for_read = module.wait_for_read
    module.wait_for_read = lambda sock, timeout=None: not isinstance(sock, HttpSocket) and wait_for_read(sock, timeout)


def adapt() -> None:
    http.client.HTTPConnection.connect = _connect  # type: ignore[assignment, method-assign]
    ssl.SSLSocket._create = classmethod(_secure)  # type: ignore[attr-defined]
    after_import("urllib3.connection", _adapt_urllib3)
    after_import("urllib3.util.wait", _adapt_waiting)
