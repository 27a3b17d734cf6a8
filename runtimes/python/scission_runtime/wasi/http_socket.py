"""A socket that takes HTTP/1.1, has `wasi:http` send it, and gives back the response as HTTP/1.1.

So every client's own logic runs unchanged, and the host speaks TLS. It carries one request.
"""

import contextlib
import errno
import io
import socket
from collections.abc import Buffer, Callable, Iterator
from http import HTTPStatus
from typing import Any

from componentize_py_types import Err, Ok
from wit_world.imports import http_client, poll, types

from scission_runtime.wasi import sockets
from scission_runtime.wasi.bodies import Reader, Writer, to_fields
from scission_runtime.wasi.http_trust import Trust
from scission_runtime.wasi.pollables import wait, wait_in_loop
from scission_runtime.wasi.tls import errors

_READ_BYTES = 256 * 1024
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_ONLY_HTTP = "this connection carries only HTTP/1.1; open a socket for another protocol"
#: Dropping a stream before its pollable would trap, and the collector keeps no order when it frees an abandoned task.
_waiting: dict[HttpSocket, poll.Pollable] = {}


def _authority_of(host: str, port: int, is_secure: bool) -> str:
    authority = f"[{host.strip('[]')}]" if ":" in host else host.encode("idna").decode()
    return authority if port == (443 if is_secure else 80) else f"{authority}:{port}"


def is_direct(host: str, port: int, is_secure: bool) -> bool:
    """Whether a real socket reaches this server. It does not reach another function, or use the operator's proxy."""
    return http_client.is_direct(f"{'https' if is_secure else 'http'}://{_authority_of(host, port, is_secure)}/")


