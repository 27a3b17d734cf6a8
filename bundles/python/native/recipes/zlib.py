"""zlib. libpython has a copy, but does not export it."""

from native.build import Build
from native.recipes.c_library import FLAGS, CLibrary
from native.sources import Crate

SOURCE = Crate("libz-sys", "1.1.33", "fee3f59f4321dab0c78d828942e7aa09d0bd8ad6e78a501977e6bf3d02938045")


def make(build: Build) -> CLibrary:
    root = build.unpack(SOURCE) / "src/zlib"
    objects = build.compile("zlib", sorted(root.glob("*.c")), [*FLAGS, "-DHAVE_UNISTD_H"])
    return CLibrary("zlib", [f"-I{root}"], build.archive("z", objects), [root / "LICENSE"])
