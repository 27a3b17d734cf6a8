"""regex: two C files."""

from native import casts
from native.build import Build
from native.recipe import Recipe, files_of
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "2026.12.32"
SDIST = PyPIFile(f"regex-{VERSION}.tar.gz", "cfbc5e9c225da35b048d3db929e2ab554489b734e481310fe60df1b56b91ab86")
LINUX = PyPIFile(
    f"regex-{VERSION}-cp314-cp314-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl",
    "6afd61f6c95e54ab157b773278de2e30b614e2a20cc959b114ec9cca89cae527",
)


def make(build: Build) -> Wheel:
    source = build.unpack(SDIST, files_of(__name__)) / "src"
    casts.check(build, source / "_regex.c", [])
    objects = build.compile("regex", [source / "_regex.c", source / "_regex_unicode.c"], ["-O2", "-DNDEBUG"])
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension("regex._regex", build.link("regex._regex", objects))
    return wheel


RECIPE = Recipe("regex", VERSION, make, SDIST)
