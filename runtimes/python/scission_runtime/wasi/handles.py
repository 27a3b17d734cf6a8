"""Cheaper WASI handles. The bindings give each a `weakref.finalize`, which is a third of a small request's time."""

import weakref
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from wit_world.imports import types

_finalize = weakref.finalize


class _Finalizer:
    """A finalizer that only its handle refers to, so it can clean up when it is itself dropped."""

    __slots__ = ("_drop", "_values")

    def __init__(self, _handle: object, drop: Callable[..., None], *values: Any) -> None:
        self._drop: Callable[..., None] | None = drop
        self._values = values

    def detach(self) -> tuple[None, Any, Any, None]:
        drop, self._drop = self._drop, None
        return None, drop, self._values, None

    def __del__(self) -> None:
        if self._drop:
            self._drop(*self._values)


def offer_to_bindings() -> None:
    """componentize-py takes `weakref.finalize` once, after it has imported the component's module."""
    vars(types)["weakref"] = SimpleNamespace(finalize=_Finalizer)
    vars(weakref)["finalize"] = _Finalizer


def restore() -> None:
    vars(weakref)["finalize"] = _finalize
