"""Adds the shared libraries that a package's extensions need, such as the C++ library, and no others."""

import json
import os
import shutil
from functools import cache

from scission_builder.problem import BuildError
from scission_builder.webassembly import Library
from scission_runtime import extensions
from scission_runtime.package import Record
from scission_runtime.system import NATIVE

#: The first that exports a symbol provides it, and each is initialised before the next.
_NAMES = ("libsupport.so", "libc++abi.so", "libc++.so")
#: The host's limit.
_MOST_LIBRARIES = 160


def _read(path: str) -> Library:
    with open(path, "rb") as file:
        return Library(file.read())


@cache
def _of_loader() -> frozenset[str]:
    with open(f"{NATIVE}/symbols.json", "rb") as file:
        return frozenset(json.load(file))


@cache
def _shared() -> dict[str, Library]:
    return {name: _read(f"{NATIVE}/{name}") for name in _NAMES if os.path.isfile(f"{NATIVE}/{name}")}


@cache
def _providers() -> dict[str, str]:
    """Maps each symbol that the loader lacks to the shared library that has it."""
    shared = reversed(_shared().items())
    return {symbol: name for name, library in shared for symbol in library.exported() - _of_loader()}


def is_defined(symbol: str) -> bool:
    return symbol in _of_loader() or symbol in _providers()


def add_shared(root: str, record: Record) -> None:
    wanted: set[str] = set()
    pending = [_read(f"{root}/{path}") for path in record.libraries]
    for library in pending:
        for name in {_providers()[symbol] for symbol in library.needed() & _providers().keys()} - wanted:
            wanted.add(name)
            pending.append(_shared()[name])
    for name in wanted:
        os.makedirs(f"{root}/{extensions.SHARED}", exist_ok=True)
        shutil.copyfile(f"{NATIVE}/{name}", f"{root}/{extensions.SHARED}/{name}")
    record.libraries[:0] = [f"{extensions.SHARED}/{name}" for name in _NAMES if name in wanted]
    if len(record.libraries) > _MOST_LIBRARIES:
        raise BuildError(
            f"the packages have {len(record.libraries)} native libraries, and a function can link at most "
            f"{_MOST_LIBRARIES}; remove the packages that it does not use"
        )
