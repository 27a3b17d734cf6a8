"""Turns the server's messages into the results of the commands that were sent, in order."""

import enum
import struct
from collections import deque
from collections.abc import Callable

from psycopg.pq._enums import ExecStatus, PipelineStatus, TransactionStatus
from psycopg.pq.misc import PGnotify

from scission_runtime.libpq import results
from scission_runtime.libpq.results import PGresult
from scission_runtime.libpq.wire import Wire

_TRANSACTION = {b"I": TransactionStatus.IDLE, b"T": TransactionStatus.INTRANS, b"E": TransactionStatus.INERROR}
#: The server may send notices, notifications and settings at any time.
_UNASKED = ("N", "A", "S")


class Command(enum.Enum):
    SIMPLE = enum.auto()
    EXTENDED = enum.auto()
    PREPARE = enum.auto()
    DESCRIBE = enum.auto()
    SYNC = enum.auto()


class Replies:
    def __init__(self) -> None:
        #: The commands that the server has not finished, each with its SQL.
        self.pending: deque[tuple[Command, bytes]] = deque()
        #: None follows each command's results.
        self.ready: deque[PGresult | None] = deque()
        self.notifications: deque[PGnotify] = deque()
        self.parameters: dict[bytes, bytes] = {}
        self.on_notice: Callable[[PGresult], None] | None = None
        #: The process's id and its secret, which a request to cancel needs.
        self.backend_key = b""
        self.transaction: int = TransactionStatus.IDLE
        self.pipeline: int = PipelineStatus.OFF
        #: The result that began the current COPY.
        self.copy: PGresult | None = None
        self.is_row_by_row = False
        self._partial: PGresult | None = None

    def read(self, link: Wire) -> None:
        """Reads no further than the next result, so that the statuses describe that result."""
        while not self.ready:
            if self.pipeline == PipelineStatus.ABORTED and self.pending and self.pending[0][0] is not Command.SYNC:
                self._complete(PGresult(ExecStatus.PIPELINE_ABORTED))
            elif (kind := link.peek()) and (kind in _UNASKED or not self.copy):
                self._handle(kind, link.take())
            else:
                return

    def _handle(self, kind: str, content: bytes) -> None:
        if kind == "D" and self._partial:
            if self.is_row_by_row:
                self.ready.append(row := PGresult(ExecStatus.SINGLE_TUPLE, self._partial.columns))
            (row if self.is_row_by_row else self._partial).add_row(content)
        elif kind == "S":
            name, value, _ = content.split(b"\0")
            self.parameters[name] = value
        elif kind == "A":
            channel, payload, _ = content[4:].split(b"\0")
            self.notifications.append(PGnotify(channel, int.from_bytes(content[:4]), payload))
        elif kind == "K":
            self.backend_key = content
        elif kind == "N" or (kind == "E" and not self.pending):
            if self.on_notice:
                self.on_notice(results.of_report(content, ExecStatus.NONFATAL_ERROR))
        elif self.pending:
            self._answer(kind, content, *self.pending[0])

    def _answer(self, kind: str, content: bytes, command: Command, query: bytes) -> None:
        match kind:
            case "t":
                self._partial = PGresult(ExecStatus.COMMAND_OK)
                self._partial.parameter_types = [one for (one,) in struct.iter_unpack("!I", content[2:])]
            case "T" | "n" if command is Command.DESCRIBE:
                result = self._partial or PGresult(ExecStatus.COMMAND_OK)
                result.columns = results.columns_of(content)
                self._complete(result)
            case "T":
                self._partial = PGresult(ExecStatus.TUPLES_OK, results.columns_of(content))
            case "C":
                result = self._partial or PGresult(ExecStatus.COMMAND_OK)
                result.command_status = content[:-1]
                self._complete(result)
            case "I":
                self._complete(PGresult(ExecStatus.EMPTY_QUERY))
            case "1" if command is Command.PREPARE:
                self._complete(PGresult(ExecStatus.COMMAND_OK))
            case "E":
                self._complete(results.of_report(content, query=query))
                self.pipeline = self.pipeline and PipelineStatus.ABORTED
            case "G" | "H":
                self.copy = results.of_copy(ExecStatus.COPY_IN if kind == "G" else ExecStatus.COPY_OUT, content)
                self.ready.append(self.copy)
            case "Z":
                self.pending.popleft()
                self.transaction, self.is_row_by_row = _TRANSACTION[content], False
                self.pipeline = self.pipeline and PipelineStatus.ON
                self.ready.append(PGresult(ExecStatus.PIPELINE_SYNC) if self.pipeline else None)

    def _complete(self, result: PGresult) -> None:
        self._partial = None
        self.ready.append(result)
        # Outside a pipeline, a command lasts until the server is ready for another.
        if self.pipeline:
            self.ready.append(None)
            if self.pending[0][0] is not Command.SYNC:
                self.pending.popleft()
