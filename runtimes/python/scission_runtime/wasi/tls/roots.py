"""The authorities that a context trusts, from the files, directories and data that it was given."""

import contextlib
import os
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from wit_world.imports import tls

from scission_runtime import dependencies
from scission_runtime.system import BUNDLED
from scission_runtime.wasi.tls import certificates, errors

#: The file must exist, or truststore would load nothing.
DEFAULT_PATHS = ("SSL_CERT_FILE", f"{BUNDLED}/certifi/cacert.pem", "SSL_CERT_DIR", "/etc/ssl/certs")
#: Where Linux systems keep their roots. A function has no such files, and these paths stand for the server's roots.
_SYSTEM_PATHS = {
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
    "/etc/ssl/certs/ca-certificates.crt",
}
#: A dependency's file with this many certificates, and one of this name, is a copy of the public roots, as certifi and
#: botocore each have. A cloud's bundle for its own databases is as long.
_PUBLIC_ROOTS, _WELL_KNOWN_ROOT = 20, b"DigiCert Global Root"
#: OpenSSL reads only the files of a directory that `openssl rehash` has named.
_HASHED_NAME = r"[0-9a-f]{8}\.\d+"


@dataclass(frozen=True)
class Roots:
    has_system: bool = False
    #: Certificates in PEM.
    texts: frozenset[bytes] = frozenset()

    def __or__(self, other: Roots) -> Roots:
        return Roots(self.has_system or other.has_system, self.texts | other.texts)

    def pem(self) -> bytes:
        return b"\n".join(sorted(self.texts))

    def ders(self) -> list[bytes]:
        return list(dict.fromkeys(certificates.in_pem(self.pem()) + (tls.system_roots() if self.has_system else [])))


SYSTEM = Roots(has_system=True)


def read(path: Any) -> bytes:
    with open(os.fspath(path), "rb") as file:
        return file.read()


def _is_system(path: str) -> bool:
    return path in _SYSTEM_PATHS and not os.path.exists(path)


@lru_cache(maxsize=16)
def _of_pem(text: bytes) -> Roots:
    if not (found := certificates.in_pem(text)):
        raise errors.failure("NO_CERTIFICATE_OR_CRL_FOUND", "the authorities must be certificates in PEM", "X509")
    return Roots(texts=frozenset([b"".join(map(certificates.to_pem, found))]))


@cache
def _of_dependency(path: str) -> Roots | None:
    """Returns None for a file of the function's own. A dependency's never changes, and is loaded for each request."""
    if not dependencies.has_file(path):
        return None
    text = read(path)
    found = certificates.in_pem(text)
    is_public = len(found) >= _PUBLIC_ROOTS and any(_WELL_KNOWN_ROOT in der for der in found)
    # Clients load these by default, so they must not hide the authorities that the operator has added.
    return Roots(True, frozenset([text])) if is_public else _of_pem(text)


def of_file(file: Any) -> Roots:
    path = os.path.abspath(os.fsdecode(file))
    return _of_dependency(path) or (SYSTEM if _is_system(path) else _of_pem(read(path)))


def of_directory(directory: Any) -> Roots:
    path = os.path.abspath(os.fsdecode(directory))
    roots = SYSTEM if _is_system(path) else Roots()
    for name in os.listdir(path) if os.path.isdir(path) else []:
        if re.fullmatch(_HASHED_NAME, name):
            roots |= of_file(f"{path}/{name}")
    return roots


def of_data(data: Any) -> Roots:
    if not len(data):
        raise ValueError("Empty certificate data")
    if not isinstance(data, str):
        return _of_pem(b"".join(map(certificates.to_pem, certificates.in_der(bytes(memoryview(data))))))
    return _of_pem(data.encode())


def default() -> Roots:
    """As on Debian, the server's roots are left out only if both variables name other places."""
    file, directory = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    roots = Roots(has_system=not (file and directory))
    for path in directory.split(":") if directory else []:
        roots |= of_directory(path)
    # OpenSSL ignores a default file that it cannot load.
    with contextlib.suppress(OSError):
        roots |= of_file(file) if file else Roots()
    return roots
