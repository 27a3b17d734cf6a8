"""One TLS connection: what `ssl.SSLSocket` and `ssl.SSLObject` keep in `_sslobj`."""

import _socket
import contextlib
from collections.abc import Buffer
from dataclasses import dataclass
from typing import Any, NoReturn

from componentize_py_types import Err
from wit_world.imports import tls

from scission_runtime.wasi.tls import certificates, ciphers, errors
from scission_runtime.wasi.tls.records import Carrier, Records, take
from scission_runtime.wasi.tls.settings import Settings, config_for

#: RFC 9266. It replaces `tls-unique`, which the host does not reveal.
CHANNEL_BINDING = "tls-exporter"
#: How much of a long write is encrypted at a time.
_WRITE_BYTES = 64 * 1024
#: The host needs a name even where it neither sends nor checks one.
_NO_NAME = "unnamed.invalid"
_VERSION_NAMES = {tls.Version.TLS12: "TLSv1.2", tls.Version.TLS13: "TLSv1.3"}


@dataclass(frozen=True)
class Terms:
    """A context's choices, as they were when the connection was made."""

    settings: Settings
    protocols: list[bytes]
    suites: frozenset[ciphers.Suite]
    ignores_missing_close: bool


class Connection:
    server_side = session_reused = False
    session = None

    def __init__(self, context: object, terms: Terms, carrier: Carrier, server_hostname: str | None) -> None:
        self.context = context
        self.server_hostname = server_hostname
        self._terms = terms
        self._records = Records(carrier)
        self._client: tls.Client | None = None
        self._agreed: tls.Session | None = None
        self._failure: tuple[type[errors.SSLError], tuple[Any, ...], dict[str, Any]] | None = None
        self._unread = bytearray()
        #: How much of an interrupted write has been encrypted. The caller repeats it with the same data.
        self._written = 0
        self._has_closed = self._has_peer_closed = False

    def do_handshake(self) -> None:
        self._established()
        self._records.flush()

    def _established(self) -> tls.Client:
        """Returns the host's client once the handshake has ended, and while nothing has failed."""
        if self._failure:
            kind, values, fields = self._failure
            error = kind(*values)
            vars(error).update(fields)
            raise error
        if self._client is None:
            self._client = self._start()
        while self._agreed is None:
            self._records.flush()
            if self._has_peer_closed:
                raise errors.closed()
            self._receive(self._client)
        return self._client

    def _start(self) -> tls.Client:
        name, config = self.server_hostname, config_for(self._terms.settings)
        try:
            client = tls.Client.start(config, name or _NO_NAME, name is not None, self._terms.protocols)
        except Err as error:
            self._fail(error.value)
        self._records.unsent += client.pending()
        return client

    def _receive(self, client: tls.Client) -> None:
        """Takes one record from the server."""
        if (record := self._records.next()) is None:
            if not self._terms.ignores_missing_close:
                raise errors.cut_short()
            self._has_peer_closed = True
            return
        try:
            progress = client.receive(record)
        except Err as error:
            self._records.unsent += client.pending()
            with contextlib.suppress(OSError):
                self._records.flush()
            self._fail(error.value)
        if self._agreed is None and not progress.is_handshaking:
            self._agreed = self._accepted(client.session())
        self._unread += progress.plaintext
        self._has_peer_closed = progress.is_closed
        if progress.ciphertext:
            self._records.unsent += progress.ciphertext
            with contextlib.suppress(errors.SSLWantWriteError):
                self._records.flush()

    def _accepted(self, session: tls.Session | None) -> tls.Session | None:
        """The host always offers all of its ciphers, so the server's choice is checked before any data is sent."""
        suite = ciphers.SUITES.get(session.cipher_suite) if session else None
        if suite and suite not in self._terms.suites:
            self._fail(errors.unsupported(f"keep the server from choosing {suite.name}", "add that to set_ciphers"))
        return session

    def _fail(self, cause: tls.Error | errors.SSLError) -> NoReturn:
        error = cause if isinstance(cause, errors.SSLError) else errors.from_host(cause, self.server_hostname or "")
        # The exception itself would keep the socket open, through its traceback.
        self._failure = type(error), error.args, vars(error)
        try:
            raise error from None
        finally:
            del error, cause

    def read(self, size: int, buffer: Buffer | None = None, /) -> bytes | int:
        if buffer is None:
            if size < 0:
                raise ValueError("size should not be negative")
            return self._read(size)
        with memoryview(buffer) as whole, whole.cast("B") as view:
            piece = self._read(size if 0 < size < len(view) else len(view))
            view[: len(piece)] = piece
        return len(piece)

    def _read(self, size: int) -> bytes:
        while size and not self._unread:
            client = self._established()
            if self._has_peer_closed:
                if self._has_closed:
                    raise errors.closed()
                break
            self._receive(client)
        return take(self._unread, size)

    def pending(self) -> int:
        return len(self._unread)

    def write(self, data: Buffer, /) -> int:
        client = self._established()
        if self._has_closed:
            raise errors.failure("PROTOCOL_IS_SHUTDOWN", "this side has closed the connection")
        self._records.flush()
        with memoryview(data) as whole, whole.cast("B") as view:
            while self._written < len(view):
                piece = bytes(view[self._written : self._written + _WRITE_BYTES])
                try:
                    self._records.unsent += client.send(piece)
                except Err as error:
                    self._fail(error.value)
                self._written += len(piece)
                self._records.flush()
            if self._written > len(view):
                raise errors.failure("BAD_LENGTH", "repeat an interrupted write with the same data")
        written, self._written = self._written, 0
        return written

    def shutdown(self) -> _socket.socket | None:
        if self._agreed is None:
            raise errors.failure("SHUTDOWN_WHILE_IN_INIT", "the handshake has not ended")
        client = self._established()
        if not self._has_closed:
            self._has_closed = True
            self._records.unsent += client.close()
        self._records.flush()
        while not self._has_peer_closed:
            self._receive(client)
        return self._records.carrier.socket()

    def getpeercert(self, binary_form: bool = False, /) -> bytes | dict[str, Any]:
        if self._agreed is None:
            raise ValueError("handshake not done yet")
        if binary_form:
            return self._agreed.certificates[0]
        is_verified = self._terms.settings.verification != tls.Verification.NONE
        return certificates.describe(self._agreed.certificates[0]) if is_verified else {}

    def get_unverified_chain(self) -> list[certificates.Certificate] | None:
        return list(map(certificates.Certificate, self._agreed.certificates)) if self._agreed else None

    def get_verified_chain(self) -> list[certificates.Certificate] | None:
        if self._agreed is None:
            return None
        chain = dict.fromkeys([*self._agreed.certificates, self._agreed.root])
        return [certificates.Certificate(der) for der in chain if der]

    def version(self) -> str | None:
        return _VERSION_NAMES[self._agreed.version] if self._agreed else None

    def cipher(self) -> tuple[str, str, int] | None:
        suite = ciphers.SUITES.get(self._agreed.cipher_suite) if self._agreed else None
        return (suite.name, suite.protocol, suite.bits) if suite else None

    def selected_alpn_protocol(self) -> str | None:
        return self._agreed.protocol.decode() if self._agreed and self._agreed.protocol else None

    def get_channel_binding(self, cb_type: str = "tls-unique") -> bytes | None:
        if cb_type != CHANNEL_BINDING:
            raise ValueError(f"'{cb_type}' channel binding type not implemented; use {CHANNEL_BINDING}")
        if self._agreed is None:
            return None
        try:
            return self._established().export_keying_material(32, b"EXPORTER-Channel-Binding", b"")
        except Err as error:
            raise errors.from_host(error.value, "") from None

    def compression(self) -> None:
        """TLS is never compressed."""

    def shared_ciphers(self) -> None:
        """Only a server knows these."""

    def verify_client_post_handshake(self) -> NoReturn:
        raise errors.failure("NOT_SERVER", "a function is only a client")
