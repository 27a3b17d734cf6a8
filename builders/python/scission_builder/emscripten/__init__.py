"""Converts the extensions that makers publish for Emscripten (PEP 783), so that they run on WASI's C library."""

import re

from scission_builder import libraries
from scission_builder.emscripten import code, symbols
from scission_builder.emscripten.code import UnsupportedError as UnsupportedError
from scission_builder.webassembly import Library, Reader, Section, Sort, sized

#: A refusal names no more of the imports than this.
_MOST_NAMED = 6
_SHARED_MEMORY = 0b10
#: A `long double` is aligned differently among variable arguments, which matters unless it is the first.
_LATE_LONG_DOUBLE = re.compile(rb"%(?:[ -$&-~]{1,80}%[-+ #\d.*]{0,9}|[-+ #\d.]{0,9}\*[\d.*]{0,9})L[aefg][ -~\n]*\0")


def convert(library: Library) -> None:
    """Raises UnsupportedError, with the reason, if the result might not behave as the original does."""
    library.imports = [one for one in library.imports if one.sort != Sort.TAG]
    library.exports = [one for one in library.exports if one.sort != Sort.TAG]
    library.sections = [(kind, content) for kind, content in library.sections if _is_kept(kind, content)]
    if any(one.sort == Sort.MEMORY and one.description[0] & _SHARED_MEMORY for one in library.imports):
        raise UnsupportedError("needs threads")
    needed, weak = library.needed(), library.weak()
    if unknown := sorted(symbol for symbol in needed if not _can_import(symbol, symbol in weak)):
        more = f" and {len(unknown) - _MOST_NAMED} more" if len(unknown) > _MOST_NAMED else ""
        raise UnsupportedError(f"needs Emscripten's own {', '.join(unknown[:_MOST_NAMED])}{more}")
    data = dict(library.sections).get(Section.DATA, b"")
    if any("printf" in symbol for symbol in needed) and _LATE_LONG_DOUBLE.search(data):
        raise UnsupportedError("needs Emscripten's own way to format a long double")
    library.rename_imports(symbols.REPLACED)
    bodies = library.entries(Section.CODE, Reader.sized)
    library.replace(Section.CODE, [sized(code.without_handlers(body)) for body in bodies])


def _is_kept(kind: int, content: bytes) -> bool:
    """Other custom sections describe the code as it was."""
    return Reader(content).name() in ("dylink.0", "name") if kind == Section.CUSTOM else kind != Section.TAG


def _can_import(symbol: str, is_weak: bool) -> bool:
    if not libraries.is_defined(symbols.REPLACED.get(symbol, symbol)):
        return is_weak
    return symbol in symbols.REPLACED or symbols.is_same(symbol)
