"""libwebp, with its libraries for animations and metadata."""

from native.build import Build
from native.recipes.c_library import FLAGS, CLibrary
from native.sources import Crate

SOURCE = Crate("libwebp-sys", "0.14.5", "e9f5fb44f18054c7f3ceaab5c75ee33077edc79a25de3420eb8d7efda7b3de0e")
#: The endings of files that have code only for other processors.
_OTHER_PROCESSORS = ("_avx2", "_mips32", "_mips_dsp_r2", "_msa", "_neon", "_sse2", "_sse41")


def make(build: Build) -> CLibrary:
    root = build.unpack(SOURCE) / "vendor"
    found = sorted([*root.glob("src/*/*.c"), *root.glob("sharpyuv/*.c")])
    sources = [path for path in found if not path.stem.endswith(_OTHER_PROCESSORS)]
    objects = build.compile("libwebp", sources, [*FLAGS, "-msimd128", f"-I{root}", "-DWEBP_EXTERN=extern"])
    return CLibrary("libwebp", [f"-I{root}/src"], build.archive("webp", objects), [root / "COPYING", root / "PATENTS"])
