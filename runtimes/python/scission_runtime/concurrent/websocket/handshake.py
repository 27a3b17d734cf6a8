"""Checks a client's opening handshake, as in section 4.2 of RFC 6455."""

import base64
import hashlib
import re
from collections.abc import Sequence

VERSION = b"13"
_KEY_SUFFIX = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
#: 16 bytes, in base64.
_KEY = re.compile(rb"[A-Za-z0-9+/]{22}==")
_TOKEN = re.compile(rb"[-!#$%&'*+.^_`|~0-9A-Za-z]+")

Headers = Sequence[tuple[bytes, bytes]]


class HandshakeError(ValueError):
    """The message is for the client."""


def _items(headers: Headers, wanted: bytes) -> list[bytes]:
    items = (item.strip() for name, value in headers if name == wanted for item in value.split(b","))
    return [item for item in items if item]


def accept_value(method: str, headers: Headers) -> bytes:
    """Returns the response's `Sec-WebSocket-Accept`."""
    if method != "GET":
        raise HandshakeError("the method must be GET")
    if _items(headers, b"sec-websocket-version") != [VERSION]:
        raise HandshakeError(f"Sec-WebSocket-Version must be {VERSION.decode()}")
    keys = _items(headers, b"sec-websocket-key")
    if len(keys) != 1 or not _KEY.fullmatch(keys[0]):
        raise HandshakeError("Sec-WebSocket-Key must be 16 bytes in base64")
    return base64.b64encode(hashlib.sha1(keys[0] + _KEY_SUFFIX).digest())


def subprotocols(headers: Headers) -> list[str]:
    names = _items(headers, b"sec-websocket-protocol")
    if not all(map(_TOKEN.fullmatch, names)):
        raise HandshakeError("Sec-WebSocket-Protocol must be a list of tokens")
    return [name.decode() for name in names]
