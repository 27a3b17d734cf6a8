"""libxml2 and libxslt, with the features that lxml's own wheels have."""

import re
from pathlib import Path

from native.build import Build
from native.recipe import files_of
from native.recipes.c_library import FLAGS, CLibrary, configure
from native.recipes.debian import DebianSource

LIBXML2 = DebianSource("libxml2", "2.15.4+dfsg", "5868d20db42ee21e4881bc53050c7fa226286a277cb3d0543f76b81f7571e934")
LIBXSLT = DebianSource("libxslt", "1.1.45", "9acfe68419c4d06a45c550321b3212762d92f41465062ca4ea19e632ee5d216e")
#: For descriptors.c.
LINK_FLAGS = ["-Wl,--wrap=dup,--wrap=close"]
_XML_FEATURES = """WITH_C14N WITH_CATALOG WITH_HTML WITH_ICONV WITH_ISO8859X WITH_OUTPUT WITH_PATTERN WITH_PUSH
    WITH_READER WITH_REGEXPS WITH_RELAXNG WITH_SAX1 WITH_SCHEMAS WITH_SCHEMATRON WITH_VALID WITH_WRITER WITH_XINCLUDE
    WITH_XPATH WITH_XPTR WITH_ZLIB HAVE_DECL_GETENTROPY HAVE_STDINT_H"""
_XSLT_FEATURES = """WITH_PROFILER HAVE_GETTIMEOFDAY HAVE_GMTIME_R HAVE_LOCALTIME_R HAVE_SNPRINTF HAVE_STAT
    HAVE_SYS_STAT_H HAVE_SYS_TIME_H HAVE_SYS_TYPES_H HAVE_UNISTD_H HAVE_VSNPRINTF"""
#: Programs, tests, and features that are off.
_NOT_LIBRARY = re.compile(r"(run|test).*|debugXML|lintmain|nanohttp|shell|xmlcatalog|xmllint|xmlmodule")


def _version(library: str, dotted: str) -> dict[str, object]:
    major, minor, patch = map(int, dotted.split("."))
    number = major * 10_000 + minor * 100 + patch
    return {f"{library}_VERSION": dotted, f"{library}_VERSION_NUMBER": number, f"{library}_VERSION_EXTRA": ""}


def make_libxml2(build: Build, zlib: CLibrary) -> CLibrary:
    root, generated = build.unpack(LIBXML2), build.directory / "include/libxml2"
    version = LIBXML2.version.removesuffix("+dfsg")
    values = dict.fromkeys(_XML_FEATURES.split(), 1) | _version("LIBXML", version)
    values |= {"VERSION": version, "XML_SYSCONFDIR": "/etc"}
    configure(root / "config.h.cmake.in", generated / "private/config.h", values)
    configure(root / "include/libxml/xmlversion.h.in", generated / "libxml/xmlversion.h", values)
    includes = [f"-I{generated}", f"-I{root}/include", *zlib.includes]
    sources = [path for path in sorted(root.glob("*.c")) if not _NOT_LIBRARY.fullmatch(path.stem)]
    # WASI's headers do not declare dup.
    flags = [*FLAGS, *includes, f"-I{generated}/private", "-Wno-implicit-function-declaration"]
    objects = build.compile("libxml2", [*sources, files_of(__name__) / "descriptors.c"], flags)
    return CLibrary("libxml2", includes, build.archive("xml2", objects), [root / "Copyright"])


def make_libxslt(build: Build, libxml2: CLibrary) -> CLibrary:
    root, generated = build.unpack(LIBXSLT), build.directory / "include/libxslt"
    values = dict.fromkeys(_XSLT_FEATURES.split(), 1) | _version("LIBXSLT", LIBXSLT.version)
    values |= _version("LIBEXSLT", _exslt_version(root)) | {"VERSION": LIBXSLT.version}
    configure(root / "config.h.cmake.in", generated / "private/config.h", values)
    for header in ("libxslt/xsltconfig.h", "libexslt/exsltconfig.h"):
        configure(root / f"{header}.in", generated / header, values)
    includes = [f"-I{generated}", f"-I{root}", *libxml2.includes]
    private = [f"-I{generated}/{name}" for name in ("private", "libxslt", "libexslt")]
    objects = build.compile("libxslt", sorted(root.glob("lib*xslt/*.c")), [*FLAGS, *includes, *private])
    return CLibrary("libxslt", includes, build.archive("xslt", objects), [root / "Copyright"])


def _exslt_version(root: Path) -> str:
    return ".".join(re.findall(r"^LIBEXSLT_M[A-Z]+_VERSION=(\d+)$", (root / "configure.ac").read_text(), re.MULTILINE))
