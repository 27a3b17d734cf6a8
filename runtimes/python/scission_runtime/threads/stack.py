"""A thread's stack of Python frames, which can be suspended unless a C function on it has work left to do.

A C function that only passes a call on, as a bound method or `functools.partial` does, can be dropped from the stack.
Any other, such as `sorted` or the one that resumes a generator, pins the stack in place.
"""

import opcode
import sys
from collections.abc import Callable
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from types import BuiltinMethodType, FrameType, FunctionType, MethodType
from typing import Any

import _frames

_CALL, _CALL_KW, _CALL_EX, _FOR_ITER = (
    opcode.opmap[name] for name in ("CALL", "CALL_KW", "CALL_FUNCTION_EX", "FOR_ITER")
)
#: The lengths of instructions, in code units.
_LENGTHS = {opcode.opmap[name]: 1 + count for name, count in vars(opcode)["_inline_cache_entries"].items()}
_CallableIterator = type(iter(int, 0))
_NOT_A_LOOP = object()


@dataclass(slots=True)
class _Call:
    """An instruction that was calling C when its frame was suspended."""

    frame: FrameType
    operand_count: int
    length: int
    #: Those that `Context.run` entered, outermost first.
    contexts: list[Context]
    #: A loop over `iter(function, sentinel)` jumps this far when it gets the sentinel.
    sentinel: object = _NOT_A_LOOP
    loop_length: int = 0


class Stack:
    def __init__(self) -> None:
        self._state = _frames.new_state()
        #: The calls that are off the C stack, outermost first.
        self._calls: list[_Call] = []

    def advance(self, function: Callable[[], object]) -> bool:
        """Continues the stack or, if it is empty, calls the function on it. Returns false if it is suspended again."""
        calls, value, error = self._calls, None, None
        if not calls:
            return _frames.call_in(self._state, function) is not _frames.SUSPENDED
        while calls:
            enter = [context.run for call in calls[:-1] for context in call.contexts]
            try:
                value, error = _frames.call_in(self._state, *enter, _continue, calls, value, error), None
            except BaseException as raised:
                if not calls:
                    raise
                error = raised.with_traceback(raised.__traceback__ and raised.__traceback__.tb_next)
            if value is _frames.SUSPENDED:
                return False
        return True

    def is_pinned(self) -> bool:
        return self._calls_on_c_stack() is None

    def suspend(self) -> bool:
        """Returns true once the stack has been continued, or false at once if it is pinned."""
        calls = self._calls_on_c_stack()
        if calls is None:
            return False
        calls.insert(0, _Call(sys._getframe(), 3, _LENGTHS[_CALL], []))
        plan = [(call.frame, call.operand_count, call.length) for call in calls]
        self._calls += reversed(calls)
        _frames.unwind(plan)
        # This frame must not refer to itself, or its callers' variables would outlive them.
        del calls, plan
        return True

    def _calls_on_c_stack(self) -> list[_Call] | None:
        # A profiler would be called while the stack unwinds.
        if sys.getprofile():
            return None
        calls = []
        for frame, function in _frames.entries(self._calls[-1].frame if self._calls else None):
            if not (call := function and _call_of(frame, function)):
                return None
            calls.append(call)
        return calls


def _continue(calls: list[_Call], value: Any, error: BaseException | None) -> Any:
    """Ends the innermost call with a value or an error. The frames below that call then run on."""
    call = calls.pop()
    offset = call.length
    if call.sentinel is not _NOT_A_LOOP and (
        isinstance(error, StopIteration) if error else call.sentinel is value or call.sentinel == value
    ):
        offset, error = offset + call.loop_length, None
    _frames.return_to(calls[-1].frame if calls else None, offset)
    if error is None:
        return value
    original = error.__traceback__, error.__context__
    try:
        raise error
    except BaseException:
        # A bare `raise` changes neither of these.
        error.__traceback__, error.__context__ = original
        raise


def _call_of(frame: FrameType, function: FunctionType) -> _Call | None:
    """Returns None unless the frame's instruction does nothing but call the function and take its result."""
    code, position = frame.f_code.co_code, frame.f_lasti
    operation, argument = code[position], code[position + 1]
    call = _Call(frame, 0, _LENGTHS.get(operation, 1), [])
    if operation in (_CALL, _CALL_KW):
        call.operand_count = argument + (2 if operation == _CALL else 3)
        operands = _frames.operands(frame, call.operand_count)
    elif operation == _CALL_EX:
        call.operand_count = 4
        found = _frames.operands(frame, 4)
        operands = [found[0], *found[1]] if len(found) > 1 and type(found[1]) is tuple else []
    elif operation == _FOR_ITER and code[position - 4] != opcode.EXTENDED_ARG:
        call.loop_length = argument + (code[position - 1] << 8 if code[position - 2] == opcode.EXTENDED_ARG else 0)
        operands = _loop_operands(call)
    else:
        return None
    return call if operands and _final_callee(operands, call.contexts) is function else None


def _loop_operands(call: _Call) -> list[Any]:
    found = _frames.operands(call.frame, 1)
    # The iterator will not learn that it has ended, so only the loop, the list and this call may refer to it.
    if not found or type(found[0]) is not _CallableIterator or sys.getrefcount(found[0]) > 3:
        return []
    function, call.sentinel = found[0].__reduce__()[1]  # type: ignore[str-unpack]
    # Unwinding compares the sentinel with a placeholder.
    return [] if isinstance(type(call.sentinel).__eq__, FunctionType) else [function]


def _final_callee(operands: list[Any], contexts: list[Context]) -> object:
    """Follows a call, given as the callable and its arguments, through the C functions that only pass it on."""
    while operands:
        callee, *values = operands
        kind = type(callee)
        if kind is FunctionType:
            return callee
        if kind is MethodType:
            operands = [callee.__func__, callee.__self__, *values]
        elif kind is BuiltinMethodType and type(callee.__self__) is Context and callee.__name__ == "run":
            operands = [Context.run, callee.__self__, *values]
        elif callee is Context.run:
            contexts.append(values[0])
            operands = values[1:]
        elif (method := kind.__call__) is partial.__call__:
            operands = [callee.func, *callee.args, *values]
        elif method is staticmethod.__call__:
            operands = [callee.__func__, *values]
        else:
            return method
    return None
