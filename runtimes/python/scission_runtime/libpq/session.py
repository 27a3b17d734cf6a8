"""The half of libpq's connection that opens it, describes it and moves its bytes."""

import contextlib
import re
import ssl
import struct
from collections.abc import Callable, Iterator
from typing import Any, Self

from psycopg import errors
from psycopg._encodings import pg2pyenc
from psycopg.pq._enums import ConnStatus, PollingStatus, TransactionStatus
from psycopg.pq.misc import ConninfoOption, PGnotify, connection_summary

from scission_runtime.libpq import conninfo, login, results, transport
from scission_runtime.libpq.replies import Command, Replies
from scission_runtime.libpq.results import PGresult
from scission_runtime.libpq.wire import Wire

_CANCEL_REQUEST = struct.pack("!HH", 1234, 5678)
_KINDS_QUERY = b"select pg_catalog.pg_is_in_recovery(), pg_catalog.current_setting('transaction_read_only')\0"


def _setting(name: str) -> Any:
    return property(lambda self: self._settings.get(name, "").encode())


class Session:
    db, user, password, options = map(_setting, ("dbname", "user", "password", "options"))
    hostaddr, port, tty = map(_setting, ("hostaddr", "port", "tty"))
    protocol_version, full_protocol_version, nonblocking, used_gssapi, pgconn_ptr = 3, 30000, 1, False, None

    def __init__(self, settings: conninfo.Settings) -> None:
        self._settings = settings
        self._link: Wire | None = None
        self._replies = Replies()
        self.notify_handler: Callable[[PGnotify], None] | None = None
        self.error_message = b""

    @classmethod
    def connect(cls, text: bytes) -> Self:
        """Even psycopg's asynchronous connections wait here, for a few round trips."""
        session = cls(settings := conninfo.with_defaults(conninfo.parse(text.decode())))
        try:
            conninfo.check(settings)
            session._start(login.log_in(settings))
        except (OSError, ValueError, errors.OperationalError) as error:
            session.finish()
            server = f'"{session.host.decode()}", port {settings["port"]}'
            session.error_message = f"connection to server at {server} failed: {error}\n".encode()
        return session

    connect_start = connect

    def _start(self, link: Wire) -> None:
        self._link = link
        self._replies.pending.append((Command.SYNC, b""))
        if failure := self.get_result():
            raise ConnectionError(failure.error_message.decode(errors="replace").strip())
        link.socket.setblocking(False)
        if (wanted := self._settings["target_session_attrs"]) != "any" and wanted not in self._kinds(link):
            raise ConnectionError(f"the session is not {wanted}, as target_session_attrs asks")

    def _kinds(self, link: Wire) -> tuple[str, str]:
        """This asks, because poolers and servers before version 14 do not announce it."""
        link.put("Q", _KINDS_QUERY)
        self._replies.pending.append((Command.SIMPLE, b""))
        result, *_ = iter(self.get_result, None)
        if not result.rows:
            raise ConnectionError(result.error_message.decode(errors="replace").strip())
        is_standby, is_read_only = result.rows[0]
        return "standby" if is_standby == b"t" else "primary", "read-only" if is_read_only == b"on" else "read-write"

    def connect_poll(self) -> int:
        return int(PollingStatus.OK if self._link else PollingStatus.FAILED)

    def finish(self) -> None:
        link, self._link = self._link, None
        if link:
            with link.socket, contextlib.suppress(OSError):
                link.put("X")
                link.flush()

    __del__ = finish

    def _open(self) -> Wire:
        if not self._link:
            raise errors.OperationalError("the connection is lost")
        return self._link

    @contextlib.contextmanager
    def _transferring(self, action: str) -> Iterator[Wire]:
        try:
            yield self._open()
        except OSError as error:
            self.finish()
            self.error_message = f"{error}\n".encode()
            raise errors.OperationalError(f"{action} failed: {error}") from None

    def flush(self) -> int:
        with self._transferring("flushing") as link:
            return int(not link.flush())

    def consume_input(self) -> None:
        with self._transferring("consuming input") as link:
            link.flush()
            link.fill()

    def is_busy(self) -> int:
        replies = self._replies
        if self._link:
            replies.read(self._link)
        return int(bool(self._link and replies.pending and not replies.ready and not replies.copy))

    def get_result(self) -> PGresult | None:
        while self.is_busy():
            with self._transferring("consuming input") as link:
                link.advance()
        result = self._replies.ready.popleft() if self._replies.ready else self._replies.copy
        if result and result.error_message:
            self.error_message = result.error_message
        return result

    def notifies(self) -> PGnotify | None:
        self.is_busy()
        return self._replies.notifications.popleft() if self._replies.notifications else None

    def cancel(self) -> None:
        try:
            with transport.open_socket(self._settings, self.ssl_in_use) as connection:
                link = Wire(connection)
                link.put("", _CANCEL_REQUEST + self._replies.backend_key)
                link.flush()
                # The server closes the connection once it has acted, so a later command cannot be the one cancelled.
                with contextlib.suppress(ConnectionError, ssl.SSLError):
                    link.fill()
        except OSError as error:
            raise errors.OperationalError(f"cancel failed: {error}") from None

    def parameter_status(self, name: bytes) -> bytes | None:
        return self._replies.parameters.get(name)

    def get_error_message(self, encoding: str = "") -> str:
        return results.clean(self.error_message, encoding or self._encoding)

    @property
    def notice_handler(self) -> Callable[[PGresult], None] | None:
        return self._replies.on_notice

    @notice_handler.setter
    def notice_handler(self, handler: Callable[[PGresult], None] | None) -> None:
        self._replies.on_notice = handler

    @property
    def _encoding(self) -> str:
        return str(pg2pyenc(self.parameter_status(b"client_encoding") or b"UTF8"))

    @property
    def host(self) -> bytes:
        return (self._settings.get("host") or self._settings.get("hostaddr", "")).encode()

    @property
    def info(self) -> list[ConninfoOption]:
        return conninfo.options_of(self._settings)

    @property
    def status(self) -> int:
        return int(ConnStatus.OK if self._link else ConnStatus.BAD)

    @property
    def transaction_status(self) -> int:
        if not self._link:
            return int(TransactionStatus.UNKNOWN)
        return int(
            TransactionStatus.ACTIVE if self._replies.pending or self._replies.ready else self._replies.transaction
        )

    @property
    def pipeline_status(self) -> int:
        return int(self._replies.pipeline)

    @property
    def server_version(self) -> int:
        numbers = re.match(rb"(\d+)(?:\.(\d+))?(?:\.(\d+))?", self.parameter_status(b"server_version") or b"")
        major, minor, patch = map(int, numbers.groups(b"0")) if numbers else (0, 0, 0)
        return major * 10000 + (minor if major >= 10 else minor * 100 + patch)

    @property
    def socket(self) -> int:
        return self._open().socket.fileno()

    @property
    def backend_pid(self) -> int:
        return int.from_bytes(self._replies.backend_key[:4])

    @property
    def ssl_in_use(self) -> bool:
        return bool(self._link and isinstance(self._link.socket, ssl.SSLSocket))

    @property
    def needs_password(self) -> bool:
        return b"no password supplied" in self.error_message

    def __repr__(self) -> str:
        return f"<psycopg.pq.PGconn {connection_summary(self)} at {id(self):#x}>"
