"""Builds `_clibs`, the loader's own extension that has libbz2, liblzma and SQLite. Its C is in runtimes/python."""

import os
from pathlib import Path

from native import cache, toolchain
from native.build import Build
from native.recipe import files_of
from native.sources import Crate

SOURCE = Path(__file__).parents[3] / "runtimes/python/clibs"
BZIP2 = Crate("bzip2-sys", "0.1.13+1.0.8", "225bff33b2141874fe80d71e07d6eec4f85c5c216453dd96388240f96e1acc14")
XZ = Crate("liblzma-sys", "0.4.11", "ea5e526acedfc1ec9b7172b6705bc9d6434e1f1b51e9708e6cd6f3370f344342")
#: This has SQLite 3.51, as libpython does. Later versions write floating-point numbers with more digits.
SQLITE = Crate("libsqlite3-sys", "0.37.0", "b1f111c8c41e7c61a49cd34e44c7619462967221a6443b0ec299e0ac30cfb9b1")
#: The features that Linux distributions turn on, apart from those that `sqlite3` cannot reach.
_SQLITE_FEATURES = "DBSTAT_VTAB FTS3 FTS3_PARENTHESIS FTS5 MATH_FUNCTIONS PERCENTILE RTREE"
_SQLITE_SETTINGS = [
    *(f"-DSQLITE_ENABLE_{feature}" for feature in _SQLITE_FEATURES.split()),
    "-DSQLITE_MAX_VARIABLE_NUMBER=250000",
    "-DSQLITE_SOUNDEX",
    "-DHAVE_USLEEP",
    # Without shared memory, a database with a write-ahead log could be reopened only in exclusive mode.
    "-DSQLITE_OMIT_WAL",
    # Once WASI's `read` has met the end of a file, it does not see what another connection appends.
    "-DHAVE_PREAD",
    "-DHAVE_PWRITE",
    # sqlite_system.c defines these two functions.
    "-DSQLITE_EXTRA_INIT=prepare_sqlite",
    "-DHAVE_LOCALTIME_R",
    "-Dlocaltime_r=python_localtime",
]
_FLAGS = ["-O2", "-DNDEBUG"]


def _bzip2(build: Build, root: Path) -> list[Path]:
    names = ("blocksort", "bzlib", "compress", "crctable", "decompress", "huffman", "randtable")
    return build.compile("bzip2", [root / f"{name}.c" for name in names], [*_FLAGS, "-DBZ_NO_STDIO"])


def _xz(build: Build, crate: Path) -> Path:
    root = crate / "xz/src/liblzma"
    # These are programs, alternatives to other files, or need threads.
    unwanted = ("_tablegen", "_gen", "_small", "_mt", "hardware_cputhreads", "hardware_physmem", "outqueue")
    sources = [path for path in sorted(root.glob("*/*.c")) if not path.stem.endswith(unwanted)]
    directories = [crate, root.parent / "common", *sorted(path for path in root.iterdir() if path.is_dir())]
    settings = ["-DHAVE_CONFIG_H", "-DHAVE_LZIP_DECODER", "-DTUKLIB_FAST_UNALIGNED_ACCESS"]
    return build.archive("lzma", build.compile("xz", sources, [*_FLAGS, *settings, *(f"-I{d}" for d in directories)]))


def make() -> dict[str, bytes]:
    """Returns the extension and its libraries' licences, by their paths in the bundle. SQLite has no licence."""
    tools = toolchain.install(None)
    directory = cache.ROOT / "build" / tools.key / "_clibs"
    with cache.locked(directory):
        directory.mkdir(exist_ok=True)
        build = Build(tools, directory, os.process_cpu_count() or 1)
        bzip2, sqlite = build.unpack(BZIP2) / "bzip2-1.0.8", build.unpack(SQLITE) / "sqlite3"
        xz = build.unpack(XZ, files_of(__name__))
        headers = [f"-I{bzip2}", f"-I{xz}/xz/src/liblzma/api", f"-I{sqlite}"]
        objects = [
            *build.compile("module", sorted(SOURCE.glob("*.c")), [*_FLAGS, "-Wall", "-Werror", *headers]),
            *build.compile("sqlite", [sqlite / "sqlite3.c"], [*_FLAGS, *_SQLITE_SETTINGS]),
            *_bzip2(build, bzip2),
            _xz(build, xz),
        ]
        files = {
            "extensions/_clibs.abi3.so": build.link("_clibs", objects),
            "licenses/bzip2.txt": bzip2 / "LICENSE",
            "licenses/liblzma.txt": xz / "xz/COPYING.0BSD",
        }
        return {name: path.read_bytes() for name, path in files.items()}
