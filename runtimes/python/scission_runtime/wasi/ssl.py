"""A stub of `ssl`. The host does TLS, for HTTP only, and always checks certificates against its own roots.

A context that asks for anything stricter fails when it is used.
"""

import enum
import os
import re
import socket
from functools import lru_cache
from typing import Any

ONLY_FOR_HTTP = "in Scission's python environment, TLS is only for HTTP from blocking clients; connect without it"
ALWAYS_CHECKED = "Scission always checks certificates, against the server's root certificates"
#: A file with this many certificates is a copy of the public roots, as certifi, botocore and stripe each have.
_PUBLIC_ROOTS = 20
#: In OpenSSL's notation, lists of ciphers that allow the host's, and the exclusions that would forbid one of them.
_BROAD_CIPHERS = {"ALL", "DEFAULT", "HIGH", "ECDHE+AESGCM", "ECDH+AESGCM", "EECDH+AESGCM"}
_HOST_CIPHERS = {"AES", "AES128", "AES256", "AESGCM", "CHACHA20", "ECDH", "ECDHE", "ECDSA", "SHA256", "SHA384", "aRSA"}

#: urllib3 refuses to load unless this names OpenSSL.
OPENSSL_VERSION = "OpenSSL 3.0.0 (absent: the host speaks TLS)"
OPENSSL_VERSION_INFO = (3, 0, 0, 0, 0)
OPENSSL_VERSION_NUMBER = 0x30000000
HAS_SNI = HAS_ALPN = HAS_TLSv1_2 = HAS_TLSv1_3 = HAS_NEVER_CHECK_COMMON_NAME = True
HAS_NPN = HAS_SSLv2 = HAS_SSLv3 = HAS_TLSv1 = HAS_TLSv1_1 = False


class VerifyMode(enum.IntEnum):
    CERT_NONE = 0
    CERT_OPTIONAL = 1
    CERT_REQUIRED = 2


class VerifyFlags(enum.IntFlag):
    VERIFY_DEFAULT = 0
    VERIFY_CRL_CHECK_LEAF = 4
    VERIFY_CRL_CHECK_CHAIN = 12
    VERIFY_X509_STRICT = 32
    VERIFY_X509_TRUSTED_FIRST = 0x8000
    VERIFY_X509_PARTIAL_CHAIN = 0x80000


class Options(enum.IntFlag):
    OP_ALL = OP_NO_SSLv2 = 0
    OP_NO_TICKET = 0x4000
    OP_NO_COMPRESSION = 0x20000
    OP_NO_SSLv3 = 0x2000000
    OP_NO_TLSv1 = 0x4000000
    OP_NO_TLSv1_2 = 0x8000000
    OP_NO_TLSv1_1 = 0x10000000
    OP_NO_TLSv1_3 = 0x20000000


class _SSLMethod(enum.IntEnum):
    PROTOCOL_TLS = PROTOCOL_SSLv23 = 2
    PROTOCOL_TLSv1_2 = 5
    PROTOCOL_TLS_CLIENT = 16
    PROTOCOL_TLS_SERVER = 17


class TLSVersion(enum.IntEnum):
    MINIMUM_SUPPORTED = -2
    MAXIMUM_SUPPORTED = -1
    SSLv3 = 0x300
    TLSv1 = 0x301
    TLSv1_1 = 0x302
    TLSv1_2 = 0x303
    TLSv1_3 = 0x304


class Purpose(enum.Enum):
    SERVER_AUTH = enum.auto()
    CLIENT_AUTH = enum.auto()


for _kind in (VerifyMode, VerifyFlags, Options, _SSLMethod):
    globals().update(_kind.__members__)


class SSLError(OSError):
    def __str__(self) -> str:
        return str(self.args[-1]) if self.args else ""


class SSLCertVerificationError(SSLError, ValueError):
    pass


CertificateError = SSLCertVerificationError
for _name in ("SSLEOFError", "SSLSyscallError", "SSLWantReadError", "SSLWantWriteError", "SSLZeroReturnError"):
    globals()[_name] = type(_name, (SSLError,), {})


class _Unavailable:
    def __init__(self, *_values: Any, **_named: Any) -> None:
        raise SSLError(ONLY_FOR_HTTP)


for _name in ("MemoryBIO", "SSLObject", "SSLSession", "SSLSocket"):
    globals()[_name] = type(_name, (_Unavailable,), {})


@lru_cache(maxsize=8)
def _count_certificates(file: str) -> int:
    with open(file, "rb") as stream:
        return stream.read().count(b"BEGIN CERTIFICATE")


