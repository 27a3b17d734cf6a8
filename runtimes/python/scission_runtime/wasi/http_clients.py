"""Chooses between a real socket and `wasi:http` for each connection of http.client, urllib3 and httpx.

HTTPS goes over a real socket, unless only the host can reach the server: another function, or one behind the operator's
proxy. http.client and urllib3 also give plain HTTP to the host, which keeps its connections open.
"""

import errno
import http.client
import ssl
import sys
from typing import Any

from wit_world.imports import http_client

from scission_runtime.wasi.http_socket import HttpSocket, authority_of
from scission_runtime.wasi.http_trust import Pinned, Trust
from scission_runtime.wasi.imports import after_import

_connect_socket = http.client.HTTPConnection.connect
_wrap_socket = vars(ssl.SSLSocket)["_create"].__func__


def _is_direct(host: str, port: int) -> bool:
    return http_client.is_direct(f"https://{authority_of(host, port, is_secure=True)}/")


def _takes_real_socket(connection: Any) -> bool:
    if connection._tunnel_host:
        return True
    return connection.default_port == http.client.HTTPS_PORT and _is_direct(connection.host, connection.port)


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


class _HostBackend:
    """A network backend for httpcore."""

    def connect_tcp(self, host: str, port: int, timeout: float | None = None, **_tuning: object) -> Any:
        return sys.modules["httpcore._backends.sync"].SyncStream(HttpSocket(host, port, timeout))


def _adapt_httpcore(module: Any) -> None:
    connect = module.HTTPConnection._connect

    def choose_and_connect(connection: Any, request: Any) -> Any:
        origin = connection._origin
        if origin.scheme == b"https" and not _is_direct(origin.host.decode(), origin.port):
            connection._network_backend = _HostBackend()
        return connect(connection, request)

    module.HTTPConnection._connect = choose_and_connect


def adapt() -> None:
    http.client.HTTPConnection.connect = _connect  # type: ignore[assignment, method-assign]
    ssl.SSLSocket._create = classmethod(_secure)  # type: ignore[attr-defined]
    after_import("urllib3.connection", _adapt_urllib3)
    after_import("urllib3.util.wait", _adapt_waiting)
    after_import("httpcore._sync.connection", _adapt_httpcore)
