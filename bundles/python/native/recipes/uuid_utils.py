"""uuid-utils, which LangChain's packages need."""

from native.build import Build
from native.recipe import Recipe, files_of
from native.recipes import pyo3
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "1.3.0"
SDIST = PyPIFile(f"uuid_utils-{VERSION}.tar.gz", "1c190a164ffaddfeb3ed5c2b01903b57330dd8857be7a63e05eda4e7c10c66b2")
LINUX = PyPIFile(
    f"uuid_utils-{VERSION}-cp310-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
    "7f389179c05939d679667b8d2aa4c021aeda2fb9002e60933cf82e3e106b784b",
)
MODULE = "uuid_utils._uuid_utils"


def make(build: Build) -> Wheel:
    library = pyo3.compile_crate(build, build.unpack(SDIST, files_of(__name__)), "uuid_utils")
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension(MODULE, build.link(MODULE, [library]))
    return wheel


RECIPE = Recipe("uuid_utils", VERSION, make, SDIST)
