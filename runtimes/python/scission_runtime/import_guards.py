"""Tells from the stack's bytecode whether some caller is ready for the import that is under way to fail."""

import dis
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

_IMPORT_ERRORS = frozenset(("ImportError", "ModuleNotFoundError"))


def _handlers(code: CodeType, place: int) -> Iterator[range]:
    """Yields the offsets of the handler of each `try` or `with` around an instruction, from the innermost."""
    entries: list[Any] = vars(dis.Bytecode(code))["exception_entries"]

    def target_of(offset: int) -> int | None:
        return next((one.target for one in entries if one.start <= offset < one.end), None)

    target = target_of(place)
    while target is not None:
        following = target_of(target)
        # A handler is followed by its cleanup. That, and a generator's own handler, start with other instructions.
        if following is not None and code.co_code[target] == dis.opmap["PUSH_EXC_INFO"]:
            yield range(target, following, 2)
        target = following


def _guards_call(code: CodeType, handler: range, calls_importlib: bool) -> bool:
    """Frameworks catch `Exception` around all of a request, so that counts only straight around the import."""
    operations = {dis.opname[code.co_code[offset]] for offset in handler}
    mentions_error = not _IMPORT_ERRORS.isdisjoint(code.co_names)
    if "WITH_EXCEPT_START" in operations:
        return "suppress" in code.co_names and (calls_importlib or mentions_error)
    names_error = mentions_error and any(
        one.offset in handler and one.opcode in dis.hasname and one.argval in _IMPORT_ERRORS
        for one in dis.get_instructions(code)
    )
    # A handler that always raises never discards the exception.
    recovers = "POP_EXCEPT" in operations
    return (recovers or names_error) if calls_importlib else (recovers and names_error)


def has_fallback(frame: FrameType | None) -> bool:
    callee = ""
    while frame:
        code, package = frame.f_code, str(frame.f_globals.get("__name__")).partition(".")[0]
        if package not in ("importlib", "scission_runtime"):
            is_statement = code.co_code[frame.f_lasti] == dis.opmap["IMPORT_NAME"]
            handlers = _handlers(code, frame.f_lasti)
            if any(is_statement or _guards_call(code, one, callee == "importlib") for one in handlers):
                return True
        frame, callee = frame.f_back, package
    return False
