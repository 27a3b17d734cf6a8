"""orjson, optimised for speed, which is why it is chosen."""

from native.build import Build
from native.recipe import Recipe
from native.recipes import pyo3
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "3.13.0"
SDIST = PyPIFile(f"orjson-{VERSION}.tar.gz", "d1de5eb04485110c5da4c657e49168995d55e076b1ce60f1a042e254f4186c4f")
LINUX = PyPIFile(
    f"orjson-{VERSION}-cp314-cp314-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
    "58a9619d88f8818d9ab6b39d70d203789457ba13c1ed5d274f33ce9ae7e81a36",
)
MODULE = "orjson.orjson"


def make(build: Build) -> Wheel:
    source = build.unpack(SDIST)
    library = pyo3.compile_crate(build, source, "orjson", opt_level="3")
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension(MODULE, build.link(MODULE, [library]))
    # The licence is the first comment of the header.
    notice = (source / "include/yyjson/yyjson.h").read_bytes().partition(b"*/")
    wheel.files[f"{wheel.dist_info}/licenses/yyjson/LICENSE"] = b"".join(notice[:2])
    return wheel


RECIPE = Recipe("orjson", VERSION, make, SDIST)
