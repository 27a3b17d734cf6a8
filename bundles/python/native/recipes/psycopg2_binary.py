"""psycopg2, with libpq and OpenSSL linked statically."""

from native import casts
from native.build import Build
from native.recipe import Recipe
from native.recipes import libpq
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "2.9.13"
SDIST = PyPIFile(
    f"psycopg2_binary-{VERSION}.tar.gz", "e324ecf60f952d21dd11413b8bbed0951bbd99579a06fd06f28bfc37737cd373"
)
LINUX = PyPIFile(
    f"psycopg2_binary-{VERSION}-cp314-cp314-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
    "190c18b97d9ef72f2e88c451b6588af90d6bd7bf54cb94b963280dc86a2c7076",
)
MODULE = "psycopg2._psycopg"


def make(build: Build) -> Wheel:
    tree, client = build.unpack(SDIST), libpq.compile_library(build)
    # typecast.c includes the other files of that prefix.
    sources = [path for path in sorted(tree.glob("psycopg/*.c")) if not path.name.startswith("typecast_")]
    defines = [f"-DPSYCOPG_VERSION={VERSION} (dt dec pq3 ext lo64)", "-DHAVE_LO64", "-DNDEBUG"]
    flags = ["-Os", "-fwrapv", f"-I{tree}", *client.flags, *defines]
    objects = build.compile("psycopg", [casts.padded(build, source, flags) for source in sources], flags)
    wheel = Wheel.from_linux(LINUX)
    wheel.add_extension(MODULE, build.link(MODULE, [*objects, *client.archives]))
    for library, licence in client.licences.items():
        wheel.add_licence(library, licence)
    return wheel


RECIPE = Recipe("psycopg2_binary", VERSION, make, SDIST)
