"""Checks the libraries of a WebAssembly wheel, and adapts those that were not built with this release."""

import hashlib
import re
from functools import cache
from pathlib import Path

from scission_builder.problem import BuildError
from scission_builder.tags import Kind, kind_of
from scission_builder.webassembly import Library, MalformedError
from scission_runtime.package import canonical
from scission_runtime.system import NATIVE

#: The support library's versions note the draw, so that the loader can refuse a snapshot.
_WATCHED = {name: f"watched_{name}" for name in ("arc4random", "arc4random_buf", "arc4random_uniform", "getentropy")}
_WATCHED["wasi_snapshot_preview1.random_get"] = "watched_random_get"
#: These draw random bytes only to seed their hash tables.
_ONLY_HASH_SEEDS = ("jiter", "pydantic-core", "rpds-py")


class RefusedError(Exception):
    """The wheel is valid, but its native code cannot run here."""


@cache
def revision() -> str:
    """Returns a digest of all that adapting depends on, so that another release does not reuse its results."""
    here = Path(__file__)
    inputs = [here, here.with_name("webassembly.py"), *here.parent.glob("emscripten/*.py"), *Path(NATIVE).iterdir()]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(inputs))).hexdigest()


def adapt(wheel: str, contents: dict[str, bytes]) -> dict[str, bytes]:
    """Maps the libraries' paths to their contents, with any that are not Python modules first."""
    # This import is deferred because its regular expressions are slow to compile.
    from scission_builder import emscripten

    adapted = []
    for path, content in contents.items():
        try:
            library = Library(content)
            if kind_of(wheel) == Kind.EMSCRIPTEN:
                emscripten.convert(library)
        except MalformedError as error:
            raise BuildError(f"{wheel} is not a usable wheel: {path} is not a shared library, as {error}") from None
        except emscripten.UnsupportedError as error:
            raise RefusedError(f"{path.rpartition('/')[2].partition('.')[0]} {error}") from None
        if canonical(wheel.partition("-")[0]) not in _ONLY_HASH_SEEDS:
            library.rename_imports(_WATCHED)
        is_module = any(name.startswith("PyInit") for name in library.exported)
        adapted.append((is_module, re.sub(r"-emscripten\.so$", "-wasi.so", path), library.encode()))
    return {path: content for _, path, content in sorted(adapted)}
