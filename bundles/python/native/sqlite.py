"""Makes CPython's `_sqlite3` module use the SQLite that is in `_clibs`.

componentize-py links SQLite into libpython with no full-text search, time zones or random seed, and exports nothing
by which to add them. So in the finished component, each SQLite function that libpython calls becomes a call through
the table to ours, and the rest of that SQLite is emptied so that no server compiles it. No index or address moves.
"""

import re

from native import wasm
from native.cache import BuildError
from scission_builder.webassembly import Library, Reader, Section, Sort, number, sized

_FUNCTION_NAMES = 1
#: `call`, whose function index the linker pads to five bytes.
_CALL = re.compile(rb"\x10([\x80-\xff]{4}\x00)")
_NO_LOCALS, _UNREACHABLE, _END = b"\x00", b"\x00", b"\x0b"
_LOCAL_GET, _I32_CONST, _CALL_INDIRECT = b"\x20", b"\x41", b"\x11"


def redirect(component: bytes, slots: dict[str, int]) -> bytes:
    """`slots` has the table slot of each function of our SQLite."""
    [libpython] = [library for library in wasm.shared_libraries(component) if "Py_Initialize" in wasm.exports(library)]
    # A module is a section of the component, so its size comes before it.
    return component.replace(sized(libpython), sized(_rewrite(Library(libpython), slots)))


def _function_names(library: Library) -> dict[int, str]:
    for reader in (Reader(content) for kind, content in library.sections if kind == Section.CUSTOM):
        if reader.name() == "name":
            while reader.has_more():
                kind, content = reader.byte(), reader.sized()
                if kind == _FUNCTION_NAMES:
                    return dict(Reader(content).each(lambda entry: (entry.number(), entry.name())))
    raise BuildError("libpython does not name its functions, so its SQLite cannot be replaced")


def _rewrite(library: Library, slots: dict[str, int]) -> bytes:
    names, first = _function_names(library), sum(one.sort == Sort.FUNCTION for one in library.imports)
    bodies = dict(enumerate(library.entries(Section.CODE, Reader.sized), first))
    types = dict(enumerate(library.entries(Section.FUNCTION, Reader.number), first))
    # A signature is a tag, the parameters and the results.
    parameters = library.entries(Section.TYPE, lambda reader: (reader.byte(), reader.sized(), reader.sized())[1])
    # SQLite is the last object file in the library. The check below fails if that changes.
    sqlite = range(min(index for index, name in names.items() if name.startswith("sqlite3")), first + len(bodies))
    callers = (body for index, body in bodies.items() if index not in sqlite)
    called = {Reader(operand).number() for body in callers for operand in _CALL.findall(body)}
    needed = {names[index] for index in called if index in sqlite}
    if needed != slots.keys():
        raise BuildError(f"clibs/sqlite.c must list just what libpython calls; see {sorted(needed ^ slots.keys())}")
    for index in sqlite:
        slot, signature = slots.get(names[index]), types[index]
        code = _UNREACHABLE if slot is None else _forward(slot, signature, len(parameters[signature]))
        bodies[index] = _NO_LOCALS + code + _END
    library.replace(Section.CODE, [sized(body) for body in bodies.values()])
    return library.encode()


def _forward(slot: int, signature: int, parameter_count: int) -> bytes:
    arguments = b"".join(_LOCAL_GET + number(index) for index in range(parameter_count))
    # A constant is signed, so it gets a last byte of zero.
    constant = bytes(byte | 0x80 for byte in number(slot)) + b"\x00"
    return arguments + _I32_CONST + constant + _CALL_INDIRECT + number(signature) + number(0)
