"""cffi, as far as compiled bindings such as cryptography's need it. See files/cffi/ffi.h."""

from native import casts
from native.build import Build
from native.recipe import Recipe, files_of
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "2.1.1"
SDIST = PyPIFile(f"cffi-{VERSION}.tar.gz", "dd31f52ea1086513bb9df30f8fcee9b8918323ae067a3d5b78bc826a000712be")
LINUX = PyPIFile(
    f"cffi-{VERSION}-cp314-cp314-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
    "b0431303acaea1089ad4b3e9ce4e6518193def1118d4073ca848635ee4ea2e96",
)
MODULE = "_cffi_backend"


def make(build: Build) -> Wheel:
    source = build.unpack(SDIST, files_of(__name__)) / "src/c/_cffi_backend.c"
    flags = [
        "-Os",
        "-Wno-deprecated-declarations",
        "-DHAVE_SYNC_SYNCHRONIZE",
        "-DNDEBUG",
        "-DUSE__THREAD",
        f"-I{files_of(__name__)}",
    ]
    # WASI cannot duplicate a descriptor, so passing a Python file as `FILE *` raises OSError.
    flags.append("-Ddup(descriptor)=(errno = ENOTSUP, -1)")
    casts.check(build, source, flags)
    objects = build.compile("cffi", [source], flags)
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension(MODULE, build.link(MODULE, objects))
    return wheel


RECIPE = Recipe("cffi", VERSION, make, SDIST)
