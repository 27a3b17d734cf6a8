"""The names that `_ssl` has."""

import os
import sys
from collections.abc import Buffer
from types import ModuleType

from scission_runtime.wasi.tls import certificates, connection, constants, context, errors, records, roots

#: The purposes that `ssl.Purpose` names: OpenSSL's number, its short and long names, and the identifier.
_OBJECTS = (
    (129, "serverAuth", "TLS Web Server Authentication", "1.3.6.1.5.5.7.3.1"),
    (130, "clientAuth", "TLS Web Client Authentication", "1.3.6.1.5.5.7.3.2"),
)


class SSLSession:
    """There are no instances, because a function cannot carry a session from one connection to another."""


def _find_object(key: str | int, name: bool = False) -> tuple[int, str, str, str]:
    for entry in _OBJECTS:
        if key in (entry if name else (entry[0], entry[3])):
            return entry
    raise ValueError(f"unknown object {key!r}")


def _add_entropy(_data: str | Buffer, _entropy: float, /) -> None:
    """The host's generator needs none."""


def install() -> None:
    module = sys.modules["_ssl"] = ModuleType("_ssl")
    vars(module).update(
        constants.exported(),
        **{kind.__name__: kind for kind in errors.CLASSES},
        Certificate=certificates.Certificate,
        MemoryBIO=records.MemoryBIO,
        RAND_add=_add_entropy,
        RAND_bytes=lambda size, /: os.urandom(size),
        RAND_status=lambda: True,
        SSLSession=SSLSession,
        _SSLContext=context.Context,
        _SSLSocket=connection.Connection,
        _test_decode_cert=lambda path, /: certificates.describe(roots.read(path)),
        get_default_verify_paths=lambda: roots.DEFAULT_PATHS,
        nid2obj=_find_object,
        txt2obj=_find_object,
    )
    import ssl

    ssl.CHANNEL_BINDING_TYPES[:] = [connection.CHANNEL_BINDING]
