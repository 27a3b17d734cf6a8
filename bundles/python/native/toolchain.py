"""Installs the C toolchain: a pinned clang, the C library of `with-wasi.sh`, and CPython's headers for WASI."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from native import cache
from native.cache import BuildError

HERE = Path(__file__).parent
#: Raise this when a change to the shared code, such as cc.sh, changes what is compiled. Everything is then rebuilt.
VERSION = 1
#: The C++ headers need at least clang 20, which is newer than that of `with-wasi.sh`.
LLVM = 22
FLAGS = [
    "--target=wasm32-wasip1",
    "-fPIC",
    # Otherwise clang runs any wasm-opt that it finds.
    "--no-wasm-opt",
    # The sysroot's top directory has a second copy of clang's headers, with which <stdatomic.h> comes out empty.
    "-nostdlibinc",
    *(f"-D_WASI_EMULATED_{feature}" for feature in ("SIGNAL", "GETPID", "PROCESS_CLOCKS", "MMAN")),
]
#: All that the headers of the stable ABI need from pyconfig.h.
_STABLE_ABI = "".join(f"#define SIZEOF_{name} 4\n" for name in ("INT", "LONG", "SIZE_T", "VOID_P", "WCHAR_T"))
_STABLE_ABI += "#define HAVE_SSIZE_T 1\n#define HAVE_SYS_TYPES_H 1\n"


@dataclass(frozen=True)
class Toolchain:
    #: Identifies everything here that affects compiled code.
    key: str
    #: The directory that `with-wasi.sh` set up.
    wasi: Path
    python_include: Path
    cc: Path
    cxx: Path
    ar: Path
    ranlib: Path
    ninja: Path

    @property
    def sysroot(self) -> Path:
        return self.wasi / "libc"

    @property
    def rust_source(self) -> Path:
        return self.wasi / "conda/lib/rustlib/src/rust/library"


def install(library: Path | None) -> Toolchain:
    """`library` is the standard library of the CPython that will load the extensions. The stable ABI needs none."""
    wasi, llvm, pyconfig = _install_wasi(), _install_llvm(), _pyconfig(library) if library else _STABLE_ABI
    key = cache.key(VERSION, LLVM, FLAGS, (wasi / "stamp").read_text(), pyconfig)
    root = cache.ROOT / "toolchains" / key
    include, sysroot = root / "include", wasi / "libc"
    with cache.locked(root):
        if not (include / "pyconfig.h").is_file():
            shutil.copytree(
                sysconfig.get_path("include"), include, ignore=lambda *_: ["pyconfig.h"], dirs_exist_ok=True
            )
            cache.write_if_changed(include / "pyconfig.h", pyconfig)
    c = [f"{llvm}/clang-{LLVM}", *FLAGS, f"--sysroot={sysroot}", f"-idirafter{sysroot}/include/wasm32-wasip1"]
    c.append(f"-ffile-prefix-map={cache.ROOT}=")
    cxx = [*c, "--driver-mode=g++", "-nostdinc++", f"-isystem{sysroot}/include/c++/v1"]
    shebang, script = (HERE / "cc.sh").read_text().split("\n", 1)
    paths = f"SYSROOT={shlex.quote(str(sysroot))} PYTHON_INCLUDE={shlex.quote(str(include))}"
    for name, compiler in (("wasi-cc", c), ("wasi-c++", cxx)):
        cache.write_if_changed(root / name, f"{shebang}\nCOMPILER=({shlex.join(compiler)}) {paths}\n{script}", 0o755)
    archivers = llvm / f"llvm-ar-{LLVM}", llvm / f"llvm-ranlib-{LLVM}"
    return Toolchain(key, wasi, include, root / "wasi-cc", root / "wasi-c++", *archivers, llvm / "ninja")


def _install_wasi() -> Path:
    """Hides any wasi-sdk from the script, so that wheels are built against the same C library everywhere."""
    command = ["bash", str(HERE.parent.parent / "with-wasi.sh"), "printenv", "SCISSION_WASI_CC"]
    clang = subprocess.check_output(command, env=os.environ | {"WASI_SDK": os.devnull}, text=True)
    return Path(clang.strip()).parents[2]


def _install_llvm() -> Path:
    prefix = cache.SCISSION_CACHE / f"tools/clang-{LLVM}"
    with cache.locked(prefix):
        if not all((prefix / "bin" / name).is_file() for name in (f"clang-{LLVM}", "wasm-ld", "ninja")):
            if not shutil.which("micromamba"):
                raise BuildError(f"install micromamba, with which clang {LLVM} is set up in {prefix}")
            create = ["micromamba", "create", "--yes", "--quiet", "--channel=conda-forge", f"--prefix={prefix}"]
            subprocess.run([*create, f"clang-{LLVM}", f"lld={LLVM}", f"llvm-tools-{LLVM}", "ninja"], check=True)
    return prefix / "bin"


def _pyconfig(library: Path) -> str:
    """componentize-py ships no headers. Only pyconfig.h differs from this Python's, and sysconfig has its values."""
    settings = json.loads((library / "_sysconfig_vars__wasi_wasm32-wasi.json").read_text())
    native = Path(sysconfig.get_config_h_filename()).read_text()
    names = sorted(set(re.findall(r"^(?:/\* #undef|#\s*define) (\w+)", native, re.MULTILINE)))
    if "SIZEOF_LONG" not in names:
        raise BuildError("this Python's pyconfig.h only includes another; use conda-forge's Python 3.14")
    # sysconfig records an undefined name as 0, and omits those that start with an underscore.
    lines = [f"#define {name} {settings[name]}" for name in names if settings.get(name)]
    return "\n".join(["#pragma once", *lines, "#ifndef _GNU_SOURCE", "#define _GNU_SOURCE 1", "#endif", ""])
