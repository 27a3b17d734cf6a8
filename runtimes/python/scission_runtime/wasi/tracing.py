"""Passes the caller's trace context on in requests that go over a socket. The host does so for those that it sends."""

import http.client
from collections.abc import Callable, Iterable
from typing import Any

from scission_runtime.wasi.imports import after_import

type Headers = list[tuple[str, bytes]]

_PARENT, _STATE = "traceparent", "tracestate"
_end_headers = http.client.HTTPConnection.endheaders
#: Returns the headers of the request being served.
incoming: Callable[[], Headers] = list


def _missing_from(names: Iterable[bytes]) -> list[tuple[bytes, bytes]]:
    inherited = dict(incoming())
    # A function that does its own tracing has already named its own span.
    if _PARENT not in inherited or _PARENT.encode() in map(bytes.lower, names):
        return []
    return [(name.encode(), inherited[name]) for name in (_PARENT, _STATE) if name in inherited]


def _add_and_end_headers(connection: Any, *values: Any, **named: Any) -> None:
    if lines := connection._buffer:
        lines += [b": ".join(header) for header in _missing_from(line.partition(b":")[0] for line in lines)]
    _end_headers(connection, *values, **named)


def _adapt_httpcore(module: Any) -> None:
    initialize = module.Request.__init__

    def initialize_and_add(request: Any, *values: Any, **named: Any) -> None:
        initialize(request, *values, **named)
        request.headers = request.headers + _missing_from(name for name, _ in request.headers)

    module.Request.__init__ = initialize_and_add


def _adapt_aiohttp(module: Any) -> None:
    initialize = module.ClientRequest.__init__

    def initialize_and_add(request: Any, *values: Any, **named: Any) -> None:
        initialize(request, *values, **named)
        missing = _missing_from(name.encode() for name in request.headers)
        request.headers.update((name.decode(), value.decode("latin-1")) for name, value in missing)

    module.ClientRequest.__init__ = initialize_and_add


def adapt() -> None:
    http.client.HTTPConnection.endheaders = _add_and_end_headers  # type: ignore[assignment, method-assign]
    after_import("httpcore._models", _adapt_httpcore)
    after_import("httpcore2._models", _adapt_httpcore)
    after_import("aiohttp.client_reqrep", _adapt_aiohttp)
