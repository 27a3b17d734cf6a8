"""Serving a WSGI application (PEP 3333)."""

import io
import sys
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import unquote

from scission_runtime.exchange import Exchange

Environ = dict[str, Any]
Application = Callable[[Environ, Callable[..., Any]], Iterable[bytes]]

_CONSTANTS = {
    "SERVER_PROTOCOL": "HTTP/1.1",
    "wsgi.version": (1, 0),
    "wsgi.multithread": False,
    "wsgi.multiprocess": True,
    "wsgi.run_once": False,
    "wsgi.input_terminated": True,
}
#: The router's headers come with every request, so their keys are worth keeping; a caller's can be endless.
_MOST_KEYS = 256
_keys = {"content-type": "CONTENT_TYPE", "content-length": "CONTENT_LENGTH"}


def _key_of(name: str) -> str:
    # With an underscore, a caller's header could pass for one that a proxy or the router set.
    key = "" if "_" in name and not name.startswith("x-fission-") else "HTTP_" + name.upper().replace("-", "_")
    if len(_keys) < _MOST_KEYS:
        _keys[name] = key
    return key


def environ_of(exchange: Exchange) -> Environ:
    environ: Environ = _CONSTANTS.copy()
    for name, raw in exchange.headers():
        if key := _keys.get(name) or _key_of(name):
            value = raw.decode("latin-1")
            environ[key] = f"{environ[key]}{'; ' if name == 'cookie' else ', '}{value}" if key in environ else value
    method, (path, query), host = exchange.method(), exchange.target(), exchange.host()
    name, _, port = host.rpartition(":")
    has_body = environ.get("CONTENT_LENGTH", "0" if method in ("GET", "HEAD") else "") != "0"
    environ["REQUEST_METHOD"] = method
    environ["SCRIPT_NAME"] = unquote(environ.get("HTTP_X_FISSION_PREFIX", ""), "latin-1")
    environ["PATH_INFO"] = unquote(path, "latin-1")
    environ["QUERY_STRING"] = query
    environ["HTTP_HOST"] = host
    environ["REMOTE_ADDR"] = environ.get("HTTP_X_FORWARDED_FOR", "").rpartition(", ")[2]
    scheme, usual_port = ("https", "443") if environ.get("HTTP_X_FORWARDED_PROTO") == "https" else ("http", "80")
    environ["SERVER_NAME"], environ["SERVER_PORT"] = (name, port) if port.isdigit() else (host, usual_port)
    environ["wsgi.url_scheme"] = scheme
    environ["wsgi.input"] = io.BufferedReader(exchange.body()) if has_body else io.BytesIO()
    environ["wsgi.errors"] = sys.stderr
    return environ


def serve(application: Application, exchange: Exchange) -> None:
    run(application, environ_of(exchange), exchange)


def run(application: Application, environ: Environ, exchange: Exchange) -> None:
    head: tuple[str, list[tuple[str, str]]] | None = None

    def start_response(status: str, headers: list[tuple[str, str]], failure: Any = None) -> Callable[[bytes], None]:
        nonlocal head
        if failure and exchange.has_started:
            raise failure[1]
        head = status, headers
        return write

    def write(chunk: bytes) -> None:
        begin()
        exchange.write(chunk)

    def begin() -> None:
        if not exchange.has_started:
            if head is None:
                raise RuntimeError("the WSGI application did not call start_response")
            exchange.start(int(head[0][:3]), [(name, _encoded(value)) for name, value in head[1]])

    chunks = application(environ, start_response)
    try:
        if _is_in_memory(chunks):
            last = b"".join(chunks)
        else:
            last = b""
            for chunk in filter(None, chunks):
                write(chunk)
        begin()
        exchange.finish(last)
    finally:
        if close := getattr(chunks, "close", None):
            close()


def _is_in_memory(chunks: Any) -> bool:
    """Whether the whole body can be had without waiting, so that its length can be checked before anything is sent."""
    if isinstance(chunks, list | tuple) or getattr(chunks, "streaming", None) is False:  # The second is Django's.
        return True
    # Werkzeug's iterator keeps the `close` method of its response.
    callbacks = getattr(chunks, "_callbacks", None)
    return type(callbacks) is list and any(
        getattr(getattr(callback, "__self__", None), "is_sequence", False) for callback in callbacks
    )


def _encoded(value: str) -> bytes:
    try:
        return value.encode("latin-1")
    except UnicodeEncodeError:
        return value.encode()
