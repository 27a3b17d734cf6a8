"""Makes the bundle's `native` directory: the libraries that extensions share, and the list of the loader's symbols."""

import importlib.util
import json
import re
from compression import zstd
from pathlib import Path

from native import cache, wasm
from native.build import Build
from native.cache import BuildError
from native.toolchain import Toolchain

HERE = Path(__file__).parent
#: Arithmetic on 128-bit and complex numbers. Our extensions each link a copy, but Emscripten's import it.
BUILTINS = [
    *(f"__{operation}tf3" for operation in ("add", "sub", "mul", "div")),
    *(f"__{comparison}tf2" for comparison in ("eq", "ne", "lt", "le", "gt", "ge", "unord")),
    *(name for size in "sd" for name in (f"__extend{size}ftf2", f"__trunctf{size}f2")),
    *(name for size in "sd" for name in (f"__fixtf{size}i", f"__fixunstf{size}i")),
    *(name for size in "sd" for name in (f"__float{size}itf", f"__floatun{size}itf")),
    *(f"__{operation}ti3" for operation in ("mul", "div", "udiv", "mod", "umod", "ashl", "ashr", "lshr")),
    *(f"__{operation}{size}c3" for operation in ("mul", "div") for size in "sdt"),
]
_CXX_LIBRARIES = ("libc++.so", "libc++abi.so")
_ZSTD_MAGIC = re.compile(re.escape(b"\x28\xb5\x2f\xfd"))


def write(loader: Path, toolchain: Toolchain, jobs: int, output: Path) -> None:
    symbols = {name for library in wasm.shared_libraries(loader.read_bytes()) for name in wasm.exports(library)}
    cache.write_if_changed(output / "symbols.json", json.dumps(sorted(symbols)))
    cache.write_if_changed(output / "libsupport.so", _support(toolchain, jobs))
    for name, library in _cxx_libraries().items():
        cache.write_if_changed(output / name, library)


def _support(toolchain: Toolchain, jobs: int) -> bytes:
    build = Build(toolchain, cache.ROOT / "build" / toolchain.key / "support", jobs)
    with cache.locked(build.directory):
        flags = ["-O2", "-Wall", "-Werror", "-fvisibility=default"]
        objects = build.compile("support", sorted(HERE.glob("support/*.c")), flags)
        exports = [f"-Wl,--export={name}" for name in BUILTINS]
        build.run(toolchain.cc, "-shared", *objects, *exports, "-Wl,--fatal-warnings", "-o", "libsupport.so")
        return (build.directory / "libsupport.so").read_bytes()


def _cxx_libraries() -> dict[str, bytes]:
    """Our sysroot's C++ library is not position-independent. componentize-py embeds wasi-sdk's, compressed."""
    tool = importlib.util.find_spec("componentize_py.componentize_py")
    if tool is None or tool.origin is None:
        raise BuildError("componentize-py is not installed")
    binary, found = memoryview(Path(tool.origin).read_bytes()), {}
    for frame in _ZSTD_MAGIC.finditer(binary):
        try:
            content = zstd.ZstdDecompressor().decompress(binary[frame.start() :])
        except zstd.ZstdError:
            continue
        if content.startswith(wasm.MAGIC) and (name := wasm.module_name(content)) in _CXX_LIBRARIES:
            found[name] = content
    if len(found) != len(_CXX_LIBRARIES):
        raise BuildError(f"this version of componentize-py does not embed {' and '.join(_CXX_LIBRARIES)}")
    return found
