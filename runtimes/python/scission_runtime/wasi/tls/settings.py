"""What a context asks of the host's TLS. This is plain data, so it can be in a snapshot, unlike the host's config."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from componentize_py_types import Err
from wit_world.imports import crypto, tls

from scission_runtime.wasi.tls import certificates, errors, roots

type Password = str | bytes | bytearray | Callable[[], str | bytes | bytearray] | None


@dataclass(frozen=True)
class Identity:
    chain: bytes
    key: bytes


@dataclass(frozen=True)
class Settings:
    trusted: roots.Roots
    verification: tls.Verification
    identity: Identity | None
    versions: tuple[tls.Version, ...]
    pins: tuple[bytes, ...] = ()


# Many clients make a context for each request, so configs are kept. Each counts against the memory limit.
@lru_cache(maxsize=8)
def config_for(settings: Settings) -> tls.Config:
    identity = tls.Identity(settings.identity.chain, settings.identity.key) if settings.identity else None
    wanted = tls.Settings(
        system_roots=settings.trusted.has_system,
        roots=settings.trusted.pem(),
        verification=settings.verification,
        pins=list(settings.pins),
        identity=identity,
        min_version=settings.versions[0],
        max_version=settings.versions[-1],
    )
    try:
        return tls.Config.create(wanted)
    except Err as error:
        raise errors.from_host(error.value, "") from None


def load_identity(certificate_file: Any, key_file: Any, password: Password) -> Identity:
    text = roots.read(certificate_file)
    if not (chain := certificates.in_pem(text)):
        raise errors.failure("PEM_LIB", f"{certificate_file} has no certificate in PEM")
    key_file = certificate_file if key_file is None else key_file
    try:
        key = _import_key(roots.read(key_file), password)
        if not isinstance(key, crypto.Key_Private):
            raise errors.failure("PEM_LIB", f"{key_file} has no private key; name the file that has it as keyfile")
        certified = crypto.Key_Public(certificates.parse(chain[0]).public_key)
        if crypto.key_to_parts(crypto.public_key(key)) != crypto.key_to_parts(certified):
            raise errors.failure("KEY_VALUES_MISMATCH", f"{key_file} is not the key of {certificate_file}", "X509")
    except Err as error:
        raise errors.failure("PEM_LIB", f"{key_file}: {error.value.message}") from None
    return Identity(b"".join(map(certificates.to_pem, chain)), key.value)


def _import_key(text: bytes, password: Password) -> crypto.Key:
    try:
        return crypto.import_key(text, None, None)
    except Err as error:
        if password is None or error.value.kind != crypto.ErrorKind.PASSPHRASE_NEEDED:
            raise
    secret = password() if callable(password) else password
    if not isinstance(secret, str | bytes | bytearray):
        raise TypeError("password should be a string or callable")
    return crypto.import_key(text, None, secret.encode() if isinstance(secret, str) else bytes(secret))
