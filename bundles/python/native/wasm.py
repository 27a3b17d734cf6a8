"""Reads the little that is needed of WebAssembly binaries, all of which come from pinned tools."""

from collections.abc import Iterator
from io import BytesIO

MAGIC = b"\0asm"
_HEADER_BYTES = 8
_CUSTOM, _CORE_MODULE, _EXPORT = 0, 1, 7


def shared_libraries(component: bytes) -> list[bytes]:
    modules = [content for kind, content in _sections(component) if kind == _CORE_MODULE]
    return [module for module in modules if _custom_section(module, "dylink.0")]


def exports(module: bytes) -> Iterator[str]:
    for section in (BytesIO(content) for kind, content in _sections(module) if kind == _EXPORT):
        for _ in range(_number(section)):
            yield _name(section)
            _kind, _index = section.read(1), _number(section)


def module_name(module: bytes) -> str | None:
    section = _custom_section(module, "name")
    if section is None or section.read(1) != b"\0":
        return None
    _size = _number(section)
    return _name(section)


def _custom_section(module: bytes, name: str) -> BytesIO | None:
    sections = (BytesIO(content) for kind, content in _sections(module) if kind == _CUSTOM)
    return next((section for section in sections if _name(section) == name), None)


def _sections(binary: bytes) -> Iterator[tuple[int, bytes]]:
    stream = BytesIO(binary)
    stream.seek(_HEADER_BYTES)
    while kind := stream.read(1):
        yield kind[0], stream.read(_number(stream))


def _name(stream: BytesIO) -> str:
    return stream.read(_number(stream)).decode()


def _number(stream: BytesIO) -> int:
    """Reads an unsigned LEB128 number."""
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte & 0x7F | _number(stream) << 7
