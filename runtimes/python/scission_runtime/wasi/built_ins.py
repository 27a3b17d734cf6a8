"""Replaces a module's built-in functions with ones in Python that behave as the built-ins do."""

import os
from collections.abc import Callable
from types import ModuleType
from typing import Any


class _BuiltIn(staticmethod):  # type: ignore[type-arg]
    """Unlike a function, this does not become a method in a class. Like one, it is copied and pickled by name."""

    def __reduce__(self) -> str:
        return self.__name__


def replace(module: ModuleType, **functions: Callable[..., Any]) -> None:
    for name, function in functions.items():
        original = vars(module).get(name)
        vars(module)[name] = replacement = _BuiltIn(function)
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if original in able:
                able.add(replacement)
        vars(replacement).update(__module__=module.__name__, __name__=name, __qualname__=name)
