"""Finds C functions that CPython would call with more arguments than they take.

That works on Linux, so it is common in getters and `METH_NOARGS` methods. In WebAssembly the call stops the instance.
"""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from native.build import Argument, Build
from native.cache import BuildError

_CAST = re.compile(r"^(?P<place>\S+): warning: cast from '[^']*\(\*\)\((?P<parameters>[^']*)\)'.*? to '(?P<type>\w+)'", re.M)
#: A method with keywords has more parameters than its cast, and is cast back before it is called.
_FEWEST_PARAMETERS = {"PyCFunction": 2, "getter": 2, "setter": 3}


def check(build: Build, source: Path, flags: Sequence[Argument]) -> None:
    warnings = ["-Wno-everything", "-Wcast-function-type-mismatch"]
    command = [build.toolchain.cc, "-c", "-fsyntax-only", *flags, *warnings, source]
    casts = _CAST.finditer(subprocess.run(command, capture_output=True, text=True, check=True).stderr)
    places = [c["place"] for c in casts if c["parameters"].count(",") + 1 < _FEWEST_PARAMETERS.get(c["type"], 0)]
    if places:
        raise BuildError("\n".join(["patch the functions that are cast here, which lack a parameter:", *places]))
