"""Opens the socket to a PostgreSQL server, with TLS as `sslmode` asks."""

import os
import socket
import ssl
import struct

from scission_runtime.libpq.conninfo import WEAK_MODES, Settings

_SSL_REQUEST = struct.pack("!IHH", 8, 1234, 5679)
_ALPN = "postgresql"
#: The same as psycopg's own default.
_DEFAULT_TIMEOUT_SECONDS = 130


def open_socket(settings: Settings, wants_tls: bool) -> socket.socket:
    seconds = float(settings.get("connect_timeout", 0))
    address = settings.get("hostaddr") or settings["host"], int(settings["port"])
    connection = socket.create_connection(address, max(seconds, 2) if seconds > 0 else _DEFAULT_TIMEOUT_SECONDS)
    try:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        is_direct = settings["sslnegotiation"] == "direct"
        if wants_tls and (is_direct or _agrees_to_tls(connection)):
            connection = _context(settings).wrap_socket(connection, server_hostname=settings.get("host") or address[0])
            if is_direct and connection.selected_alpn_protocol() != _ALPN:
                raise ConnectionError("direct SSL connection was established without ALPN protocol negotiation")
        elif settings["sslmode"] not in WEAK_MODES:
            raise ConnectionError("server does not support SSL, but SSL was required")
    except BaseException:
        connection.close()
        raise
    return connection


def _agrees_to_tls(connection: socket.socket) -> bool:
    connection.sendall(_SSL_REQUEST)
    # Anything after this byte must go to TLS, or an attacker's plain text could pass for the server's.
    answer = connection.recv(1)
    if answer not in (b"S", b"N"):
        raise ConnectionError("received invalid response to SSL negotiation")
    return answer == b"S"


def _default_file(name: str) -> str:
    return os.path.expanduser(f"~/.postgresql/{name}")


def _load_roots(context: ssl.SSLContext, settings: Settings) -> bool:
    """Returns false if the server's certificate is not to be checked."""
    mode, roots = settings["sslmode"], settings.get("sslrootcert", _default_file("root.crt"))
    if roots == "system":
        context.load_default_certs()
        return True
    try:
        context.load_verify_locations(roots)
    except FileNotFoundError:
        # With `require`, libpq checks against a file that is there, so one left out of the upload must not pass.
        if mode.startswith("verify") or (mode == "require" and "sslrootcert" in settings):
            fix = "upload it and set sslrootcert, or use the server's roots with sslrootcert=system"
            raise ValueError(f'root certificate file "{roots}" does not exist; {fix}') from None
        return False
    return True


def _context(settings: Settings) -> ssl.SSLContext:
    context, mode = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), settings["sslmode"]
    context.check_hostname = mode == "verify-full"
    if not _load_roots(context, settings):
        context.verify_mode = ssl.CERT_NONE
    elif os.path.exists(revoked := _default_file("root.crl")):
        raise ValueError(f'a function cannot check the revocation list "{revoked}"; remove it')
    certificate = settings.get("sslcert", _default_file("postgresql.crt"))
    if "sslcert" in settings or os.path.exists(certificate):
        key = settings.get("sslkey", _default_file("postgresql.key"))
        context.load_cert_chain(certificate, key, settings.get("sslpassword", ""))
    if settings["ssl_min_protocol_version"] == "TLSv1.3":
        context.minimum_version = ssl.TLSVersion.TLSv1_3
    if settings.get("ssl_max_protocol_version") == "TLSv1.2":
        context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_alpn_protocols([_ALPN])
    return context
