"""Tells from an entry point's parameters how it is to be called, and refuses one that could never answer."""

import dis
import enum
import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import partial
from inspect import Parameter
from itertools import pairwise
from typing import Any

from scission_runtime.entry import EntryError

_ADVICE = "take none, and use `flask.request`; or be a WSGI or ASGI application"
#: An annotation may name something that is imported only for type checkers.
_signature = partial(inspect.signature, annotation_format=Format.FORWARDREF)


class Interface(enum.Enum):
    """Each value is the number of arguments."""

    VIEW = 0
    WSGI = 2
    ASGI = 3


def of(function: Callable[..., Any], file: str) -> Interface:
    required = [one for one in _parameters(function) if one.default is one.empty and not _is_variadic(one)]
    names = [one.name for one in required]
    if inspect.isasyncgenfunction(function):
        raise EntryError("the function is an async generator; return a response, or use a plain generator", file)
    if not names:
        return Interface.VIEW
    is_lambda = names in (["event", "context"], ["event", "ctx"])
    is_possible = len(names) == 3 or (len(names) == 2 and not inspect.iscoroutinefunction(function))
    # Both kinds of application answer by calling their last argument.
    if is_possible and not is_lambda and required[-1].kind != Parameter.KEYWORD_ONLY and _may_call(function, names[-1]):
        return Interface(len(names))
    like = ", like a handler for AWS Lambda" if is_lambda else ""
    raise EntryError(f"the function takes arguments ({', '.join(names)}){like}; it must {_ADVICE}", file)


def _is_variadic(parameter: Parameter) -> bool:
    return parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    """A decorator's own parameters count, unless it passes on whatever it is given."""
    try:
        outer = list(_signature(function, follow_wrapped=False).parameters.values())
    except ValueError:
        outer = None
    if outer is not None and not any(one.kind == Parameter.VAR_POSITIONAL for one in outer):
        return outer
    try:
        inner = list(_signature(function).parameters.values())
    except ValueError:
        return []
    # The decorator may supply those that need a keyword.
    return [one for one in inner if one.kind != Parameter.KEYWORD_ONLY or not hasattr(function, "__wrapped__")]


def _may_call(function: Callable[..., Any], name: str) -> bool:
    """Returns false only if the function ignores the parameter, or just uses its attributes."""
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return True
    code = function.__code__
    if name not in code.co_varnames or name in code.co_cellvars or {"locals", "vars", "__call__"} & {*code.co_names}:
        return True
    for step, following in pairwise(dis.get_instructions(code)):
        if "LOAD_FAST" in step.opname:
            *others, last = step.argval if isinstance(step.argval, tuple) else [step.argval]
            if name in others or (name == last and following.opname not in ("LOAD_ATTR", "STORE_ATTR")):
                return True
    return False
