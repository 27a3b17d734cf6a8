"""PyNaCl, with the libsodium that its sdist carries. paramiko needs it."""

from native import cache
from native.build import Build
from native.recipe import Recipe, files_of
from native.recipes import cffi
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "1.6.2"
SDIST = PyPIFile(f"pynacl-{VERSION}.tar.gz", "018494d6d696ae03c7e656e5e74cdfd8ea1326962cc401bcf018f1ed8436811c")
LINUX = PyPIFile(
    f"pynacl-{VERSION}-cp38-abi3-manylinux_2_34_x86_64.whl",
    "c8a231e36ec2cab018c4ad4358c386e36eede0319a0c41fed24f840b1dac59f6",
)
MODULE = "nacl._sodium"
#: These take the place of libsodium's configure script, which is slower than the compilation.
DEFINES = ("CONFIGURED", "NATIVE_LITTLE_ENDIAN", "HAVE_POSIX_MEMALIGN", "HAVE_C_VARARRAYS", "HAVE_WEAK_SYMBOLS")
GENERATE = "import runpy, sys; runpy.run_path(sys.argv[1])['ffi'].emit_c_code(sys.argv[2])"


def make(build: Build) -> Wheel:
    tree = build.unpack(SDIST, files_of(__name__)) / "src"
    sodium, bindings = tree / "libsodium/src/libsodium", build.directory / "_sodium.c"
    cache.write_if_changed(sodium / "include/sodium/version.h", (tree / "libsodium/builds/msvc/version.h").read_bytes())
    python = build.python_with(f"cffi=={cffi.VERSION}", "pycparser==3.12", "setuptools==84.2.1")
    build.run(python, "-c", GENERATE, tree / "bindings/build.py", bindings)
    flags = ["-fno-strict-aliasing", "-fwrapv", f"-I{sodium}/include", f"-I{sodium}/include/sodium"]
    flags += ["-fvisibility=hidden", "-DSODIUM_STATIC", *(f"-D{name}" for name in DEFINES)]
    library = build.archive("sodium", build.compile("sodium", sorted(sodium.rglob("*.c")), ["-O2", *flags]))
    objects = build.compile("bindings", [bindings], ["-Os", "-DNDEBUG", *flags])
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension(MODULE, build.link(MODULE, [*objects, library]))
    wheel.add_licence("libsodium", tree / "libsodium/LICENSE")
    return wheel


RECIPE = Recipe("pynacl", VERSION, make, SDIST)
