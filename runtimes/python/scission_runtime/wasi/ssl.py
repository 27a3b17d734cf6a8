"""A stub of `ssl`. The host does TLS, for HTTP only, and always checks certificates against its own roots."""

import enum
import socket
from typing import Any

ONLY_FOR_HTTP = "in Scission's python environment, TLS is only for HTTP from blocking clients; connect without it"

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


class SSLContext:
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

    def _ignore(self, *_values: Any, **_named: Any) -> None:
        pass

    load_default_certs = load_verify_locations = set_alpn_protocols = set_ciphers = set_default_verify_paths = _ignore

    def load_cert_chain(self, *_values: Any, **_named: Any) -> None:
        raise SSLError("Scission's python environment cannot present a client certificate")

    def wrap_bio(self, *_values: Any, **_named: Any) -> None:
        raise SSLError(ONLY_FOR_HTTP)

    def wrap_socket(self, sock: Any, *_values: Any, server_hostname: str | None = None, **_named: Any) -> Any:
        from scission_runtime.wasi.http_socket import HttpSocket

        if isinstance(sock, socket.socket):
            with sock:
                try:
                    address, port = sock.getpeername()[:2]
                except OSError:
                    raise SSLError(ONLY_FOR_HTTP) from None
                sock = HttpSocket(server_hostname or address, port, sock.gettimeout())
        sock.is_secure = True
        return sock


def create_default_context(*_values: Any, **_named: Any) -> SSLContext:
    return SSLContext()


_create_default_https_context = _create_stdlib_context = _create_unverified_context = create_default_context
