"""What a wheel's tags say about the code in it."""

import re
import sys
from enum import IntEnum
from functools import cache

_OWN_INTERPRETER = f"cp3{sys.version_info.minor}"
_WASI_PLATFORM = "wasi_0_0_0_wasm32"
#: The Emscripten ABI of this version of Python (PEP 783).
_EMSCRIPTEN_PLATFORM = "pyemscripten_2026_0_wasm32"


class Kind(IntEnum):
    """From the least preferred. Plain Python comes before WebAssembly, because it needs no linking."""

    #: For another machine or another Python, so that only its Python files can be used.
    FOREIGN = 0
    EMSCRIPTEN = 1
    WASI = 2
    PURE = 3


def _tags_of(filename: str) -> list[str]:
    return filename.removesuffix(".whl").split("-")[-3:]


def kind_of(filename: str) -> Kind:
    return _kind(*_tags_of(filename)) if filename.endswith(".whl") else Kind.PURE


def is_webassembly(filename: str) -> bool:
    """Returns whether the wheel's extensions are WebAssembly for this Python."""
    return kind_of(filename) in (Kind.EMSCRIPTEN, Kind.WASI)


def fitness(filename: str) -> tuple[int, ...] | None:
    """Ranks a wheel. Any wheel for Python 3 has usable Python files, but Linux and this Python are preferred."""
    return _fitness(*_tags_of(filename))


@cache
def _fitness(interpreters: str, abis: str, platforms: str) -> tuple[int, ...] | None:
    if "py3" not in interpreters and "cp3" not in interpreters:
        return None
    kind = _kind(interpreters, abis, platforms)
    return kind, "linux" in platforms, _OWN_INTERPRETER in interpreters, "x86_64" in platforms


@cache
def _kind(interpreters: str, abis: str, platforms: str) -> Kind:
    if platforms == "any":
        return Kind.PURE
    minors = [int(minor or 0) for minor in re.findall(r"(?:cp|py)3(\d{0,3})", interpreters)]
    is_stable = not {"abi3", "none"}.isdisjoint(abis.split(".")) and min(minors, default=0) <= sys.version_info.minor
    if is_stable or _OWN_INTERPRETER in abis.split("."):
        if _WASI_PLATFORM in platforms.split("."):
            return Kind.WASI
        if _EMSCRIPTEN_PLATFORM in platforms.split("."):
            return Kind.EMSCRIPTEN
    return Kind.FOREIGN
