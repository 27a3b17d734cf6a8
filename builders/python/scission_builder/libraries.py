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
def _shared(name: str) -> Library:
    return _read(f"{NATIVE}/{name}")


@cache
def _provider_of(symbol: str) -> str | None:
    """Returns the shared library for a symbol that the loader lacks. A library is read only once it is asked."""
    return None if symbol in _of_loader() else next((name for name in _NAMES if symbol in _shared(name).exported), None)


def is_defined(symbol: str) -> bool:
    return symbol in _of_loader() or _provider_of(symbol) is not None


def add_shared(root: str, record: Record) -> None:
    wanted: set[str] = set()
    pending = [_read(f"{root}/{path}") for path in record.libraries]
    for library in pending:
        for name in set(filter(None, map(_provider_of, library.needed()))) - wanted:
            wanted.add(name)
            pending.append(_shared(name))
    for name in wanted:
        os.makedirs(f"{root}/{extensions.SHARED}", exist_ok=True)
        shutil.copyfile(f"{NATIVE}/{name}", f"{root}/{extensions.SHARED}/{name}")
    record.libraries[:0] = [f"{extensions.SHARED}/{name}" for name in _NAMES if name in wanted]
    if len(record.libraries) > _MOST_LIBRARIES:
        raise BuildError(
            f"the packages have {len(record.libraries)} native libraries, and a function can link at most "
            f"{_MOST_LIBRARIES}; remove the packages that it does not use"
        )
