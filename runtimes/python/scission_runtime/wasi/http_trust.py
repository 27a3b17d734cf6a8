"""Has the host apply a context's settings to a request that it sends. The function never sees that handshake."""

import dataclasses
import ipaddress
from typing import Any, NoReturn, Self

from wit_world.imports import http_client, outgoing_handler, tls, types

from scission_runtime.wasi.tls import ciphers, errors, roots
from scission_runtime.wasi.tls.context import Context, name_check_of, terms_of
from scission_runtime.wasi.tls.settings import Settings, config_for

_WHERE = "in a request to another function or through the operator's proxy"
_HOSTS_DEFAULT = Settings(roots.SYSTEM, tls.Verification.CHAIN_AND_ALTERNATIVE_NAME, None, tuple(tls.Version))
_SHA256_BYTES = 32


class Pinned(bytes):
    """Stands for a certificate whose fingerprint the host checks before it sends anything."""


class _Certificate(dict[str, Any]):
    def __missing__(self, key: str) -> NoReturn:
        raise KeyError(f"{key}: a function cannot see the server's certificate {_WHERE}")


@dataclasses.dataclass
class Trust:
    #: None for plain HTTP.
    settings: Settings | None = None
    name: str = ""
    pins: tuple[bytes, ...] = ()
    #: Whether the client would itself look for the name in the certificate, where its context does not.
    checks_name: bool = False

    @classmethod
    def of_urllib3(cls, hostname: str | bool | None, fingerprint: str | None) -> Self:
        if not fingerprint:
            return cls(name=hostname if isinstance(hostname, str) else "", checks_name=hostname is not False)
        if len(pin := bytes.fromhex(fingerprint.replace(":", ""))) != _SHA256_BYTES:
            raise errors.unsupported(f"check an MD5 or SHA-1 fingerprint {_WHERE}", "give the SHA-256 one")
        return cls(pins=(pin,))

    def secure(self, context: Context, name: str) -> None:
        terms = terms_of(context)
        # Many lists name only AES-GCM. ChaCha20 is no weaker, and TLS 1.3 has it whatever the list says.
        if any("AESGCM" in suite.keywords for suite in ciphers.ALL - terms.suites):
            raise errors.unsupported(f"choose its ciphers {_WHERE}")
        verification = terms.settings.verification
        if self.checks_name and verification == tls.Verification.CHAIN:
            verification = name_check_of(context)
        self.settings = dataclasses.replace(terms.settings, verification=verification, pins=self.pins)
        self.name = (self.name or name).strip("[]").partition("%")[0].rstrip(".").encode("idna").decode()

    def send(self, request: types.OutgoingRequest, host: str) -> types.FutureIncomingResponse:
        name = None if self.name.lower() == host.lower() else self.name
        if self.settings is None or (self.settings == _HOSTS_DEFAULT and name is None):
            return outgoing_handler.handle(request, None)
        http_client.use_tls(config_for(self.settings), name)
        try:
            return outgoing_handler.handle(request, None)
        finally:
            http_client.use_tls(None, None)

    def failure(self, host: str) -> OSError | None:
        error = http_client.tls_failure(host)
        return errors.from_host(error, self.name) if error else None

    def certificate(self, binary_form: bool) -> Pinned | _Certificate:
        """Gives only what the host verifies, since urllib3 checks that again."""
        if binary_form:
            if self.pins:
                return Pinned()
            raise errors.unsupported(f"see the server's certificate {_WHERE}", "use urllib3's assert_fingerprint")
        if self.settings is None or self.settings.verification in (tls.Verification.CHAIN, tls.Verification.NONE):
            return _Certificate()
        try:
            ipaddress.ip_address(self.name)
        except ValueError:
            return _Certificate(subjectAltName=(("DNS", self.name),))
        return _Certificate(subjectAltName=(("IP Address", self.name),))
