"""Opens the socket to a PostgreSQL server, with TLS as `sslmode` asks."""

import os
import socket
import ssl
import struct

from scission_runtime.libpq.conninfo import Settings

_SSL_REQUEST = struct.pack("!IHH", 8, 1234, 5679)
#: The same as psycopg's own default.
_DEFAULT_TIMEOUT_SECONDS = 130


def open_socket(settings: Settings, wants_tls: bool) -> socket.socket:
    seconds = float(settings.get("connect_timeout", 0))
    address = settings.get("hostaddr") or settings["host"], int(settings["port"])
    connection = socket.create_connection(address, max(seconds, 2) if seconds > 0 else _DEFAULT_TIMEOUT_SECONDS)
    try:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if wants_tls and (settings["sslnegotiation"] == "direct" or _agrees_to_tls(connection)):
            return _context(settings).wrap_socket(connection, server_hostname=settings.get("host") or address[0])
        if settings["sslmode"] not in ("disable", "allow", "prefer"):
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


def _context(settings: Settings) -> ssl.SSLContext:
    context, mode = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), settings["sslmode"]
    context.check_hostname = mode == "verify-full"
    roots = settings.get("sslrootcert", os.path.expanduser("~/.postgresql/root.crt"))
    if roots == "system":
        if mode != "verify-full":
            raise ValueError(f'weak sslmode "{mode}" may not be used with sslrootcert=system (use "verify-full")')
        context.load_default_certs()
    elif os.path.exists(roots) or mode.startswith("verify"):
        try:
            context.load_verify_locations(roots)
        except FileNotFoundError:
            fix = "upload it and set sslrootcert, or use the server's roots with sslrootcert=system"
            raise ValueError(f'root certificate file "{roots}" does not exist; {fix}') from None
    else:
        context.verify_mode = ssl.CERT_NONE
    if "sslcert" in settings:
        context.load_cert_chain(settings["sslcert"], settings.get("sslkey"), settings.get("sslpassword", ""))
    if settings["ssl_min_protocol_version"] == "TLSv1.3":
        context.minimum_version = ssl.TLSVersion.TLSv1_3
    if settings.get("ssl_max_protocol_version") == "TLSv1.2":
        context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_alpn_protocols(["postgresql"])
    return context
