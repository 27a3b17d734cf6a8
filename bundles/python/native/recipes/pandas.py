"""pandas, compiled against the headers of our numpy."""

import zipfile
from pathlib import Path

from native import cache, recipe
from native.build import Build
from native.recipe import Recipe, files_of
from native.recipes import numpy
from native.recipes.meson import CYTHON, MesonProject
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "3.1.2"
SDIST = PyPIFile(f"pandas-{VERSION}.tar.gz", "66c6613dbc2b5e47c1e716d8b74e78849e19ec8ef61b60d4752e725bf61e758b")
LINUX = PyPIFile(
    f"pandas-{VERSION}-cp314-cp314-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl",
    "e197a15ffe7a712afedbbf28cd3d4149bbf1f08a2bfad48c86141fcf22ec5d01",
)


def make(build: Build) -> Wheel:
    source, declarations = build.unpack(SDIST, files_of(__name__)), _numpy_declarations(build)
    python = build.python_with(CYTHON, "meson==1.13.1", "versioneer==0.30")
    properties = {"numpy-include-dir": str(declarations / "numpy/_core/include")}
    project = MesonProject(build, source, python, python.with_name("meson"), properties, {"PYTHONPATH": declarations})
    project.configure()
    wheel = Wheel.from_linux(LINUX, exclude=["pandas/conftest.py"])
    project.copy_sources(wheel)
    project.add_extensions(wheel)
    # The patches assume our numpy's default integer, which the makers' own WebAssembly wheels lack.
    metadata, pin = f"{wheel.dist_info}/METADATA", f"Requires-Dist: numpy=={numpy.VERSION}\n".encode()
    wheel.files[metadata] = wheel.files[metadata].replace(b"Requires-Dist: numpy", pin + b"Requires-Dist: numpy", 1)
    return wheel


def _numpy_declarations(build: Build) -> Path:
    """Unpacks what C and Cython need of numpy's wheel."""
    directory = build.directory / "declarations"
    with zipfile.ZipFile(recipe.wheel(numpy.RECIPE.name, build.toolchain, build.jobs)) as wheel:
        for name in wheel.namelist():
            if name.endswith((".h", ".pxd")):
                cache.write_if_changed(directory / name, wheel.read(name))
    return directory


RECIPE = Recipe("pandas", VERSION, make, SDIST)
