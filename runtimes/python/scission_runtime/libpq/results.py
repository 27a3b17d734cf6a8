"""A command's result: its rows, or the server's report of an error."""

import struct
from collections.abc import Sequence

from psycopg.pq._enums import ExecStatus
from psycopg.pq.misc import PGresAttDesc, strip_severity

_COLUMN = struct.Struct("!IhIhih")
_length_at = struct.Struct("!i").unpack_from
_LABELS = {"D": b"DETAIL", "H": b"HINT", "q": b"QUERY", "W": b"CONTEXT"}
#: The commands whose tag ends with a number of rows.
_COUNTING = (b"COPY ", b"DELETE ", b"FETCH ", b"INSERT ", b"MERGE ", b"MOVE ", b"SELECT ", b"UPDATE ")


class PGresult:
    def __init__(self, status: int, columns: Sequence[PGresAttDesc] = ()) -> None:
        self.status = int(status)
        self.columns = columns
        self.rows: list[list[bytes | None]] = []
        self.parameter_types: Sequence[int] = ()
        self.report: dict[str, bytes] = {}
        self.command_status = self.error_message = b""

    def add_row(self, content: bytes) -> None:
        row: list[bytes | None] = []
        end = 2
        for _ in self.columns:
            start = end + 4
            (length,) = _length_at(content, end)
            end = start + max(length, 0)
            row.append(content[start:end] if length >= 0 else None)
        self.rows.append(row)

    def clear(self) -> None:
        self.rows = []

    def get_error_message(self, encoding: str = "utf-8") -> str:
        return clean(self.error_message, encoding)

    def error_field(self, code: int) -> bytes | None:
        return self.report.get(chr(code))

    def get_value(self, row: int, column: int) -> bytes | None:
        return self.rows[row][column]

    @property
    def ntuples(self) -> int:
        return len(self.rows)

    @property
    def nfields(self) -> int:
        return len(self.columns)

    @property
    def nparams(self) -> int:
        return len(self.parameter_types)

    @property
    def binary_tuples(self) -> int:
        return int(bool(self.columns) and all(column.format for column in self.columns))

    @property
    def command_tuples(self) -> int | None:
        count = self.command_status.rpartition(b" ")[2]
        return int(count) if self.command_status.startswith(_COUNTING) and count.isdigit() else None

    def param_type(self, index: int) -> int:
        return self.parameter_types[index]

    def _field(self, column: int, name: str) -> int:
        return getattr(self.columns[column], name) if column < len(self.columns) else 0

    def fname(self, column: int) -> bytes | None:
        return self.columns[column].name if column < len(self.columns) else None

    def ftable(self, column: int) -> int:
        return self._field(column, "tableid")

    def ftablecol(self, column: int) -> int:
        return self._field(column, "columnid")

    def fformat(self, column: int) -> int:
        return self._field(column, "format")

    def ftype(self, column: int) -> int:
        return self._field(column, "typid")

    def fmod(self, column: int) -> int:
        return self._field(column, "atttypmod")

    def fsize(self, column: int) -> int:
        return self._field(column, "typlen")


def clean(message: bytes, encoding: str) -> str:
    return str(strip_severity(message.decode(encoding, "replace"))) or "no error details available"


def columns_of(description: bytes) -> list[PGresAttDesc]:
    columns, start = [], 2
    for _ in range(int.from_bytes(description[:2])):
        end = description.index(0, start)
        table, number, kind, size, modifier, encoding = _COLUMN.unpack_from(description, end + 1)
        columns.append(PGresAttDesc(description[start:end], table, number, encoding, kind, size, modifier))
        start = end + 1 + _COLUMN.size
    return columns


def of_copy(status: int, content: bytes) -> PGresult:
    formats = struct.iter_unpack("!h", content[3:])
    return PGresult(status, [PGresAttDesc(None, 0, 0, encoding, 0, 0, 0) for (encoding,) in formats])


def of_report(content: bytes, status: int = ExecStatus.FATAL_ERROR, query: bytes = b"") -> PGresult:
    result = PGresult(status)
    report = result.report = {chr(field[0]): field[1:] for field in content.split(b"\0") if field}
    lines = [report.get("S", b"ERROR") + b":  " + report.get("M", b"")]
    if query and report.get("P", b"").isdigit():
        lines.append(_pointer(query.decode(errors="surrogateescape"), int(report["P"]) - 1))
    lines += [label + b":  " + report[code] for code, label in _LABELS.items() if code in report]
    result.error_message = b"\n".join([*lines, b""])
    return result


def _pointer(query: str, position: int) -> bytes:
    """Shows the line that has the error, cut to 60 characters as libpq cuts it."""
    start = query.rfind("\n", 0, position) + 1
    line, column = query[start:].partition("\n")[0].replace("\t", " "), position - start
    end = min(len(line), max(column + 10, 60))
    begin = max(end - 60, 0)
    prefix = f"LINE {query.count('\n', 0, position) + 1}: {'...' * (begin > 0)}"
    shown = f"{prefix}{line[begin:end]}{'...' * (end < len(line))}\n{' ' * (len(prefix) + column - begin)}^"
    return shown.encode(errors="surrogateescape")
