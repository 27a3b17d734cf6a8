"""xxhash, which LangChain's packages need: two C files."""

from native import casts
from native.build import Build
from native.recipe import Recipe
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "4.1.0"
SDIST = PyPIFile(f"xxhash-{VERSION}.tar.gz", "c9b288e4c1f5dae54417bc8a05e6f6daf505783d916b4783f4dd2f2e7d5db486")
LINUX = PyPIFile(
    f"xxhash-{VERSION}-cp314-cp314-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl",
    "947868e22608b7bdee242532e707e63d22abf70d05d158640ca2ab94596d63ec",
)
MODULE = "xxhash._xxhash"


def make(build: Build) -> Wheel:
    tree = build.unpack(SDIST)
    library = tree / "deps/xxhash"
    flags = ["-O2", "-DNDEBUG", f"-I{library}"]
    objects = build.compile("xxhash", [casts.padded(build, tree / "src/_xxhash.c", flags), library / "xxhash.c"], flags)
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension(MODULE, build.link(MODULE, objects))
    wheel.add_licence("xxhash", library / "LICENSE")
    return wheel


RECIPE = Recipe("xxhash", VERSION, make, SDIST)
