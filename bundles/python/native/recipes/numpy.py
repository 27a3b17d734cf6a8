"""numpy, with its own fallback for BLAS. The patches make it answer as on 64-bit Linux; each says how."""

from native import cache
from native.build import Build
from native.recipe import Recipe, files_of
from native.recipes.meson import CYTHON, MesonProject
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "2.6.0"
SDIST = PyPIFile(f"numpy-{VERSION}.tar.gz", "6fcc9ec1756182441386a98badcdda90f3f4146b80732bbb8dd0f46e2e5ac42f")
LINUX = PyPIFile(
    f"numpy-{VERSION}-cp314-cp314-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
    "36bd76d5de4638a9e9557e867de74853b309235e7fb4861a41ad8cc88b8c800a",
)
OPTIONS = [
    "-Dblas=none",
    "-Dlapack=none",
    *(f"-Ddisable-{part}=true" for part in ("threading", "optimization", "highway")),
]
#: The files of the wheel that describe the build, and where meson writes them.
GENERATED = {
    "numpy/__config__.py": "numpy/__config__.py",
    "numpy/_core/include/numpy/_numpyconfig.h": "numpy/_core/_numpyconfig.h",
}


def make(build: Build) -> Wheel:
    source = build.unpack(SDIST, files_of(__name__))
    for path in files_of(__name__).glob("float_*"):
        cache.write_if_changed(source / "numpy/_core/src/umath" / path.name, path.read_bytes())
    meson = source / "vendored-meson/meson/meson.py"
    project = MesonProject(build, source, build.python_with(CYTHON), meson, {"longdouble_format": "IEEE_QUAD_LE"})
    project.configure(OPTIONS)
    wheel = Wheel.from_linux(LINUX, exclude=["numpy/conftest.py", "numpy/*/lib/*", "numpy/random/_examples/*"])
    project.copy_sources(wheel)
    project.add_extensions(wheel)
    for name, generated in GENERATED.items():
        # The paths of the build's tools would differ between machines.
        wheel.files[name] = (project.output / generated).read_bytes().replace(bytes(cache.ROOT), b"")
    return wheel


RECIPE = Recipe("numpy", VERSION, make, SDIST)
