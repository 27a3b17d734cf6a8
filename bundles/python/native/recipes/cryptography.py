"""cryptography, with OpenSSL linked statically."""

from native.build import Argument, Build
from native.recipe import Recipe, files_of
from native.recipes import cffi, openssl, pyo3
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "51.0.1"
SDIST = PyPIFile(f"cryptography-{VERSION}.tar.gz", "1f763c5bcb70bd3edcf94ba085ea576de3e1f8ca77703b7c06838a67762d7483")
LINUX = PyPIFile(
    f"cryptography-{VERSION}-cp311-abi3-manylinux_2_28_x86_64.whl",
    "da039a0be9bf0d9f45d9993dc73335791f254049fb0acedf83b8af86d6dd99d4",
)
MODULE = "cryptography.hazmat.bindings._rust"
PATCHED = "cryptography/hazmat/bindings/openssl/binding.py"


def make(build: Build) -> Wheel:
    libraries = openssl.compile_libraries(build)
    env: dict[str, Argument] = {
        "OPENSSL_STATIC": "1",
        "OPENSSL_LIB_DIR": libraries,
        "OPENSSL_INCLUDE_DIR": libraries / "include",
        # This Python generates the C source of the cffi bindings.
        "PYO3_PYTHON": build.python_with(f"cffi=={cffi.VERSION}", "pycparser==3.12", "setuptools==84.2.1"),
    }
    source = build.unpack(SDIST, files_of(__name__)) / "src"
    library = pyo3.compile_crate(build, source / "rust", "cryptography_rust", env=env)
    wheel = Wheel.from_linux(LINUX)
    wheel.files[PATCHED] = (source / PATCHED).read_bytes()
    wheel.add_extension(MODULE, build.link(MODULE, [library]))
    wheel.add_licence("openssl", libraries / "LICENSE.txt")
    return wheel


RECIPE = Recipe("cryptography", VERSION, make, SDIST)
