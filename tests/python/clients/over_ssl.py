"""The `ssl` module itself."""

import contextlib
import os
import select
import socket
import ssl
from unittest import mock

REQUEST = b"GET /bytes/100000 HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"


def outcome(work):
    try:
        return work()
    except (OSError, ValueError, TypeError) as error:
        fields = ("verify_code", "verify_message", "reason") if hasattr(error, "verify_code") else ()
        return [type(error).__name__, *(getattr(error, name) for name in fields)]


def changed(context, **settings):
    for name, value in settings.items():
        setattr(context, name, value)
    return context


def connect(s, context, port="https", **options):
    plain = socket.create_connection((s.host, s.ports[port]), 60, source_address=("", 0))
    return context.wrap_socket(plain, **{"server_hostname": s.host, **options})


def agreed(s, context, **options):
    with connect(s, context, **options) as secure:
        return [secure.version(), secure.selected_alpn_protocol(), secure.getpeercert()]


def body_length(receive):
    return len(b"".join(iter(receive, b"")).partition(b"\r\n\r\n")[2])


def without_blocking(s):
    def retried(work, *values):
        while True:
            try:
                return work(*values)
            except ssl.SSLWantReadError:
                select.select([secure], [], [], 60)
            except ssl.SSLWantWriteError:
                select.select([], [secure], [], 60)

    with connect(s, s.context(), do_handshake_on_connect=False) as secure:
        secure.setblocking(False)
        early = [secure.version(), outcome(secure.getpeercert)]
        retried(secure.do_handshake)
        idle = outcome(lambda: secure.recv(1))
        retried(secure.send, b"POST /bytes/0 HTTP/1.1\r\nHost: a\r\nContent-Length: 8000000\r\n\r\n" + bytes(8_000_000))
        retried(secure.send, REQUEST)
        return [early, idle, body_length(lambda: retried(secure.recv, 1000)) > 100_000]


def wrapped_before_connecting(s):
    with s.context().wrap_socket(socket.socket(), server_hostname=s.host) as secure:
        secure.connect((s.host, s.ports["https"]))
        secure.settimeout(0.05)
        silence = outcome(lambda: secure.recv(1))
        secure.settimeout(None)
        secure.sendall(REQUEST)
        return [silence, secure.recv(4).decode(), secure.pending() > 0, body_length(lambda: secure.recv(5000))]


def in_memory(s):
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    secure = s.context().wrap_bio(incoming, outgoing, server_hostname=s.host)

    def pumped(work):
        while True:
            with contextlib.suppress(ssl.SSLWantReadError):
                return work()
            plain.sendall(outgoing.read())
            incoming.write(plain.recv(7))

    with socket.create_connection((s.host, s.ports["https"]), 60) as plain:
        pumped(secure.do_handshake)
        secure.write(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        start = pumped(lambda: secure.read(12)).decode()
        secure.read(secure.pending())
        incoming.write_eof()
        return [start, outcome(secure.read)]


def unwrapped(s):
    with connect(s, s.context()) as secure:
        return [secure.unwrap() is secure, secure.version()]


def copied(s):
    with socket.create_connection((s.host, s.ports["https"]), 60) as original:
        original.dup()
        copy = original.dup()
    with s.context().wrap_socket(copy, server_hostname=s.host) as secure:
        return secure.version()


def peer_after_reset(s):
    with socket.create_connection((s.host, s.ports["https"]), 60) as plain:
        with contextlib.suppress(OSError):
            while True:
                plain.sendall(b"not TLS\r\n")
        try:
            return plain.getpeername()
        except OSError:
            return None


def after_failing():
    """Each call may raise, but none may crash the function."""
    with socket.socket() as plain:
        code = plain.connect_ex(("127.0.0.1", 0))
        outcome(plain.getsockname)
        outcome(lambda: plain.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1))
        return code != 0


def with_variable(s):
    with mock.patch.dict(os.environ, SSL_CERT_FILE=s.ca_file):
        return [agreed(s, ssl.create_default_context())[0], ssl.get_default_verify_paths().cafile == s.ca_file]


def with_ssl(s):
    with connect(s, s.context()) as secure:
        chain = [ssl.DER_cert_to_PEM_cert(der) for der in secure.get_verified_chain()]
        leaf = secure.getpeercert(binary_form=True)
    offering = s.context()
    offering.set_alpn_protocols(["unknown", "h2"])
    older = changed(s.context(), maximum_version=ssl.TLSVersion.TLSv1_2)
    older.set_ciphers("ECDHE+AESGCM:!aNULL")
    s.write("0123abcd.pem", s.ca)
    attempts = {
        "chain": lambda: [chain, leaf.hex()],
        "ALPN": lambda: agreed(s, offering),
        "TLS 1.2": lambda: agreed(s, older),
        "no version": lambda: agreed(s, changed(s.context(), options=ssl.OP_NO_TLSv1_2 | ssl.OP_NO_TLSv1_3)),
        "PEM data": lambda: agreed(s, ssl.create_default_context(cadata=s.ca)),
        "DER data": lambda: agreed(s, ssl.create_default_context(cadata=ssl.PEM_cert_to_DER_cert(s.ca))),
        "variable": lambda: with_variable(s),
        "unhashed directory": lambda: agreed(s, ssl.create_default_context(capath=s.directory)),
        "no roots": lambda: agreed(s, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)),
        "other name": lambda: agreed(s, s.context(), server_hostname="other.test"),
        "an address": lambda: agreed(s, s.context(), server_hostname="127.0.0.1"),
        "no name": lambda: agreed(s, changed(s.context(), check_hostname=False), server_hostname=None),
        "unverified": lambda: agreed(s, ssl._create_unverified_context()),
        "not TLS": lambda: agreed(s, s.context(), port="smtp"),
        "authorities": lambda: [s.context().get_ca_certs(), s.context().cert_store_stats()],
        "contradiction": lambda: changed(s.context(), verify_mode=ssl.CERT_NONE),
        "missing file": lambda: s.context().load_verify_locations(f"{s.ca_file}.missing"),
        "not a certificate": lambda: s.context().load_verify_locations(s.key_file),
        "another's key": lambda: s.context().load_cert_chain(s.ca_file, s.key_file),
        "no key": lambda: s.context().load_cert_chain(s.cert_file),
        "key in the same file": lambda: s.context().load_cert_chain(s.write("both", s.key + s.cert)),
        "non-blocking": lambda: without_blocking(s),
        "wrapped first": lambda: wrapped_before_connecting(s),
        "in memory": lambda: in_memory(s),
        "copied": lambda: copied(s),
        "unwrap": lambda: unwrapped(s),
        "reset": lambda: peer_after_reset(s),
        "never connected": after_failing,
    }
    return {name: outcome(work) for name, work in attempts.items()}


CASES = {"ssl": with_ssl}
