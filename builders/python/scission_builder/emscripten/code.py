"""Removes exception handlers from a function, since the host has no instructions for exceptions.

No handler could ever run: every function that throws is one of the support library's, and stops the instance.
A regular expression skips the other instructions, because a loop in Python over millions of them takes many seconds.
"""

import re
from collections.abc import Callable

from scission_builder.webassembly import MalformedError, Reader

_BLOCK, _LOOP, _IF, _TRY, _CATCH, _THROW, _RETHROW = 0x02, 0x03, 0x04, 0x06, 0x07, 0x08, 0x09
_END, _BR_TABLE, _DELEGATE, _CATCH_ALL = 0x0B, 0x0E, 0x18, 0x19

_NUMBER = rb"[\x80-\xff]*+[\x00-\x7f]"
#: Each instruction that has no part in the nesting of blocks, with its operands. The most frequent come first.
_PLAIN = [
    rb"[\x20-\x24\x41\x42\x0c\x0d\x10\x25\x3f\x40\xd0\xd2]" + _NUMBER,
    rb"[\x45-\xc4\x00\x01\x05\x0f\x1a\x1b\xd1]",
    rb"[\x28-\x3e\x11]" + _NUMBER * 2,
    rb"\x43.{4}|\x44.{8}|\x1c\x01.",
    # Saturating conversions and bulk memory.
    rb"\xfc(?:[\x00-\x07]|[\x09\x0b]" + _NUMBER + rb"|[\x08\x0a]" + _NUMBER * 2 + rb")",
    # SIMD: with an address, an address and a lane, 16 bytes, a lane, or nothing.
    rb"\xfd[\x00-\x0b\x5c\x5d]" + _NUMBER * 2,
    rb"\xfd[\x54-\x5b]" + _NUMBER * 2 + rb".",
    rb"\xfd(?:[\x0c\x0d].{16}|[\x15-\x22].|[\x0e-\x14\x23-\x53\x5e-\x7f]|[\x80-\xff]\x01)",
]
_NESTING = [rb"\x0b", rb"[\x02-\x04]" + _NUMBER]
_SKIP_PLAIN = re.compile(rb"(?:%b)*+" % b"|".join(_PLAIN), re.DOTALL).match
_SKIP_NESTING_TOO = re.compile(rb"(?:%b)*+" % b"|".join([*_PLAIN[:3], *_NESTING, *_PLAIN[3:]]), re.DOTALL).match


class UnsupportedError(Exception):
    """The message completes a sentence whose subject is the extension."""


def without_handlers(body: bytes) -> bytes:
    """Turns each `try` into a `block`, which branches count in the same way."""
    reader = Reader(body)
    reader.each(lambda local: (local.number(), local.byte()))
    parts, kept_from = [], 0
    while (opcode := _next(reader, _SKIP_NESTING_TOO)) is not None:
        parts += [body[kept_from : reader.at - 1], bytes([_BLOCK if opcode == _TRY else _END])]
        kept_from = reader.at
        if opcode == _TRY:
            reader.number()
            continue
        if opcode in (_THROW, _RETHROW):
            raise UnsupportedError("throws exceptions by its own means")
        if opcode not in (_CATCH, _CATCH_ALL, _DELEGATE):
            raise _unknown(opcode)
        if opcode != _CATCH_ALL:
            reader.number()
        if opcode != _DELEGATE:
            _skip_handlers(reader)
        kept_from = reader.at
    return b"".join([*parts, body[kept_from:]])


def _skip_handlers(reader: Reader) -> None:
    """Moves past the `end` of the current `try`."""
    depth = 1
    while depth:
        opcode = _next(reader, _SKIP_PLAIN)
        if opcode is None:
            raise MalformedError("one of its functions has no end")
        if opcode in (_BLOCK, _LOOP, _IF, _TRY, _CATCH, _THROW, _RETHROW, _DELEGATE):
            reader.number()
        elif opcode not in (_END, _CATCH_ALL):
            raise _unknown(opcode)
        depth += (opcode in (_BLOCK, _LOOP, _IF, _TRY)) - (opcode in (_END, _DELEGATE))


def _next(reader: Reader, skip: Callable[[bytes, int], re.Match[bytes] | None]) -> int | None:
    """Reads the next opcode that is not skipped, or returns None at the end of the function."""
    while skipped := skip(reader.data, reader.at):
        reader.at = skipped.end()
        if not reader.has_more():
            break
        if (opcode := reader.byte()) != _BR_TABLE:
            return opcode
        for _ in range(reader.number() + 1):
            reader.number()
    return None


def _unknown(opcode: int) -> UnsupportedError:
    return UnsupportedError(f"has an instruction that is not supported (opcode {opcode:#04x})")
