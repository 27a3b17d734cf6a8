"""Reads and writes the parts of a WebAssembly shared library that linking depends on."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

MAGIC = b"\0asm\1\0\0\0"
#: The modules whose imports are plain symbols, in the dynamic linking convention.
_SYMBOL_MODULES = ("env", "GOT.mem", "GOT.func")
#: What the linker itself gives to every library.
_FROM_LINKER = {"memory", "__indirect_function_table", "__stack_pointer", "__memory_base", "__table_base"}
_IMPORT_INFO, _WEAK = 4, 1


class MalformedError(Exception):
    pass


class Section(IntEnum):
    CUSTOM, TYPE, IMPORT, FUNCTION, TABLE, MEMORY, GLOBAL, EXPORT, START, ELEMENT, CODE, DATA, DATA_COUNT, TAG = range(
        14
    )


class Sort(IntEnum):
    FUNCTION, TABLE, MEMORY, GLOBAL, TAG = range(5)


class Reader:
    def __init__(self, data: bytes, at: int = 0) -> None:
        self.data, self.at = data, at

    def has_more(self) -> bool:
        return self.at < len(self.data)

    def take(self, count: int) -> bytes:
        start, self.at = self.at, self.at + count
        if self.at > len(self.data):
            raise MalformedError("it is cut short")
        return self.data[start : self.at]

    def byte(self) -> int:
        if self.at >= len(self.data):
            raise MalformedError("it is cut short")
        self.at += 1
        return self.data[self.at - 1]

    def number(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise MalformedError("it has a number that is too long")

    def sized(self) -> bytes:
        return self.take(self.number())

    def name(self) -> str:
        try:
            return self.sized().decode()
        except UnicodeDecodeError:
            raise MalformedError("it has a name that is not UTF-8") from None

    def each[T](self, read: Callable[[Reader], T]) -> list[T]:
        return [read(self) for _ in range(self.number())]


def number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)


def sized(content: bytes | str) -> bytes:
    content = content.encode() if isinstance(content, str) else content
    return number(len(content)) + content


def vector(items: list[bytes]) -> bytes:
    return number(len(items)) + b"".join(items)


@dataclass
class Import:
    module: str
    name: str
    sort: int
    #: Its type or limits, as they are encoded.
    description: bytes

    @classmethod
    def read(cls, reader: Reader) -> Import:
        module, name, sort = reader.name(), reader.name(), reader.byte()
        start = reader.at
        if sort > Sort.TAG:
            raise MalformedError(f"its import {name!r} is of an unknown kind")
        if sort in (Sort.TABLE, Sort.GLOBAL, Sort.TAG):
            reader.byte()
        flags_or_index = reader.number()
        if sort in (Sort.TABLE, Sort.MEMORY):
            for _ in range(1 + (flags_or_index & 1)):
                reader.number()
        return cls(module, name, sort, reader.data[start : reader.at])

    @property
    def symbol(self) -> str:
        return self.name if self.module in _SYMBOL_MODULES else f"{self.module}.{self.name}"

    def encode(self) -> bytes:
        return sized(self.module) + sized(self.name) + bytes([self.sort]) + self.description


@dataclass
class Export:
    name: str
    sort: int
    index: int

    @classmethod
    def read(cls, reader: Reader) -> Export:
        return cls(reader.name(), reader.byte(), reader.number())

    def encode(self) -> bytes:
        return sized(self.name) + bytes([self.sort]) + number(self.index)


class Library:
    """Raises MalformedError for a file that is not a shared library. The host validates the code itself."""

    def __init__(self, content: bytes) -> None:
        if not content.startswith(MAGIC):
            raise MalformedError("it is not a WebAssembly module")
        reader = Reader(content, len(MAGIC))
        self.sections: list[tuple[int, bytes]] = []
        while reader.has_more():
            self.sections.append((reader.byte(), reader.sized()))
        if not self.sections or self.sections[0][0] or Reader(self.sections[0][1]).name() != "dylink.0":
            raise MalformedError("it has no dylink.0 section, so it was not linked with -shared")
        self.imports = self.entries(Section.IMPORT, Import.read)
        self.exports = self.entries(Section.EXPORT, Export.read)
        self.exported = {export.name for export in self.exports}

    def entries[T](self, section: Section, read: Callable[[Reader], T]) -> list[T]:
        return next((Reader(content).each(read) for kind, content in self.sections if kind == section), [])

    def replace(self, section: Section, entries: list[bytes]) -> None:
        self.sections = [(kind, vector(entries) if kind == section else content) for kind, content in self.sections]

    def rename_imports(self, symbols: dict[str, str]) -> None:
        """Leaves alone a symbol that the library defines itself."""
        renamed = self.needed() & symbols.keys()
        for one in self.imports:
            if one.symbol in renamed:
                one.name, one.module = symbols[one.symbol], one.module if one.module in _SYMBOL_MODULES else "env"

    def needed(self) -> set[str]:
        """Returns the symbols that must come from other libraries."""
        return {one.symbol for one in self.imports} - self.exported - _FROM_LINKER

    def weak(self) -> set[str]:
        """Returns the symbols that may be missing."""
        reader = Reader(self.sections[0][1])
        reader.name()
        while reader.has_more():
            kind, content = reader.byte(), reader.sized()
            if kind == _IMPORT_INFO:
                flagged = Reader(content).each(lambda entry: (entry.name(), entry.name(), entry.number()))
                return {name for _, name, flags in flagged if flags & _WEAK}
        return set()

    def encode(self) -> bytes:
        self.replace(Section.IMPORT, [one.encode() for one in self.imports])
        self.replace(Section.EXPORT, [one.encode() for one in self.exports])
        return MAGIC + b"".join(bytes([kind]) + sized(content) for kind, content in self.sections)
