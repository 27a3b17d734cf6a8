"""Starts a session, with a password in plain text, MD5 or SCRAM (RFC 5802 and RFC 7677)."""

import hashlib
import hmac
import os
import secrets
import ssl
import stringprep
import struct
import unicodedata
import warnings
from base64 import b64decode, b64encode

from scission_runtime.libpq import results, transport, wire
from scission_runtime.libpq.conninfo import Settings
from scission_runtime.libpq.wire import Wire

_PROTOCOL = struct.pack("!HH", 3, 0)
_OK, _CLEARTEXT, _MD5, _SASL, _SASL_CONTINUE, _SASL_FINAL = 0, 3, 5, 10, 11, 12
_SESSION_VARIABLES = {"datestyle": "PGDATESTYLE", "timezone": "PGTZ", "geqo": "PGGEQO"}
_PLAIN, _BOUND = b"SCRAM-SHA-256", b"SCRAM-SHA-256-PLUS"
_RSA, _ECDSA, _SHA2 = "2a864886f70d0101", "2a8648ce3d04", "6086480165030402"
#: The hash for channel binding, by the object identifier of the certificate's signature algorithm, or for RSA-PSS by
#: that of its hash. SHA-256 stands in for MD5 and SHA-1 (RFC 5929).
_BINDING_HASHES = {
    **dict.fromkeys([f"{_RSA}04", f"{_RSA}05", f"{_RSA}0b", f"{_ECDSA}01", f"{_ECDSA}0302", f"{_SHA2}01"], "sha256"),
    **dict.fromkeys([f"{_RSA}0c", f"{_ECDSA}0303", f"{_SHA2}02"], "sha384"),
    **dict.fromkeys([f"{_RSA}0d", f"{_ECDSA}0304", f"{_SHA2}03"], "sha512"),
}
_RSA_PSS = f"{_RSA}0a"
_PROHIBITED = [getattr(stringprep, f"in_table_{name}") for name in "a1 c21_c22 c3 c4 c5 c6 c7 c8 c9".split()]  # noqa: SIM905


class _RefusedError(ConnectionError):
    """The server may accept the other choice of TLS."""


def log_in(settings: Settings) -> Wire:
    mode = settings["sslmode"]
    try:
        return _attempt(settings, wants_tls=mode not in ("disable", "allow"))
    except (_RefusedError, ssl.SSLError) as first:
        if mode not in ("allow", "prefer"):
            raise
        try:
            link = _attempt(settings, wants_tls=mode == "allow")
        except OSError as second:
            raise ConnectionError("\n".join(dict.fromkeys([str(first), str(second)]))) from None
        if isinstance(first, ssl.SSLError):
            # libpq falls back too, but its TLS has more versions and ciphers, and might have succeeded.
            warnings.warn(f"the connection to PostgreSQL is not encrypted, as TLS failed: {first}", RuntimeWarning, 1)
        return link


def _attempt(settings: Settings, wants_tls: bool) -> Wire:
    link = Wire(transport.open_socket(settings, wants_tls))
    fields = {name: os.environ.get(variable) for name, variable in _SESSION_VARIABLES.items()}
    fields |= {name: settings.get(name) for name in ("user", "options", "client_encoding")}
    fields["database"] = settings["dbname"]
    fields["application_name"] = settings.get("application_name") or settings.get("fallback_application_name")
    pairs = [wire.text(part.encode()) for name, value in fields.items() if value for part in (name, value)]
    link.put("", _PROTOCOL + b"".join(pairs) + b"\0")
    try:
        _authenticate(link, settings)
    except BaseException:
        link.socket.close()
        raise
    return link


def _request(link: Wire, *expected: int) -> tuple[int, bytes]:
    kind, content = link.receive()
    if kind == "E":
        raise _RefusedError(results.of_report(content).error_message.decode(errors="replace").strip())
    code = int.from_bytes(content[:4])
    if kind != "R" or code not in expected:
        raise ConnectionError("the server asked for a kind of authentication that a function lacks; use a password")
    return code, content[4:]


