"""A thread's stack of Python frames, which can be suspended unless a C function on it has work left to do.

A C function that only passes a call on, as a bound method or `functools.partial` does, can be dropped from the stack.
Any other, such as `sorted`, pins the stack in place, unless `ending_of` can do the rest of its work.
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

#: What a call returned, or else what it raised.
type Outcome = tuple[Any, BaseException | None]
#: Does the work that a dropped C function had left, to the outcome of what it called.
type Ending = Callable[[Any, BaseException | None], Outcome]

_CALL, _CALL_KW, _CALL_EX, _FOR_ITER = (
    opcode.opmap[name] for name in ("CALL", "CALL_KW", "CALL_FUNCTION_EX", "FOR_ITER")
)
#: The lengths of instructions, in code units.
_LENGTHS = {opcode.opmap[name]: 1 + count for name, count in vars(opcode)["_inline_cache_entries"].items()}
_CallableIterator = type(iter(int, 0))
_NO_SENTINEL, _PLACEHOLDER = object(), object()
#: If set, this is given a call of a C function, with the function or generator that C called. It may know the ending.
ending_of: Callable[[list[Any], object], Ending | None] | None = None


@dataclass(slots=True)
class _Call:
    """An instruction that was calling C when its frame was suspended."""

    frame: FrameType
    operand_count: int
    length: int
    #: Those that `Context.run` entered, outermost first.
    contexts: list[Context]
    #: A loop jumps this far when its iterator ends, as `iter(function, sentinel)` does when it gets the sentinel.
    loop_length: int = 0
    sentinel: object = _NO_SENTINEL
    ending: Ending | None = None


class Construction:
    """The ending of a call of a class, which is in `__init__`. Unwinding brings out the instance."""

    instance: object

    def __call__(self, value: Any, error: BaseException | None) -> Outcome:
        if value is not None and error is None:
            error = TypeError(f"__init__() should return None, not {type(value).__name__!r}")
        return self.instance, error


class Stack:
    def __init__(self) -> None:
        self._state = _frames.new_state()
        #: The calls that are off the C stack, outermost first.
        self._calls: list[_Call] = []
        self._is_unwinding = False
        self._construction: Construction | None = None

    def advance(self, function: Callable[[], object]) -> bool:
        """Continues the stack or, if it is empty, calls the function on it. Returns false if it is suspended again."""
        calls, value, error = self._calls, None, None
        if not calls:
            return not self._has_unwound(_frames.call_in(self._state, function))
        while calls:
            enter = [context.run for call in calls[:-1] for context in call.contexts]
            try:
                value, error = _frames.call_in(self._state, *enter, _continue, calls, value, error), None
            except BaseException as raised:
                if not calls:
                    raise
                error = raised.with_traceback(raised.__traceback__ and raised.__traceback__.tb_next)
            if self._has_unwound(value):
                return False
        return True

    def _has_unwound(self, value: object) -> bool:
        if not self._is_unwinding:
            return False
        if self._construction:
            self._construction.instance = value
        self._is_unwinding, self._construction = False, None
        return True

    def is_pinned(self) -> bool:
        return self._calls_on_c_stack() is None

    def suspend(self) -> bool:
        """Returns true once the stack has been continued, or false at once if it is pinned."""
        calls = self._calls_on_c_stack()
        if calls is None:
            return False
        calls.insert(0, _Call(sys._getframe(), 4, _LENGTHS[_CALL], []))
        plan = [(call.frame, call.operand_count, call.length) for call in calls]
        self._construction = next(iter(_constructions(calls)), None)
        self._calls += reversed(calls)
        self._is_unwinding = True
        _frames.unwind(plan, None if self._construction else _PLACEHOLDER)
        # This frame must not refer to itself, or its callers' variables would outlive them.
        del calls, plan
        return True

    def _calls_on_c_stack(self) -> list[_Call] | None:
        # A profiler would be called while the stack unwinds.
        if sys.getprofile():
            return None
        calls: list[_Call] = []
        for frame, function in _frames.entries(self._calls[-1].frame if self._calls else None):
            if function is None or not (call := _call_of(frame, function)):
                return None
            calls.append(call)
        # `__init__` must get None, which a sentinel might equal, and the instance then takes the place of that.
        count = len(_constructions(calls))
        return None if count > 1 or (count and any(call.sentinel is not _NO_SENTINEL for call in calls)) else calls


def _constructions(calls: list[_Call]) -> list[Construction]:
    return [call.ending for call in calls if type(call.ending) is Construction]


def _continue(calls: list[_Call], value: Any, error: BaseException | None) -> Any:
    """Ends the innermost call with a value or an error. The frames below that call then run on."""
    call = calls.pop()
    offset = call.length
    if call.ending:
        value, error = call.ending(value, error)
    if call.loop_length and (isinstance(error, StopIteration) if error else _is_sentinel(call.sentinel, value)):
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


def _is_sentinel(sentinel: object, value: object) -> bool:
    return sentinel is not _NO_SENTINEL and (sentinel is value or sentinel == value)


def _call_of(frame: FrameType, function: object) -> _Call | None:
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
    if not (operands := _final_call(operands, call.contexts)):
        return None
    if operands[0] is function or type(operands[0]).__call__ is function:
        return call
    call.ending = ending_of(operands, function) if ending_of else None
    return call if call.ending else None


def _loop_operands(call: _Call) -> list[Any]:
    found = _frames.operands(call.frame, 1)
    if found and type(found[0]) is not _CallableIterator:
        return [next, *found]
    # The iterator will not learn that it has ended, so only the loop, the list and this call may refer to it.
    if not found or sys.getrefcount(found[0]) > 3:
        return []
    function, call.sentinel = found[0].__reduce__()[1]
    # Unwinding compares the sentinel with a placeholder.
    return [] if isinstance(type(call.sentinel).__eq__, FunctionType) else [function]


def _final_call(operands: list[Any], contexts: list[Context]) -> list[Any]:
    """Follows a call, given as the callable and its arguments, through the C functions that only pass it on."""
    while operands:
        callee, *values = operands
        kind = type(callee)
        if kind is FunctionType:
            break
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
            break
    return operands
