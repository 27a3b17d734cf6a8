"""lxml, from the C that its sdist has. The modules that it compiles only for speed stay in Python."""

from native.build import Build
from native.recipe import Recipe, files_of
from native.recipes import libxml2, zlib
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "6.2.1"
SDIST = PyPIFile(f"lxml-{VERSION}.tar.gz", "6cb01e7459e7a99d0e446ef323ec4e2c50549407d606756d1ed5f3e0dc82b8c6")
LINUX = PyPIFile(
    f"lxml-{VERSION}-cp314-cp314-manylinux_2_26_x86_64.manylinux_2_28_x86_64.whl",
    "2f42f649a9d5939a73f2a09da4fce97f18f4017a7c54e07f14dcda3e710550a8",
)
#: Cython's code mostly calls CPython, so more optimisation would only make it larger and slower to build.
_FLAGS = ["-O1", "-DNDEBUG", "-fno-strict-overflow", "-DCYTHON_CLINE_IN_TRACEBACK=0", "-w"]


def make(build: Build) -> Wheel:
    files = files_of(__name__)
    source = build.unpack(SDIST, files) / "src/lxml"
    z = zlib.make(build)
    xml = libxml2.make_libxml2(build, z)
    xslt = libxml2.make_libxslt(build, xml)
    flags = [*_FLAGS, f"-I{source}", f"-I{source}/includes", *xslt.includes]
    shared = [*build.compile("iconv", [files / "iconv.c"], _FLAGS), xslt.archive, xml.archive, z.archive]
    # The headers describe the libraries in the Linux wheel.
    wheel = Wheel.from_linux(LINUX, exclude=["lxml/includes/*lib*/*.h"])
    for name in ("etree", "objectify"):
        objects = build.compile(name, [source / f"{name}.c"], flags)
        wheel.add_extension(f"lxml.{name}", build.link(f"lxml.{name}", [*objects, *shared, *libxml2.LINK_FLAGS]))
    wheel.files["lxml/html/diff.py"] = (source / "html/diff.py").read_bytes()
    wheel.files["lxml/_iconv.py"] = (files / "_iconv.py").read_bytes()
    for library in (xml, xslt, z):
        for licence in library.licences:
            wheel.add_licence(library.name, licence)
    return wheel


RECIPE = Recipe("lxml", VERSION, make, SDIST)