def _authenticate(link: Wire, settings: Settings) -> None:
    code, content = _request(link, _OK, _CLEARTEXT, _MD5, _SASL)
    mechanisms = content.split(b"\0") if code == _SASL else []
    has_tls = isinstance(link.socket, ssl.SSLSocket)
    can_bind = has_tls and settings["channel_binding"] != "disable"
    if _BOUND in mechanisms and not has_tls:
        # Somebody on the way has removed TLS.
        raise ConnectionError("server offered SCRAM-SHA-256-PLUS authentication over a non-SSL connection")
    if settings["channel_binding"] == "require" and _BOUND not in mechanisms:
        raise ConnectionError("channel binding required, but server did not offer it")
    if code == _OK:
        return
    if not (password := settings.get("password")):
        raise ConnectionError("fe_sendauth: no password supplied")
    if code == _CLEARTEXT:
        link.put("p", wire.text(password.encode()))
    elif code == _MD5:
        stored = hashlib.md5((password + settings["user"]).encode()).hexdigest()
        link.put("p", wire.text(b"md5" + hashlib.md5(stored.encode() + content).hexdigest().encode()))
    elif can_bind and _BOUND in mechanisms:
        _scram(link, password, _BOUND, b"p=tls-server-end-point,,", _binding(link))
    elif _PLAIN in mechanisms:
        # With "y", a server whose offer of binding was removed on the way refuses.
        _scram(link, password, _PLAIN, b"y,," if can_bind else b"n,,", b"")
    else:
        raise ConnectionError("none of the server's SASL authentication mechanisms are supported")
    _request(link, _OK)


def _scram(link: Wire, password: str, mechanism: bytes, header: bytes, binding: bytes) -> None:
    nonce = b64encode(secrets.token_bytes(18))
    first = b"n=,r=" + nonce
    link.put("p", wire.text(mechanism) + struct.pack("!I", len(header + first)) + header + first)
    challenge = _request(link, _SASL_CONTINUE)[1]
    fields = {part[:1]: part[2:] for part in challenge.split(b",")}
    if not (fields.get(b"r", b"").startswith(nonce) and fields.keys() >= {b"s", b"i"}):
        raise ConnectionError("invalid SCRAM response")
    salted = hashlib.pbkdf2_hmac("sha256", _prepared(password).encode(), b64decode(fields[b"s"]), int(fields[b"i"]))
    answer = b"c=" + b64encode(header + binding) + b",r=" + fields[b"r"]
    transcript = b",".join([first, challenge, answer])
    key = hmac.digest(salted, b"Client Key", "sha256")
    signature = hmac.digest(hashlib.sha256(key).digest(), transcript, "sha256")
    link.put("p", answer + b",p=" + b64encode(bytes(one ^ other for one, other in zip(key, signature, strict=True))))
    expected = hmac.digest(hmac.digest(salted, b"Server Key", "sha256"), transcript, "sha256")
    if not hmac.compare_digest(_request(link, _SASL_FINAL)[1], b"v=" + b64encode(expected)):
        raise ConnectionError("incorrect server signature")


def _prepared(password: str) -> str:
    """SASLprep (RFC 4013). PostgreSQL takes a password that this prohibits as it is."""
    mapped = (" " if stringprep.in_table_c12(one) else "" if stringprep.in_table_b1(one) else one for one in password)
    text = unicodedata.normalize("NFKC", "".join(mapped))
    if not text or any(is_in(one) for is_in in _PROHIBITED for one in text):
        return password
    ends_right_to_left = stringprep.in_table_d1(text[0]) and stringprep.in_table_d1(text[-1])
    if any(map(stringprep.in_table_d1, text)) and (any(map(stringprep.in_table_d2, text)) or not ends_right_to_left):
        return password
    return text


def _binding(link: Wire) -> bytes:
    assert isinstance(link.socket, ssl.SSLSocket)
    certificate = link.socket.getpeercert(binary_form=True) or b""
    # A certificate is its signed part, the algorithm and the signature. The algorithm starts with its identifier.
    after_signed_part = _split(_split(certificate)[0])[1]
    identifier, parameters = _split(_split(after_signed_part)[0])
    if identifier.hex() == _RSA_PSS and (fields := _split(parameters)[0]).startswith(b"\xa0"):
        identifier = _split(_split(_split(fields)[0])[0])[0]
    if not (name := _BINDING_HASHES.get(identifier.hex())):
        raise ConnectionError("the server's certificate has no hash for channel binding; set channel_binding=disable")
    return hashlib.new(name, certificate).digest()


def _split(der: bytes) -> tuple[bytes, bytes]:
    """Returns the first value's content, and what follows that value."""
    start = 2 + (der[1] & 0x7F if der[1] & 0x80 else 0)
    end = start + (int.from_bytes(der[2:start]) if start > 2 else der[1])
    return der[start:end], der[end:]
