"""Pillow, with JPEG, PNG, WebP and fonts. Pillow itself reports the libraries that it was built without."""

from native import casts
from native.build import Build
from native.recipe import Recipe, files_of
from native.recipes import freetype, libjpeg, libwebp, longjmp, zlib
from native.recipes.c_library import FLAGS
from native.sources import PyPIFile
from native.wheel import Wheel

VERSION = "13.0.0"
SDIST = PyPIFile(f"pillow-{VERSION}.tar.gz", "cdcd1ba258178f7356d74170c9a81ba4eab6a5d55748bc402a5a2a6fe6be3510")
LINUX = PyPIFile(
    f"pillow-{VERSION}-cp314-cp314-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
    "e91c2b1cbeae768c98752e67e717e283d68dae45717b41f2d91eaee648e37b7d",
)
_CORE = ("_imaging", "decode", "display", "encode", "map", "outline", "path")
#: These call setjmp, and have libjpeg's callbacks.
_JUMPING = ("JpegDecode", "JpegEncode")


def make(build: Build) -> Wheel:
    source = build.unpack(SDIST, files_of(__name__)) / "src"
    jpeg, z, fonts, webp = libraries = [library.make(build) for library in (libjpeg, zlib, freetype, libwebp)]
    flags = [*FLAGS, "-msimd128", "-fno-strict-overflow", f'-DPILLOW_VERSION="{VERSION}"', "-DHAVE_LIBJPEG"]
    flags += [
        "-DHAVE_LIBZ",
        f"-I{source}",
        *longjmp.includes(build),
        *(flag for one in libraries for flag in one.includes),
    ]
    others = {"_imagingft": [fonts.archive], "_imagingmath": [], "_imagingmorph": [], "_webp": [webp.archive]}
    bindings = {name: casts.padded(build, source / f"{name}.c", flags) for name in (*_CORE, *others)}
    sources = [*(bindings[name] for name in _CORE), *sorted(source.glob("libImaging/*.c"))]
    core = build.compile("core", [path for path in sources if path.stem not in _JUMPING], flags)
    core += longjmp.enable(build).compile("jpeg", [path for path in sources if path.stem in _JUMPING], flags)
    core += build.compile("write", [files_of(__name__) / "write.c"], FLAGS)
    # Each extension takes from the archive what it needs.
    shared = [build.archive("imaging", core), *longjmp.runtime(build)]
    wheel = Wheel.from_linux(LINUX)
    wheel.files["PIL/PdfParser.py"] = (source / "PIL/PdfParser.py").read_bytes()
    imaging = build.link("PIL._imaging", [*shared, jpeg.archive, z.archive, "-Wl,--wrap=write"])
    wheel.add_extension("PIL._imaging", imaging)
    for name, archives in others.items():
        objects = build.compile(name, [bindings[name]], flags)
        wheel.add_extension(f"PIL.{name}", build.link(f"PIL.{name}", [*objects, *shared, *archives]))
    for library in libraries:
        for licence in library.licences:
            wheel.add_licence(library.name, licence)
    return wheel


RECIPE = Recipe("pillow", VERSION, make, SDIST)
