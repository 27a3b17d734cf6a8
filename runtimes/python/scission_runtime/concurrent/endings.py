"""Lets a thread be suspended in a generator, an iterator or a constructor, by doing in Python what their C has left.

Many requests' threads wait for one pool's connections in such places. If they were pinned, the first to be given a
connection would be stuck beneath the others.
"""

from functools import partial
from types import BuiltinMethodType, GeneratorType
from typing import Any

from scission_runtime.threads import stack
from scission_runtime.threads.stack import Ending, Outcome

_RESUMING_METHODS = ("__next__", "send", "throw")


def _ending_of(operands: list[Any], called: object) -> Ending | None:
    callee, *values = operands
    if type(callee).__call__ is type.__call__:
        return stack.Construction() if callee.__init__ is called else None
    if callee is next and (values[0] is called or getattr(type(values[0]), "__next__", None) is called):
        return partial(_end_step, called, values[1:])
    if type(called) is not GeneratorType:
        return None
    if type(callee) is BuiltinMethodType:
        is_resuming = callee.__self__ is called and callee.__name__ in _RESUMING_METHODS
    else:
        is_resuming = any(callee is vars(GeneratorType)[name] for name in _RESUMING_METHODS) and values[0] is called
    return partial(_end_step, called, []) if is_resuming else None


def _end_step(called: object, defaults: list[Any], value: Any, error: BaseException | None) -> Outcome:
    if error is None and type(called) is GeneratorType and not called.gi_suspended:
        error = StopIteration() if value is None else StopIteration(value)
    return (defaults[0], None) if defaults and isinstance(error, StopIteration) else (value, error)


def adapt() -> None:
    stack.ending_of = _ending_of
