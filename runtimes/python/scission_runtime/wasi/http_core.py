"""Has httpcore, which is beneath httpx, give the host the requests that a socket cannot deliver."""

import asyncio
import contextlib
import sys
from typing import Any

from scission_runtime.wasi.http_socket import HttpSocket, is_direct
from scission_runtime.wasi.imports import after_import


class _Backend:
    def __init__(self, package: str) -> None:
        self._package = package

    def connect_tcp(self, host: str, port: int, timeout: float | None = None, **_tuning: object) -> Any:
        socket = HttpSocket(host, port, timeout)
        socket.connect_error = sys.modules[self._package].ConnectError
        return sys.modules[f"{self._package}._backends.sync"].SyncStream(socket)


class _AsyncBackend:
    def __init__(self, package: str) -> None:
        self._package = package

    async def connect_tcp(self, host: str, port: int, timeout: float | None = None, **_tuning: object) -> Any:
        stream = _Backend(self._package).connect_tcp(host, port, timeout)
        stream.get_extra_info("socket").connect_seconds = 0
        return _AsyncStream(stream, sys.modules[self._package])

    sleep = staticmethod(asyncio.sleep)


class _AsyncStream:
    """Calls the blocking stream with no time to wait, and does the waiting in the event loop."""

    def __init__(self, stream: Any, package: Any) -> None:
        self._stream = stream
        self._package = package
        self._socket: HttpSocket = stream.get_extra_info("socket")

    async def read(self, max_bytes: int, timeout: float | None = None) -> Any:
        while True:
            with contextlib.suppress(self._package.ReadTimeout):
                return self._stream.read(max_bytes, 0)
            await self._wait(timeout, self._package.ReadTimeout)

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        with contextlib.suppress(self._package.WriteTimeout):
            self._stream.write(buffer, 0)
            return
        while not self._socket.flush():
            await self._wait(timeout, self._package.WriteTimeout)

    async def _wait(self, timeout: float | None, error: type[Exception]) -> None:
        try:
            await self._socket.wait_in_loop(timeout)
        except TimeoutError:
            raise error("timed out") from None

    async def aclose(self) -> None:
        self._socket.discard()

    async def start_tls(self, *values: Any, **named: Any) -> _AsyncStream:
        return _AsyncStream(self._stream.start_tls(*values, **named), self._package)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


def _choose_backend(kind: Any, backend: object) -> None:
    connect = kind._connect

    def choose_and_connect(connection: Any, request: Any) -> Any:
        origin = connection._origin
        if not is_direct(origin.host.decode(), origin.port, is_secure=origin.scheme in (b"https", b"wss")):
            connection._network_backend = backend
        return connect(connection, request)

    kind._connect = choose_and_connect


def _adapt_package(module: Any) -> None:
    _choose_backend(module.HTTPConnection, _Backend(module.__name__))
    _choose_backend(module.AsyncHTTPConnection, _AsyncBackend(module.__name__))


def adapt() -> None:
    for package in ("httpcore", "httpcore2"):
        after_import(package, _adapt_package)