class SSLContext:
    _has_public_roots = _has_own_roots = _has_own_ciphers = False
    check_hostname = True
    hostname_checks_common_name = post_handshake_auth = False
    keylog_filename = None
    minimum_version = TLSVersion.TLSv1_2
    maximum_version = TLSVersion.MAXIMUM_SUPPORTED
    options = Options.OP_ALL
    verify_flags = VerifyFlags.VERIFY_DEFAULT
    verify_mode = VerifyMode.CERT_REQUIRED

    def __init__(self, protocol: int = _SSLMethod.PROTOCOL_TLS_CLIENT) -> None:
        self.protocol = protocol

    def set_alpn_protocols(self, protocols: object) -> None:
        """Clients that offer HTTP/2 fall back to HTTP/1.1, since no protocol is reported as selected."""

    def load_default_certs(self, purpose: Purpose = Purpose.SERVER_AUTH) -> None:
        self._has_public_roots = True

    set_default_verify_paths = load_default_certs

    def load_verify_locations(self, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        if cafile is None and capath is None and cadata is None:
            raise TypeError("cafile, capath and cadata cannot be all omitted")
        count = _count_certificates(os.fspath(cafile)) if cafile else 0
        count += cadata.count("BEGIN CERTIFICATE") if isinstance(cadata, str) else 0
        if count >= _PUBLIC_ROOTS or (capath and os.fspath(capath).rstrip("/") == "/etc/ssl/certs"):
            self._has_public_roots = True
        else:
            self._has_own_roots = True

    def set_ciphers(self, ciphers: str) -> None:
        names = set(re.split(r"[:, ]|(?=@)", ciphers))
        excluded = {name[1:] for name in names if name.startswith(("!", "-"))}
        is_broad = names & _BROAD_CIPHERS or all(name[:1] in "@" for name in names)
        self._has_own_ciphers = not is_broad or bool(excluded & _HOST_CIPHERS)

    def _check(self) -> None:
        if self._has_own_roots and not self._has_public_roots and self.verify_mode != VerifyMode.CERT_NONE:
            raise SSLError(
                "a function cannot choose its root certificates; leave the setting out, to use the server's. "
                "If those lack yours, the operator can add them to SSL_CERT_FILE"
            )
        if self._has_own_ciphers:
            raise SSLError("a function cannot choose its TLS ciphers; leave the setting out")
        # Asking for at most TLS 1.2 is accepted, as 1.3 is no weaker.
        if (
            self.minimum_version in (TLSVersion.TLSv1_3, TLSVersion.MAXIMUM_SUPPORTED)
            or self.maximum_version not in (TLSVersion.TLSv1_2, TLSVersion.TLSv1_3, TLSVersion.MAXIMUM_SUPPORTED)
            or self.options & Options.OP_NO_TLSv1_2
        ):
            raise SSLError("a function cannot rule out TLS 1.2; leave the setting out")
        if self.verify_flags & VerifyFlags.VERIFY_CRL_CHECK_LEAF:
            raise SSLError("a function cannot check revocation lists; leave the flag out")

    def load_cert_chain(self, *_values: Any, **_named: Any) -> None:
        raise SSLError("Scission's python environment cannot present a client certificate")

    def wrap_bio(self, *_values: Any, **_named: Any) -> None:
        raise SSLError(ONLY_FOR_HTTP)

    def wrap_socket(self, sock: Any, *_values: Any, server_hostname: str | None = None, **_named: Any) -> Any:
        from scission_runtime.wasi.http_socket import HttpSocket

        self._check()
        if isinstance(sock, socket.socket):
            with sock:
                try:
                    address, port = sock.getpeername()[:2]
                except OSError:
                    raise SSLError(ONLY_FOR_HTTP) from None
                sock = HttpSocket(server_hostname or address, port, sock.gettimeout())
        elif server_hostname and bare_host(server_hostname) != bare_host(sock.getpeername()[0]):
            raise SSLError(f"a function cannot give TLS another name than the URL's; put {server_hostname} in the URL")
        sock.is_secure = True
        return sock


def bare_host(host: str) -> str:
    return host.strip("[]").partition("%")[0].rstrip(".").lower()


def create_default_context(
    purpose: Purpose = Purpose.SERVER_AUTH, *, cafile: Any = None, capath: Any = None, cadata: Any = None
) -> SSLContext:
    context = SSLContext()
    if cafile or capath or cadata:
        context.load_verify_locations(cafile, capath, cadata)
    else:
        context.load_default_certs()
    return context


def _create_unverified_context(*_values: Any, certfile: Any = None, **_named: Any) -> SSLContext:
    context = SSLContext()
    context.check_hostname, context.verify_mode = False, VerifyMode.CERT_NONE
    if certfile:
        context.load_cert_chain(certfile)
    return context


_create_default_https_context, _create_stdlib_context = create_default_context, _create_unverified_context
