"""Finds C functions that CPython would call with more arguments than they take.

That works on Linux, so it is common in getters and `METH_NOARGS` methods. In WebAssembly the call stops the instance.
"""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from native import cache
from native.build import Argument, Build
from native.cache import BuildError

_CAST = re.compile(
    r"^(?P<place>\S+): warning: cast from '[^']*\(\*\)\((?P<parameters>[^']*)\)'.*? to '(?P<type>\w+)'", re.M
)
#: A method with keywords has more parameters than its cast, and is cast back before it is called.
_FEWEST_PARAMETERS = {"PyCFunction": 2, "getter": 2, "setter": 3}


def _find(build: Build, source: Path, flags: Sequence[Argument]) -> list[re.Match[str]]:
    warnings = ["-Wno-everything", "-Wcast-function-type-mismatch"]
    command = [build.toolchain.cc, "-c", "-fsyntax-only", *flags, *warnings, source]
    casts = _CAST.finditer(subprocess.run(command, capture_output=True, text=True, check=True).stderr)
    return [cast for cast in casts if cast["parameters"].count(",") + 1 < _FEWEST_PARAMETERS.get(cast["type"], 0)]


def check(build: Build, source: Path, flags: Sequence[Argument]) -> None:
    if places := [cast["place"] for cast in _find(build, source, flags)]:
        raise BuildError("\n".join(["patch the functions that are cast here, which lack a parameter:", *places]))


def padded(build: Build, source: Path, flags: Sequence[Argument]) -> Path:
    """Returns a copy of the source, in which each such cast is of a wrapper that drops the last argument."""
    if not (casts := _find(build, source, flags)):
        return source
    lines, wrappers = source.read_text().split("\n"), {}
    for cast in casts:
        index, kind = int(cast["place"].split(":")[-2]) - 1, cast["type"]
        if found := re.search(rf"\({kind}\) *(\w+)", lines[index]):
            name, parameters = found[1], "abc"[: _FEWEST_PARAMETERS[kind]]
            result = "int " if kind == "setter" else "void *"
            head = f"static {result}padded_{name}({', '.join(f'void *{one}' for one in parameters)})"
            wrappers[head] = f"{head} {{ return {name}({', '.join(parameters[:-1])}); }}"
            lines[index] = lines[index].replace(found[0], f"({kind})padded_{name}")
    copy = build.directory / "padded" / source.name
    cache.write_if_changed(copy, "\n".join([*(f"{head};" for head in wrappers), *lines, *wrappers.values(), ""]))
    check(build, copy, flags)
    return copy
