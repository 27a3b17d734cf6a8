"""rpds-py, which jsonschema needs."""

from native.build import Build
from native.recipe import Recipe, files_of
from native.recipes import pyo3
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "2026.12.2"
SDIST = PyPIFile(f"rpds_py-{VERSION}.tar.gz", "25ef24f80492d603a231817ccbbb31c89807cc871b4cc092f326eb16d2682f81")
LINUX = PyPIFile(
    f"rpds_py-{VERSION}-cp314-cp314-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
    "94f02e36e78c3da7d0b2121d5ceb98602c459f3ff73da535482ebf8d1579b60b",
)
MODULE = "rpds.rpds"


def make(build: Build) -> Wheel:
    library = pyo3.compile_crate(build, build.unpack(SDIST, files_of(__name__)), "rpds")
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension(MODULE, build.link(MODULE, [library]))
    return wheel


RECIPE = Recipe("rpds_py", VERSION, make, SDIST)
