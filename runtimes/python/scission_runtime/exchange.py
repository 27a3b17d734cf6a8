"""The request being served, and its response. Nothing of the request is read until it is asked for."""

from collections.abc import Iterable

from componentize_py_types import Err, Ok
from wit_world.imports import replies, types

from scission_runtime.wasi.bodies import Reader, Writer, to_fields

_BODILESS_STATUSES = (204, 304)
#: Well within what `replies` takes.
_SMALL_BYTES = 512 * 1024


class CallerGoneError(BrokenPipeError):
    pass


class Exchange:
    __slots__ = ("_outparam", "_reader", "_request", "_writer")

    def __init__(self, request: types.IncomingRequest, outparam: types.ResponseOutparam) -> None:
        self._request = request
        self._outparam: types.ResponseOutparam | None = outparam
        self._reader: Reader | None = None
        self._writer: Writer | None = None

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
        return self._request.headers().entries()

    def body(self) -> Reader:
        self._reader = self._reader or Reader(self._request.consume())
        return self._reader

    @property
    def has_started(self) -> bool:
        return self._outparam is None

    def send(self, status: int, media_type: bytes, body: bytes) -> None:
        """Sends a complete response."""
        if len(body) <= _SMALL_BYTES and 200 <= status <= 999:
            replies.send(status, [("content-type", media_type)], body)
            self._outparam = None
        else:
            self.start(status, [("content-type", media_type), ("content-length", b"%d" % len(body))])
            self.write(body)
            self.finish()

    def start(self, status: int, headers: Iterable[tuple[str, bytes]]) -> None:
        if self._outparam is None:
            raise RuntimeError("the response has already begun")
        if not 200 <= status <= 999:
            raise ValueError(f"{status} is not a status that a function can answer with")
        response = types.OutgoingResponse(to_fields(headers))
        if status != 200:
            response.set_status_code(status)
        self._writer = Writer(response.body(), discards=status in _BODILESS_STATUSES)
        types.ResponseOutparam.set(self._outparam, Ok(response))
        self._outparam = None

    def write(self, chunk: bytes) -> None:
        if self._writer is None or not self._writer.write(chunk):
            raise CallerGoneError("the caller has gone")

    def finish(self) -> None:
        if self._writer:
            self._writer.finish()
            self._writer = None

    def close(self, cause: str) -> None:
        """Ends the request. If the response is unfinished, the caller gets a 500 or a truncated response."""
        if self._outparam:
            text = cause.encode(errors="replace").decode()
            types.ResponseOutparam.set(self._outparam, Err(types.ErrorCode_InternalError(text)))
        if self._writer:
            self._writer.abandon()
        if self._reader:
            self._reader.close()
        self._outparam = self._writer = None
        del self._request
