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

_ADVICE = "take none, and use `flask.request`; or be a WSGI or ASGI application, or Lambda's (event, context)"
#: An annotation may name something that is imported only for type checkers.
_signature = partial(inspect.signature, annotation_format=Format.FORWARDREF)


class Interface(enum.Enum):
    """Each value is a choice for `--signature`."""

    VIEW = "fission"
    WSGI = "wsgi"
    ASGI = "asgi"
    LAMBDA = "lambda"
    LAMBDA_V1 = "lambda-v1"


_ARGUMENTS = {
    Interface.VIEW: (),
    Interface.WSGI: ("environ", "start_response"),
    Interface.ASGI: ("scope", "receive", "send"),
    Interface.LAMBDA: ("event", "context"),
    Interface.LAMBDA_V1: ("event", "context"),
}


def of(function: Callable[..., Any], file: str) -> Interface:
    parameters = _parameters(function)
    required = [one for one in parameters if one.default is one.empty and not _is_variadic(one)]
    names = [one.name for one in required]
    if inspect.isasyncgenfunction(function):
        raise EntryError("the function is an async generator; return a response, or use a plain generator", file)
    if not names:
        return Interface.VIEW
    if names == ["ws", "clients"]:
        raise EntryError("Fission's WebSocket form, (ws, clients), needs gevent; use an ASGI application instead", file)
    if required[-1].kind != Parameter.KEYWORD_ONLY:
        is_possible = len(names) == 3 or (len(names) == 2 and not inspect.iscoroutinefunction(function))
        # Both kinds of application answer by calling their last argument.
        may_be_application = is_possible and _may_call(function, names[-1])
        if len(names) <= 2 and _is_lambda(function, parameters, may_be_application):
            return Interface.LAMBDA
        if may_be_application:
            return Interface.WSGI if len(names) == 2 else Interface.ASGI
    raise EntryError(f"the function takes arguments ({', '.join(names)}); it must {_ADVICE}", file)


def accepts(function: Callable[..., Any], kind: Interface) -> bool:
    """Whether the function can be given the arguments of the interface."""
    try:
        signature = _signature(function, follow_wrapped=False)
    except ValueError:
        return True
    try:
        signature.bind(*_ARGUMENTS[kind])
    except TypeError:
        return False
    return True


def check(function: Callable[..., Any], kind: Interface, file: str) -> None:
    if not accepts(function, kind):
        call = f"--signature {kind.value} calls the function with ({', '.join(_ARGUMENTS[kind])})"
        raise EntryError(f"{call}, which it cannot take; change the signature, or --entrypoint", file)


def _is_lambda(function: Callable[..., Any], parameters: list[Parameter], may_be_wsgi: bool) -> bool:
    if len(parameters) < 2 or parameters[1].kind in (Parameter.KEYWORD_ONLY, Parameter.VAR_KEYWORD):
        return False
    first, second = (one.name.strip("_").lower() for one in parameters[:2])
    is_event, is_context = first.endswith(("event", "evt")), second.endswith(("context", "ctx"))
    if may_be_wsgi:
        return is_context and not first.startswith("env")
    return is_event or is_context or getattr(function, "__name__", None) == "lambda_handler"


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
