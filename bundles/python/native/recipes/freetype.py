"""FreeType, which uses longjmp to check a font's tables and to split a large glyph. It has no WOFF2 or PNG glyphs."""

from native.build import Build
from native.recipes import longjmp
from native.recipes.c_library import FLAGS, CLibrary
from native.sources import Crate

SOURCE = Crate("freetype-sys", "0.23.0", "eab537ce43cab850c64b4cdc390ce7e4f47f877485ddc323208e268280c308ae")
_BASE = "ftbase ftbbox ftbitmap ftdebug ftglyph ftinit ftmm ftstroke ftsystem"
_MODULES = """autofit/autofit bdf/bdf cff/cff cid/type1cid gzip/ftgzip lzw/ftlzw pcf/pcf pfr/pfr psaux/psaux
    pshinter/pshinter psnames/psnames raster/raster sdf/sdf sfnt/sfnt smooth/smooth svg/svg truetype/truetype
    type1/type1 type42/type42 winfonts/winfnt"""


def make(build: Build) -> CLibrary:
    root = build.unpack(SOURCE) / "freetype2"
    sources = [root / f"src/base/{name}.c" for name in _BASE.split()]
    sources += [root / f"src/{name}.c" for name in _MODULES.split()]
    includes = [f"-I{root}/include"]
    flags = [*FLAGS, *includes, "-DFT2_BUILD_LIBRARY"]
    objects = longjmp.enable(build).compile("freetype", sources, flags)
    return CLibrary("freetype", includes, build.archive("freetype", objects), [root / "docs/FTL.TXT"])
