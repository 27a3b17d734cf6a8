"""jiter, the JSON parser of the openai and anthropic SDKs."""

from native.build import Build
from native.recipe import Recipe
from native.recipes import pyo3
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "0.21.0"
SDIST = PyPIFile(f"jiter-{VERSION}.tar.gz", "7c16b3907517644790b72a5c1616096caf355a018ef4431273b15493ce0b1eb8")
LINUX = PyPIFile(
    f"jiter-{VERSION}-cp314-cp314-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
    "60c07388a4a4222a42d8b3dc9f003ef051436f546a7674ab85163c9e771cea9e",
)
MODULE = "jiter.jiter"


def make(build: Build) -> Wheel:
    library = pyo3.compile_crate(build, build.unpack(SDIST) / "crates/jiter-python", "jiter_python")
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension(MODULE, build.link(MODULE, [library]))
    return wheel


RECIPE = Recipe("jiter", VERSION, make, SDIST)
