"""The half of libpq's connection that sends commands."""

import struct
from collections.abc import Buffer, Callable, Sequence
from dataclasses import dataclass

from psycopg import errors
from psycopg.pq._enums import ExecStatus, PipelineStatus

from scission_runtime.libpq.replies import Command
from scission_runtime.libpq.results import PGresult
from scission_runtime.libpq.session import Session
from scission_runtime.libpq.wire import Message, text

type _Values = Sequence[Buffer | None] | None
type _Numbers = Sequence[int] | None

_MOST_PARAMETERS = 65535
_NULL = struct.pack("!i", -1)


def _counted(code: str, numbers: _Numbers) -> bytes:
    numbers = numbers or ()
    if len(numbers) > _MOST_PARAMETERS:
        raise errors.OperationalError(f"number of parameters must be between 0 and {_MOST_PARAMETERS}")
    return struct.pack(f"!H{len(numbers)}{code}", len(numbers), *numbers)


def _parse(name: bytes, query: bytes, types: _Numbers) -> Message:
    return "P", text(name) + text(query) + _counted("I", types)


def _run(name: bytes, values: _Values, formats: _Numbers, result_format: int) -> list[Message]:
    contents = [None if value is None else bytes(value) for value in values or ()]
    parts = [b"\0", text(name), _counted("h", formats or [0] * len(contents)), struct.pack("!H", len(contents))]
    for content in contents:
        parts += [_NULL] if content is None else [struct.pack("!I", len(content)), content]
    return [("B", b"".join([*parts, _counted("h", [result_format])])), ("D", b"P\0"), ("E", bytes(5))]


@dataclass
class PGcancel:
    cancel: Callable[[], None]

    def free(self) -> None:
        """There is nothing to free."""


class PGconn(Session):
    def _send(self, command: Command, query: bytes, *messages: Message) -> None:
        link, replies = self._open(), self._replies
        if replies.copy or (not replies.pipeline and (replies.pending or replies.ready)):
            raise errors.OperationalError("sending query failed: another command is already in progress")
        if replies.pipeline and command is Command.SIMPLE:
            raise errors.OperationalError("sending query failed: PQsendQuery not allowed in pipeline mode")
        for message in messages:
            link.put(*message)
        replies.pending.append((command, query))
        self.error_message = b""
        if not replies.pipeline and command is not Command.SIMPLE:
            link.put("S")

    def send_query(self, command: bytes) -> None:
        self._send(Command.SIMPLE, command, ("Q", text(command)))

    def send_query_params(
        self,
        command: bytes,
        param_values: _Values,
        param_types: _Numbers = None,
        param_formats: _Numbers = None,
        result_format: int = 0,
    ) -> None:
        run = _run(b"", param_values, param_formats, result_format)
        self._send(Command.EXTENDED, command, _parse(b"", command, param_types), *run)

    def send_prepare(self, name: bytes, command: bytes, param_types: _Numbers = None) -> None:
        self._send(Command.PREPARE, command, _parse(name, command, param_types))

    def send_query_prepared(
        self, name: bytes, param_values: _Values, param_formats: _Numbers = None, result_format: int = 0
    ) -> None:
        self._send(Command.EXTENDED, b"", *_run(name, param_values, param_formats, result_format))

    def send_describe_prepared(self, name: bytes) -> None:
        self._send(Command.DESCRIBE, b"", ("D", b"S" + text(name)))

    def send_describe_portal(self, name: bytes) -> None:
        self._send(Command.DESCRIBE, b"", ("D", b"P" + text(name)))

    def exec_(self, command: bytes) -> PGresult | None:
        self.send_query(command)
        last = None
        while not self._replies.copy and (result := self.get_result()):
            last = result
        return last

    def set_single_row_mode(self) -> None:
        self._replies.is_row_by_row = True

    def get_cancel(self) -> PGcancel:
        return PGcancel(self.cancel)

    def put_copy_data(self, buffer: Buffer) -> int:
        """Returns 0 while earlier data is unsent, so that a long COPY does not pile up in memory."""
        self._check_copy(ExecStatus.COPY_IN)
        if self.flush():
            return 0
        self._open().put("d", bytes(buffer))
        return 1

    def put_copy_end(self, error: bytes | None = None) -> int:
        self._check_copy(ExecStatus.COPY_IN)
        link, self._replies.copy = self._open(), None
        link.put(*(("c", b"") if error is None else ("f", text(error))))
        # The server ignored the one that came during the COPY.
        if self._replies.pending[0][0] is not Command.SIMPLE:
            link.put("S")
        return 1

    def get_copy_data(self, async_: int) -> tuple[int, memoryview]:
        self._check_copy(ExecStatus.COPY_OUT)
        with self._transferring("receiving copy data") as link:
            self._replies.read(link)
            while not (async_ or link.peek()):
                link.advance()
                self._replies.read(link)
            if (kind := link.peek()) == "d":
                content = link.take()
                return len(content), memoryview(content)
        if kind:
            self._replies.copy = None
        return -1 if kind else 0, memoryview(b"")

    def _check_copy(self, status: int) -> None:
        if not self._replies.copy or self._replies.copy.status != status:
            raise errors.OperationalError("no COPY in progress")

    def enter_pipeline_mode(self) -> None:
        if not self._replies.pipeline:
            self._set_pipeline(PipelineStatus.ON)

    def exit_pipeline_mode(self) -> None:
        if self._replies.pipeline:
            self._set_pipeline(PipelineStatus.OFF)

    def _set_pipeline(self, status: int) -> None:
        if self._replies.pending or self._replies.ready:
            raise errors.OperationalError("cannot enter or exit pipeline mode with uncollected results")
        self._replies.pipeline = status

    def pipeline_sync(self) -> None:
        if not self._replies.pipeline:
            raise errors.OperationalError("connection not in pipeline mode")
        self._send(Command.SYNC, b"", ("S", b""))
        self.flush()

    def send_flush_request(self) -> None:
        self._open().put("H")
