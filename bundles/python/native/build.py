"""What a recipe builds with: a directory that is kept between runs, and steps that redo only what has changed."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from native import cache
from native.sources import Source
from native.toolchain import Toolchain

type Argument = str | Path

EXTENSION_SUFFIX = ".cpython-314-wasm32-wasi.so"
#: These are meant for the machine's own compiler.
_HOST_FLAGS = ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "CPATH")


@dataclass(frozen=True)
class Build:
    toolchain: Toolchain
    directory: Path
    jobs: int

    def run(self, *command: Argument, cwd: Path | None = None, env: Mapping[str, Argument] = {}) -> None:
        """Runs a command with ninja and the LLVM tools on the PATH."""
        variables = {name: value for name, value in os.environ.items() if name not in _HOST_FLAGS}
        variables["PATH"] = f"{self.toolchain.ninja.parent}{os.pathsep}{os.environ['PATH']}"
        variables |= {"SOURCE_DATE_EPOCH": "0"} | {name: str(value) for name, value in env.items()}
        subprocess.run(command, cwd=cwd or self.directory, env=variables, check=True)

    def unpack(self, source: Source, patches: Path | None = None) -> Path:
        """Returns the source's tree, with each `*.patch` in that directory applied by `patch -p1`."""
        patch_files = sorted(patches.glob("*.patch")) if patches else []
        tree = self.directory / source.filename.removesuffix(".gz").rpartition(".")[0]
        stamp, wanted = tree / ".unpacked", cache.key(source.sha256, [path.read_bytes() for path in patch_files])
        if stamp.is_file() and stamp.read_text() == wanted:
            return tree
        with tempfile.TemporaryDirectory(dir=self.directory) as scratch:
            fresh = source.extract(Path(scratch))
            for patch in patch_files:
                self.run("patch", "--quiet", "--force", "--fuzz=0", "-p1", f"--input={patch.resolve()}", cwd=fresh)
            for path in fresh.rglob("*"):
                if path.is_file():
                    cache.write_if_changed(tree / path.relative_to(fresh), path.read_bytes(), path.stat().st_mode)
        stamp.write_text(wanted)
        return tree

    def compile(self, name: str, sources: Iterable[Path], flags: Sequence[Argument]) -> list[Path]:
        """Compiles C and C++ files in a directory of this name. Returns their objects."""
        directory = self.directory / "objects" / name
        arguments = shlex.join(map(str, flags)).replace("$", "$$")
        lines = ["rule cc", f"  command = $cc {arguments} -MD -MF $out.d -c $in -o $out", "  depfile = $out.d"]
        objects = []
        for source in sources:
            # Sources in different directories may have the same name.
            output = f"{source.stem}-{cache.key(source.parent.parts[-3:])[:6]}.o"
            compiler = self.toolchain.cc if source.suffix == ".c" else self.toolchain.cxx
            lines += [f"build {output}: cc {_escape(source)}", f"  cc = {_escape(shlex.quote(str(compiler)))}"]
            objects.append(directory / output)
        cache.write_if_changed(directory / "build.ninja", "\n".join([*lines, ""]))
        self.run(self.toolchain.ninja, "--quiet", f"-j{self.jobs}", cwd=directory)
        return objects

    def archive(self, name: str, objects: Iterable[Path]) -> Path:
        """Makes the static library `lib/libNAME.a`."""
        library, fresh = self.directory / f"lib/lib{name}.a", self.directory / f"lib{name}.partial"
        fresh.unlink(missing_ok=True)
        self.run(self.toolchain.ar, "qcsD", fresh, *objects)
        cache.write_if_changed(library, fresh.read_bytes())
        fresh.unlink()
        return library

    def link(self, module: str, inputs: Iterable[Argument]) -> Path:
        """Links the extension with this dotted name, which exports only its `PyInit` function."""
        output = self.directory / f"{module}{EXTENSION_SUFFIX}"
        exports = f"-Wl,--no-export-dynamic,--export=PyInit_{module.rpartition('.')[2]}"
        # The linker only warns of a call with the wrong signature, and makes it trap.
        self.run(self.toolchain.cc, "-shared", *inputs, exports, "-Wl,--fatal-warnings", "-o", output)
        return output

    def python_with(self, *requirements: str) -> Path:
        """Returns the Python of a virtual environment that has exactly these pinned build tools."""
        root = cache.ROOT / "environments" / cache.key(sys.base_prefix, requirements)
        python, stamp = root / "bin/python", root / "installed"
        with cache.locked(root):
            if not stamp.is_file():
                self.run(sys.executable, "-m", "venv", "--clear", "--without-pip", root)
                options = ["--quiet", "--no-deps", "--no-compile", "--only-binary=:all:", "--root-user-action=ignore"]
                self.run(sys.executable, "-m", "pip", f"--python={python}", "install", *options, *requirements)
                stamp.touch()
        return python


def _escape(path: Argument) -> str:
    return str(path).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")
