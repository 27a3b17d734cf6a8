"""pydantic-core, at the version that the newest pydantic pins."""

from native.build import Build
from native.recipe import Recipe, files_of
from native.recipes import pyo3
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "2.50.5"
SDIST = PyPIFile(f"pydantic_core-{VERSION}.tar.gz", "1e740886083ff95530d694e6a3f09ed914bcf92a496d16acd307c6c3484fc36d")
LINUX = PyPIFile(
    f"pydantic_core-{VERSION}-cp314-cp314-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
    "88b543705849d0c59343f97c38296dbf59eb7b3c9565bd4fe1ed638ba38da5ed",
)
MODULE = "pydantic_core._pydantic_core"


def make(build: Build) -> Wheel:
    library = pyo3.compile_crate(build, build.unpack(SDIST, files_of(__name__)), "_pydantic_core")
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension(MODULE, build.link(MODULE, [library]))
    return wheel


RECIPE = Recipe("pydantic_core", VERSION, make, SDIST)
