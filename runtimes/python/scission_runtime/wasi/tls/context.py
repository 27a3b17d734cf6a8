"""The base class of `ssl.SSLContext`. A setting that the host cannot honour is an error."""

import _socket
from dataclasses import dataclass, field
from typing import Any, NoReturn, Self

from wit_world.imports import tls

from scission_runtime.wasi.tls import certificates, ciphers, constants, errors, roots
from scission_runtime.wasi.tls.connection import Connection, Terms
from scission_runtime.wasi.tls.records import Carrier, MemoryBIO, OverMemory, OverSocket
from scission_runtime.wasi.tls.settings import Identity, Password, Settings, load_identity

#: The lowest and the highest version of each protocol.
_PROTOCOLS = {
    constants.PROTOCOL_TLS: (constants.PROTO_TLSv1_2, constants.PROTO_MAXIMUM_SUPPORTED),
    constants.PROTOCOL_TLS_CLIENT: (constants.PROTO_TLSv1_2, constants.PROTO_MAXIMUM_SUPPORTED),
    constants.PROTOCOL_TLS_SERVER: (constants.PROTO_TLSv1_2, constants.PROTO_MAXIMUM_SUPPORTED),
    constants.PROTOCOL_TLSv1: (constants.PROTO_TLSv1, constants.PROTO_TLSv1),
    constants.PROTOCOL_TLSv1_1: (constants.PROTO_TLSv1_1, constants.PROTO_TLSv1_1),
    constants.PROTOCOL_TLSv1_2: (constants.PROTO_TLSv1_2, constants.PROTO_TLSv1_2),
}
#: The host's versions, each with its number and the option that turns it off.
_VERSIONS = (
    (tls.Version.TLS12, constants.PROTO_TLSv1_2, constants.OP_NO_TLSv1_2),
    (tls.Version.TLS13, constants.PROTO_TLSv1_3, constants.OP_NO_TLSv1_3),
)
_DEFAULT_OPTIONS = constants.OP_ALL | constants.OP_NO_SSLv3 | constants.OP_NO_COMPRESSION
_DEFAULT_OPTIONS |= constants.OP_CIPHER_SERVER_PREFERENCE | constants.OP_ENABLE_MIDDLEBOX_COMPAT


@dataclass(slots=True)
class _Choices:
    protocol: int
    minimum_version: int
    maximum_version: int
    verify_mode: int
    check_hostname: bool
    options: int = _DEFAULT_OPTIONS
    verify_flags: int = constants.VERIFY_X509_TRUSTED_FIRST
    host_flags: int = constants.HOSTFLAG_NO_PARTIAL_WILDCARDS
    trusted: roots.Roots = field(default_factory=roots.Roots)
    identity: Identity | None = None
    protocols: list[bytes] = field(default_factory=list)
    suites: frozenset[ciphers.Suite] = ciphers.ALL

    def versions(self) -> tuple[tls.Version, ...]:
        ends = {constants.PROTO_MINIMUM_SUPPORTED: 0, constants.PROTO_MAXIMUM_SUPPORTED: constants.PROTO_TLSv1_3}
        lowest, highest = (ends.get(end, end) for end in (self.minimum_version, self.maximum_version))
        found = tuple(one for one, number, off in _VERSIONS if lowest <= number <= highest and not self.options & off)
        if not found:
            raise errors.failure("NO_PROTOCOLS_AVAILABLE", "a function has TLS 1.2 and 1.3; allow one of them")
        return found

    def name_check(self) -> tls.Verification:
        if self.host_flags & constants.HOSTFLAG_NEVER_CHECK_SUBJECT:
            return tls.Verification.CHAIN_AND_ALTERNATIVE_NAME
        return tls.Verification.CHAIN_AND_NAME

    def terms(self) -> Terms:
        if self.protocol == constants.PROTOCOL_TLS_SERVER:
            raise errors.SSLError(None, "Cannot create a client socket with a PROTOCOL_TLS_SERVER context")
        if self.verify_mode == constants.CERT_NONE:
            verification = tls.Verification.NONE
        elif self.verify_flags & constants.VERIFY_CRL_CHECK_LEAF:
            raise errors.unsupported("check revocation lists", "leave the flag out")
        else:
            verification = self.name_check() if self.check_hostname else tls.Verification.CHAIN
        settings = Settings(self.trusted, verification, self.identity, self.versions())
        return Terms(settings, self.protocols, self.suites, bool(self.options & constants.OP_IGNORE_UNEXPECTED_EOF))


def _number(name: str) -> property:
    return property(lambda self: getattr(self._choices, name), lambda self, new: setattr(self._choices, name, int(new)))


def _never_set(what: str) -> property:
    def refuse(_context: object, value: object) -> None:
        if value is not None:
            raise errors.unsupported(what)

    return property(lambda _: None, refuse)


