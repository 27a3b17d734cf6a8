"""setjmp and longjmp for C libraries, without the exception instructions that the host lacks.

Every function between a setjmp and its longjmp must be compiled with this, and be in the same extension. So a jump
cannot cross the C library, as from a callback of qsort, or CPython. files/longjmp/compiler.py says how it works.
"""

import shlex
import sys
from dataclasses import replace
from pathlib import Path

from native import cache
from native.build import Build
from native.recipe import files_of

FILES = files_of(__name__)


def includes(build: Build) -> list[str]:
    """Returns the flags for any code that includes <setjmp.h>."""
    directory = build.directory / "include/longjmp"
    cache.write_if_changed(directory / "setjmp.h", (FILES / "setjmp.h").read_bytes())
    return [f"-I{directory}"]


def enable(build: Build) -> Build:
    """Returns a build whose `compile` gives code that may use longjmp."""
    script = (FILES / "compiler.py").read_bytes()
    # The compiler's path changes with the script, so that ninja compiles everything again.
    directory = build.directory / f"longjmp-{cache.key(script)}"
    cache.write_if_changed(directory / "compiler.py", script)
    command = [sys.executable, "-IS", directory / "compiler.py", build.toolchain.cc, *includes(build)]
    cache.write_if_changed(directory / "cc", f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n', 0o755)
    return replace(build, toolchain=replace(build.toolchain, cc=directory / "cc"))


def runtime(build: Build) -> list[Path]:
    """Returns the objects to link with such code. `build` must be the ordinary one."""
    return build.compile("longjmp", [FILES / "runtime.c"], ["-O2"])
