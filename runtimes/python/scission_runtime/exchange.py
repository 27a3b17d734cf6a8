"""The request being served, and its response. Nothing of the request is read until it is asked for."""

from collections.abc import Iterable

from componentize_py_types import Err, Ok
from wit_world.imports import replies, types

from scission_runtime.wasi.bodies import Reader, Writer, to_fields

BODILESS_STATUSES = (204, 304)
#: Well within what `replies` takes.
_SMALL_BYTES = 512 * 1024
#: How much of a streamed body is held back, so that a wrong `Content-Length` can still give a 500.
CHECKED_BYTES = 64 * 1024


class CallerGoneError(BrokenPipeError):
    pass


class LengthError(ValueError):
    """A response's `Content-Length` is wrong."""


def check_head(status: int, headers: Iterable[tuple[str, bytes]]) -> tuple[list[tuple[str, bytes]], int | None]:
    """Returns the headers to send, and the length that they declare. If there is one, it is the last header."""
    if not 200 <= status <= 999:
        raise ValueError(f"{status} is not a status that a function can answer with")
    entries, declared = [], None
    for entry in headers:
        name = entry[0].lower()
        if name == "content-length":
            text = entry[1].strip()
            if not text.isdigit() or declared not in (None, int(text)):
                raise LengthError(f"the response's Content-Length, {text.decode('latin-1')!r}, is not one number")
            declared = int(text)
        elif name != "host":
            entries.append(entry)
    if declared is not None:
        entries.append(("content-length", b"%d" % declared))
    return entries, declared


def wrong_length(declared: int, written: int, is_last: bool) -> LengthError:
    size = f"{written}" if is_last else f"at least {written}"
    return LengthError(f"the response's Content-Length is {declared}, but its body has {size} bytes")


class Exchange:
    __slots__ = ("_declared", "_head", "_headers", "_held", "_outparam", "_reader", "_request", "_writer", "_written")

    def __init__(self, request: types.IncomingRequest, outparam: types.ResponseOutparam) -> None:
        self._request = request
        self._outparam: types.ResponseOutparam | None = outparam
        self._reader: Reader | None = None
        self._writer: Writer | None = None
        #: A head with a `Content-Length` waits here with the start of the body, which may show that it is wrong.
        self._head: types.OutgoingResponse | None = None
        self._declared: int | None = None
        self._written = 0
        self._headers: list[tuple[str, bytes]] | None = None

    def method(self) -> str:
        method = self._request.method()
        if isinstance(method, types.Method_Other):
            return method.value
        return type(method).__name__.removeprefix("Method_").upper()

    def target(self) -> tuple[str, str]:
        """The path, still encoded, and the query."""
        path, _, query = (self._request.path_with_query() or "/").partition("?")
        return path, query

    def host(self) -> str:
        return self._request.authority() or "localhost"

    def headers(self) -> list[tuple[str, bytes]]:
        self._headers = self._headers or self._request.headers().entries()
        return self._headers

    def request_id(self) -> str:
        return dict(self.headers()).get("x-fission-request-id", b"").decode("latin-1")

    def body(self) -> Reader:
        self._reader = self._reader or Reader(self._request.consume())
        return self._reader

    @property
    def has_started(self) -> bool:
        return self._outparam is None or self._head is not None

    def send(self, status: int, media_type: bytes, body: bytes) -> None:
        """Sends a complete response."""
        if len(body) <= _SMALL_BYTES and 200 <= status <= 999:
            replies.send(status, [("content-type", media_type)], body)
            self._outparam = None
        else:
            self.start(status, [("content-type", media_type), ("content-length", b"%d" % len(body))])
            self.finish(body)

    def start(self, status: int, headers: Iterable[tuple[str, bytes]]) -> None:
        if self.has_started:
            raise RuntimeError("the response has already begun")
        entries, declared = check_head(status, headers)
        self._head = response = types.OutgoingResponse(to_fields(entries))
        if status != 200:
            response.set_status_code(status)
        self._writer = Writer(response.body(), discards=status in BODILESS_STATUSES)
        self._declared = None if status in BODILESS_STATUSES else declared
        self._held: list[bytes] = []
        if self._declared is None:
            self._send_head()

    def _send_head(self) -> None:
        if self._head and self._outparam:
            types.ResponseOutparam.set(self._outparam, Ok(self._head))
            self._head = self._outparam = None

    def write(self, chunk: bytes, is_last: bool = False) -> None:
        self._written += len(chunk)
        declared, written = self._declared, self._written
        if declared is not None and (written > declared or (is_last and written < declared)):
            if self.method() != "HEAD":
                raise wrong_length(declared, written, is_last)
            chunk = b""
        if self._head:
            self._held.append(bytes(chunk))
            if not is_last and written <= CHECKED_BYTES:
                return
            chunk = b"".join(self._held)
            self._send_head()
        if self._writer is None or not self._writer.write(chunk):
            raise CallerGoneError("the caller has gone")

    def finish(self, chunk: bytes = b"") -> None:
        """Sends the last of the body."""
        self.write(chunk, is_last=True)
        if self._writer:
            self._writer.finish()
            self._writer = None

    def close(self, cause: str) -> None:
        """Ends the response. If it is unfinished, the caller gets a 500 or a truncated response."""
        if self._outparam:
            text = cause.encode(errors="replace").decode()
            types.ResponseOutparam.set(self._outparam, Err(types.ErrorCode_InternalError(text)))
        if self._writer:
            self._writer.abandon()
        self._head = self._outparam = self._writer = None

    def release(self) -> None:
        """Gives up the request, which threads may read after the response."""
        if self._reader:
            self._reader.close()
        del self._request
