"""Quotes values and names for SQL, as libpq does."""

import re
from collections.abc import Buffer

from psycopg import errors

from scission_runtime.libpq.connection import PGconn


class Escaping:
    def __init__(self, conn: PGconn | None = None) -> None:
        self.conn = conn

    def _doubled(self, data: Buffer, characters: str) -> bytes:
        """Works on characters, because in some encodings the second byte of one can look like a backslash."""
        encoding = self.conn._encoding if self.conn else "ascii"
        encoding = "latin-1" if encoding == "ascii" else encoding
        try:
            text = bytes(data).partition(b"\0")[0].decode(encoding)
        except UnicodeDecodeError:
            raise errors.OperationalError("escaping failed: invalid multibyte character") from None
        # The server goes by bytes, and in Shift JIS 2004 the byte of a backslash is a yen sign.
        for character in characters.encode().decode(encoding):
            text = text.replace(character, character * 2)
        return text.encode(encoding)

    def _has_standard_strings(self) -> bool:
        return not self.conn or self.conn.parameter_status(b"standard_conforming_strings") == b"on"

    def _check_connection(self) -> None:
        if not self.conn:
            raise errors.OperationalError("escaping failed: no connection provided")

    def escape_literal(self, data: Buffer) -> bytes:
        self._check_connection()
        escaped = self._doubled(data, "'\\")
        return (b" E'%b'" if b"\\" in escaped else b"'%b'") % escaped

    def escape_identifier(self, data: Buffer) -> bytes:
        self._check_connection()
        return b'"%b"' % self._doubled(data, '"')

    def escape_string(self, data: Buffer) -> bytes:
        return self._doubled(data, "'" if self._has_standard_strings() else "'\\")

    def escape_bytea(self, data: Buffer) -> bytes:
        if not self.conn:
            return re.sub(rb"[^ -&(-\[\]-~]", lambda found: b"\\%03o" % ord(found[0]), bytes(data))
        return (b"\\x" if self._has_standard_strings() else b"\\\\x") + bytes(data).hex().encode()

    def unescape_bytea(self, data: Buffer) -> bytes:
        escaped = bytes(data)
        if escaped.startswith(b"\\x"):
            return bytes.fromhex(escaped[2:].decode())
        return re.sub(rb"\\(?:\\|([0-3][0-7]{2}))", lambda one: bytes([int(one[1], 8)]) if one[1] else b"\\", escaped)
