"""Builds `_frames`, the loader's own extension that suspends threads. Its C is in runtimes/python."""

from pathlib import Path

from native import cache, toolchain
from native.build import Build

SOURCE = Path(__file__).parents[3] / "runtimes/python/frames/_frames.c"
#: CPython's internal headers need these from pyconfig.h too. They do not affect the layout of a frame.
_SETTINGS = ["HAVE_PTHREAD_STUBS", "HAVE_SYS_TIME_H", "ALIGNOF_MAX_ALIGN_T=16", "SIZEOF_TIME_T=8", "SIZEOF_LONG_LONG=8"]


def make() -> bytes:
    tools = toolchain.install(None)
    directory = cache.ROOT / "build" / tools.key / "frames"
    with cache.locked(directory):
        directory.mkdir(exist_ok=True)
        build = Build(tools, directory, 1)
        flags = ["-O2", "-DNDEBUG", "-Wall", "-Werror", *(f"-D{setting}" for setting in _SETTINGS)]
        return build.link("_frames", build.compile("module", [SOURCE], flags)).read_bytes()