class Context:
    # `ssl.SSLContext` overrides these properties and calls them, so their values are kept apart.
    _choices: _Choices
    minimum_version = _number("minimum_version")
    maximum_version = _number("maximum_version")
    options = _number("options")
    verify_flags = _number("verify_flags")
    _host_flags = _number("host_flags")
    keylog_filename = _never_set("log its TLS keys")
    _msg_callback = _never_set("watch TLS messages")

    security_level = 2
    #: The usual clients turn this on for every connection. The host does not offer it, so no server can ask for it.
    post_handshake_auth = False
    #: These two matter only to a server.
    num_tickets = 2
    sni_callback = None

    def __new__(cls, protocol: int, /) -> Self:
        if protocol not in _PROTOCOLS:
            raise ValueError(f"invalid or unsupported protocol version {protocol}")
        self, verifies = super().__new__(cls), protocol == constants.PROTOCOL_TLS_CLIENT
        mode = constants.CERT_REQUIRED if verifies else constants.CERT_NONE
        self._choices = _Choices(int(protocol), *_PROTOCOLS[protocol], mode, verifies)
        return self

    @property
    def protocol(self) -> int:
        return self._choices.protocol

    @property
    def verify_mode(self) -> int:
        return self._choices.verify_mode

    @verify_mode.setter
    def verify_mode(self, mode: int) -> None:
        if mode not in (constants.CERT_NONE, constants.CERT_OPTIONAL, constants.CERT_REQUIRED):
            raise ValueError("invalid value for verify_mode")
        if mode == constants.CERT_NONE and self._choices.check_hostname:
            raise ValueError("Cannot set verify_mode to CERT_NONE when check_hostname is enabled.")
        self._choices.verify_mode = int(mode)

    @property
    def check_hostname(self) -> bool:
        return self._choices.check_hostname

    @check_hostname.setter
    def check_hostname(self, is_checked: bool) -> None:
        self._choices.check_hostname = bool(is_checked)
        if is_checked and self._choices.verify_mode == constants.CERT_NONE:
            self._choices.verify_mode = constants.CERT_REQUIRED

    def set_default_verify_paths(self) -> None:
        self._choices.trusted |= roots.default()

    def load_verify_locations(self, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        if cafile is None and capath is None and cadata is None:
            raise TypeError("cafile, capath and cadata cannot be all omitted")
        for source, load in ((cadata, roots.of_data), (cafile, roots.of_file), (capath, roots.of_directory)):
            if source is not None:
                self._choices.trusted |= load(source)

    def get_ca_certs(self, binary_form: bool = False) -> list[Any]:
        found = [der for der in self._choices.trusted.ders() if certificates.parse(der).is_authority]
        return found if binary_form else list(map(certificates.describe, found))

    def cert_store_stats(self) -> dict[str, int]:
        return {"x509": len(self._choices.trusted.ders()), "crl": 0, "x509_ca": len(Context.get_ca_certs(self, True))}

    def load_cert_chain(self, certfile: Any, keyfile: Any = None, password: Password = None) -> None:
        self._choices.identity = load_identity(certfile, keyfile, password)

    def set_ciphers(self, cipher_list: str, /) -> None:
        self._choices.suites = ciphers.allowed_by(cipher_list)

    def get_ciphers(self) -> list[dict[str, object]]:
        return ciphers.describe(self._choices.suites)

    def _set_alpn_protocols(self, prefixed: bytearray, /) -> None:
        self._choices.protocols = []
        while prefixed:
            end = 1 + prefixed[0]
            self._choices.protocols.append(bytes(prefixed[1:end]))
            prefixed = prefixed[end:]

    def set_ecdh_curve(self, _name: object, /) -> NoReturn:
        raise errors.unsupported("choose the curve of its key exchange")

    def set_psk_client_callback(self, *_values: object, **_named: object) -> NoReturn:
        raise errors.unsupported("use a pre-shared key", "use a client certificate")

    def session_stats(self) -> NoReturn:
        raise errors.unsupported("count its TLS sessions", "leave the call out")

    def _refuse_to_serve(self, *_values: object, **_named: object) -> NoReturn:
        raise errors.unsupported("be a TLS server", "give it a route")

    load_dh_params = set_psk_server_callback = _refuse_to_serve

    def _wrap_socket(self, sock: _socket.socket, *values: Any, **named: Any) -> Connection:
        return self._connection(OverSocket(sock), *values, **named)

    def _wrap_bio(self, incoming: MemoryBIO, outgoing: MemoryBIO, *values: Any, **named: Any) -> Connection:
        return self._connection(OverMemory(incoming, outgoing), *values, **named)

    def _connection(
        self, carrier: Carrier, server_side: bool, server_hostname: str | None, owner: object, session: object
    ) -> Connection:
        if server_side:
            self._refuse_to_serve()
        if session is not None:
            raise TypeError("Value is not a SSLSession.")
        if server_hostname is None and self._choices.check_hostname:
            raise ValueError("check_hostname requires server_hostname")
        if server_hostname is not None and server_hostname[:1] in ("", "."):
            raise ValueError("server_hostname cannot be an empty string or start with a leading dot.")
        return Connection(self, terms_of(self), carrier, server_hostname)


def terms_of(context: Context) -> Terms:
    return context._choices.terms()


def name_check_of(context: Context) -> tls.Verification:
    return context._choices.name_check()
