"""libjpeg-turbo, whose errors end in its caller's longjmp. It has no SIMD code for WebAssembly."""

from native.build import Build
from native.recipes import longjmp
from native.recipes.c_library import FLAGS, CLibrary, configure
from native.sources import Crate

SOURCE = Crate("turbojpeg-sys", "1.2.0", "49b5a974bc59382d35927e3a07eef2ba9a24fe7227cefe52ec44b508e1b90f86")
_SETTINGS = {
    "CMAKE_PROJECT_NAME": "libjpeg-turbo",
    "VERSION": "3.1.0",
    "LIBJPEG_TURBO_VERSION_NUMBER": 3_001_000,
    "COPYRIGHT_YEAR": "1991-2024",
    "JPEG_LIB_VERSION": 62,
    "C_ARITH_CODING_SUPPORTED": 1,
    "D_ARITH_CODING_SUPPORTED": 1,
    "HAVE_BUILTIN_CTZL": 1,
    "HIDDEN": "",
    "INLINE": "inline __attribute__((always_inline))",
    "SIZE_T": 4,
    "THREAD_LOCAL": "",
}
# Some files are compiled once for each size of sample that they serve.
_UP_TO_16_BITS = """jcapistd jccolor jcdiffct jclossls jcmainct jcprepct jcsample jdapistd jdcolor jddiffct jdlossls
    jdmainct jdpostct jdsample jutils"""
_UP_TO_12_BITS = f"""{_UP_TO_16_BITS} jccoefct jcdctmgr jdcoefct jddctmgr jdmerge jfdctfst jfdctint jidctflt jidctfst
    jidctint jidctred jquant1 jquant2"""
_8_BITS = f"""{_UP_TO_12_BITS} jaricom jcapimin jcarith jchuff jcinit jclhuff jcmarker jcmaster jcomapi jcparam jcphuff
    jdapimin jdarith jdhuff jdinput jdlhuff jdmarker jdmaster jdphuff jerror jfdctflt jmemmgr jmemnobs jpeg_nbits"""


def make(build: Build) -> CLibrary:
    root, generated = build.unpack(SOURCE) / "libjpeg-turbo", build.directory / "include/libjpeg"
    for header in ("jconfig.h", "jconfigint.h", "jversion.h"):
        configure(root / f"src/{header}.in", generated / header, _SETTINGS)
    includes, jumping, objects = [f"-I{generated}", f"-I{root}/src"], longjmp.enable(build), []
    for bits, names in ((8, _8_BITS), (12, _UP_TO_12_BITS), (16, _UP_TO_16_BITS)):
        # Pillow refuses all but 8 bits, so the speed of the others does not matter.
        tuning = ["-msimd128"] if bits == 8 else ["-Oz", f"-DBITS_IN_JSAMPLE={bits}"]
        sources = [root / f"src/{name}.c" for name in names.split()]
        objects += jumping.compile(f"libjpeg{bits}", sources, [*FLAGS, *tuning, *includes])
    licences = [root / "LICENSE.md", root / "README.ijg"]
    return CLibrary("libjpeg-turbo", includes, build.archive("jpeg", objects), licences)
