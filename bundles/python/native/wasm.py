"""Reads the little that is needed of WebAssembly binaries, all of which come from pinned tools."""

from collections.abc import Iterator

from scission_builder.webassembly import Export, Reader, Section

MAGIC = b"\0asm"
_HEADER_BYTES = 8
#: The kind of a component's section that holds a module.
_CORE_MODULE = 1
#: The part of the name section that names the module. It comes first.
_MODULE_NAME = 0


def shared_libraries(component: bytes) -> list[bytes]:
    return [module for module in _sections(component, _CORE_MODULE) if _custom_section(module, "dylink.0")]


def exports(module: bytes) -> list[str]:
    return [one.name for section in _sections(module, Section.EXPORT) for one in Reader(section).each(Export.read)]


def module_name(module: bytes) -> str | None:
    section = _custom_section(module, "name")
    if section is None or not section.has_more() or section.byte() != _MODULE_NAME:
        return None
    return Reader(section.sized()).name()


def _custom_section(module: bytes, name: str) -> Reader | None:
    sections = map(Reader, _sections(module, Section.CUSTOM))
    return next((section for section in sections if section.name() == name), None)


def _sections(binary: bytes, wanted: int) -> Iterator[bytes]:
    reader = Reader(binary, _HEADER_BYTES)
    while reader.has_more():
        kind, content = reader.byte(), reader.sized()
        if kind == wanted:
            yield content
