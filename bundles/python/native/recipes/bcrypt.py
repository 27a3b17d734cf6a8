"""bcrypt, optimised for speed, since hashing is slow by design."""

from native.build import Build
from native.recipe import Recipe
from native.recipes import pyo3
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "5.1.0"
SDIST = PyPIFile(f"bcrypt-{VERSION}.tar.gz", "2af663381d5f8846b05b05b375ec6f86f6d483990f4b902e95cf287ed86a8e77")
LINUX = PyPIFile(
    f"bcrypt-{VERSION}-cp39-abi3-manylinux_2_28_x86_64.whl",
    "516dda021fffcead050780c5cd1c80093b3ec8450f778bf897226238db444e97",
)
MODULE = "bcrypt._bcrypt"


def make(build: Build) -> Wheel:
    library = pyo3.compile_crate(build, build.unpack(SDIST) / "src/_bcrypt", "bcrypt_rust", opt_level="3")
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension(MODULE, build.link(MODULE, [library]))
    return wheel


RECIPE = Recipe("bcrypt", VERSION, make, SDIST)