class HttpSocket:
    #: Clients expect to hear of a failed connection as they send, but set their timeout for reading only later.
    connect_seconds = 0.1
    #: What to raise for a failed connection, if the client would take an `OSError` for a failure to write or read.
    connect_error: type[Exception] | None = None
    buffered: Callable[[io.RawIOBase, int], io.BufferedIOBase] = io.BufferedReader

    def __init__(self, host: str, port: int, timeout: object) -> None:
        self.trust = Trust()
        self._address = host.strip("[]"), port
        self._timeout = timeout if isinstance(timeout, int | float) else socket.getdefaulttimeout()
        self._unsent = bytearray()
        self._method = ""
        self._future: types.FutureIncomingResponse | None = None
        self._writer: Writer | None = None
        #: Of the body, or of its present chunk.
        self._remaining = 0
        self._is_chunked = False
        self._has_sent = False
        self._reader: Reader | None = None
        self._unread = b""

    def sendall(self, data: Buffer) -> None:
        if self._has_sent:
            return
        self._unsent += data
        if self._future is None and not self._start():
            return
        while not self.flush():
            with self._subscription() as pollable:
                wait(pollable, self._timeout)
        if self._has_sent:
            with contextlib.suppress(TimeoutError):
                self._await_response(min(self.connect_seconds, self._timeout or self.connect_seconds))

    async def wait_in_loop(self, timeout: float | None) -> None:
        """Waits until the call that has just timed out can make progress."""
        with self._subscription() as pollable:
            await wait_in_loop(pollable, timeout)

    @contextlib.contextmanager
    def _subscription(self) -> Iterator[poll.Pollable]:
        source = self._writer or self._future or self._reader
        assert source is not None
        _waiting[self] = source.subscribe()
        try:
            yield _waiting[self]
        finally:
            _waiting.pop(self, None)

    def _start(self) -> bool:
        head, has_ended, rest = bytes(self._unsent).partition(b"\r\n\r\n")
        line, *lines = head.split(b"\r\n")
        if not self._unsent[:1].isupper() or (lines and not line.endswith((b" HTTP/1.1", b" HTTP/1.0"))):
            raise OSError(errno.EPROTO, _ONLY_HTTP)
        if not has_ended:
            return False
        self._unsent[:] = rest
        self._method, target, _ = line.decode("latin-1").split(" ")
        pairs = (header.partition(b":") for header in lines)
        headers = [(name.decode("latin-1").lower(), value.strip()) for name, _, value in pairs]
        self._remaining = int(dict(headers).get("content-length", 0))
        self._is_chunked = b"chunked" in dict(headers).get("transfer-encoding", b"").lower()

        is_secure = self.trust.settings is not None
        authority = _authority_of(*self._address, is_secure)
        # The host makes the usual `host` header from the authority.
        headers = [header for header in headers if header[0] != "expect" and header != ("host", authority.encode())]
        request = types.OutgoingRequest(to_fields(headers))
        try:
            request.set_method(types.Method_Other(self._method))
            request.set_scheme(types.Scheme_Https() if is_secure else types.Scheme_Http())
            request.set_authority(authority)
            request.set_path_with_query(target)
            self._writer = Writer(request.body()) if self._remaining or self._is_chunked else None
            self._future = self.trust.send(request, self._address[0])
        except Err:
            raise OSError(errno.EINVAL, f"cannot send {self._method} {target}; proxies are not supported") from None
        return True

    def flush(self) -> bool:
        """Sends what the host has room for. Returns false if that leaves some unsent."""
        while self._writer:
            if self._remaining == 0:
                if not self._is_chunked:
                    break
                # The last chunk's own line ending comes first.
                end = self._unsent.find(b"\r\n", 1)
                if end < 0:
                    return True
                self._remaining = int(self._unsent[:end].partition(b";")[0], 16)
                self._is_chunked = self._remaining > 0
                del self._unsent[: end + 2]
                continue
            if not self._unsent:
                return True
            if (room := self._writer.room()) is None:
                break
            if not (piece := bytes(self._unsent[: min(self._remaining, room)])):
                return False
            del self._unsent[: len(piece)]
            self._remaining -= len(piece)
            if not self._writer.write(piece):
                break
        if self._writer:
            self._writer.finish()
            self._writer = None
        self._has_sent = True
        return True

    def _await_response(self, timeout: float | None) -> None:
        assert self._future is not None
        wait(self._future.subscribe(), timeout)
        outcome = self._future.get()
        assert isinstance(outcome, Ok)
        self._future = None
        if isinstance(outcome.value, Err):
            failure = self._failure(outcome.value.value)
            if self.connect_error and not isinstance(failure, ConnectionAbortedError):
                raise self.connect_error(failure) from failure
            raise failure
        response = outcome.value.value
        self._unread, self._is_chunked = _head_of(response, self._method)
        self._reader = Reader(response.consume())

    def _next_piece(self) -> bytes:
        if self._reader is None or self._reader.closed:
            return b""
        if not (chunk := self._reader.read(_READ_BYTES, self._timeout)):
            self._reader.close()
        return b"%x\r\n%s\r\n" % (len(chunk), chunk) if self._is_chunked else chunk

    def _failure(self, code: types.ErrorCode) -> OSError:
        match code:
            case types.ErrorCode_HttpRequestDenied() | types.ErrorCode_DestinationIpProhibited():
                return sockets.refusal(*self._address)
            case types.ErrorCode_DnsError() | types.ErrorCode_DnsTimeout():
                return socket.gaierror(socket.EAI_NONAME, "Name or service not known")
            case types.ErrorCode_ConnectionRefused():
                return ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused")
            case types.ErrorCode_ConnectionTimeout():
                return ConnectionError(errno.ETIMEDOUT, "Connection timed out")
            case (
                types.ErrorCode_TlsProtocolError()
                | types.ErrorCode_TlsCertificateError()
                | types.ErrorCode_TlsAlertReceived()
            ):
                known = self.trust.failure(self._address[0])
                return known or errors.failure("PROTOCOL_ERROR", "the function's log says why")
            case types.ErrorCode_InternalError(str(message)):
                return ConnectionError(message)
            case _:
                return ConnectionAbortedError(errno.ECONNABORTED, "the connection ended with no valid response")

    def send(self, data: Buffer) -> int:
        self.sendall(data)
        return memoryview(data).nbytes

    def recv(self, size: int) -> bytes:
        if not self._has_sent:
            raise OSError(errno.EPROTO, _ONLY_HTTP)
        if self._future:
            self._await_response(self._timeout)
        self._unread = self._unread or self._next_piece()
        piece, self._unread = self._unread[:size], self._unread[size:]
        return piece

    def makefile(self, *_values: Any, **_named: Any) -> io.BufferedIOBase:
        return HttpSocket.buffered(_File(self), _READ_BYTES)

    def settimeout(self, seconds: float | None) -> None:
        self._timeout = seconds

    def gettimeout(self) -> float | None:
        return self._timeout

    def getpeername(self) -> tuple[str, int]:
        return self._address

    def close(self) -> None:
        """As with a real socket, a file from `makefile` can still be read after this."""
        if self._writer and self not in _waiting:
            self._writer.abandon()
            self._writer = None

    __del__ = close

    def discard(self) -> None:
        """Also ends the response, for a client that reads only by `recv` and waits only in an event loop."""
        self.close()
        if self not in _waiting:
            self._future = None
            if self._reader:
                self._reader.close()

    def getpeercert(self, binary_form: bool = False) -> object:
        return self.trust.certificate(binary_form)

    def _ignore(self, *_values: Any, **_named: Any) -> None:
        pass

    setsockopt = shutdown = do_handshake = selected_alpn_protocol = _ignore


def _head_of(response: types.IncomingResponse, method: str) -> tuple[bytes, bool]:
    """Returns the response's head, and whether to chunk the body so that the client can detect truncation."""
    status, headers = response.status(), response.headers().entries()
    is_chunked = method != "HEAD" and status not in (204, 304) and "content-length" not in dict(headers)
    headers += [("connection", b"close"), *([("transfer-encoding", b"chunked")] if is_chunked else [])]
    lines = b"".join(b"%s: %s\r\n" % (name.title().encode(), value) for name, value in headers)
    return b"HTTP/1.1 %d %s\r\n%s\r\n" % (status, _PHRASES.get(status, "").encode(), lines), is_chunked


class _File(io.RawIOBase):
    def __init__(self, source: HttpSocket) -> None:
        self._source: HttpSocket | None = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer).cast("B")
        chunk = self._source.recv(len(view)) if self._source else b""
        view[: len(chunk)] = chunk
        return len(chunk)

    def close(self) -> None:
        self._source = None
        super().close()
