"""Cross-builds the extensions of a project that uses meson-python, and puts them in its wheel."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from native import cache
from native.build import Argument, Build
from native.wheel import Wheel

CYTHON = "Cython==3.3.2"
#: With hidden symbols an extension exports little, and with -Bsymbolic it does not import what it defines.
_COMPILER_FLAGS = ["-fvisibility=hidden", "-msimd128"]
_LINKER_FLAGS = ["-Wl,-Bsymbolic"]


@dataclass(frozen=True)
class MesonProject:
    build: Build
    source: Path
    #: The Python that has Cython and the project's other build tools.
    python: Path
    meson: Path
    #: What the project reads with `meson.get_external_property`.
    properties: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, Argument] = field(default_factory=dict)

    @property
    def output(self) -> Path:
        return self.build.directory / "meson"

    def configure(self, options: Sequence[str] = ()) -> None:
        """Optimises for size, since every server compiles the result again, and holds it in memory."""
        cross_file, stamp = self.build.directory / "cross.ini", self.output / "configured"
        cache.write_if_changed(cross_file, self._cross_file())
        command: list[Argument] = [self.python, self.meson, "setup", self.output, self.source]
        command += [f"--cross-file={cross_file}", "-Dbuildtype=plain", "-Doptimization=s", "-Db_ndebug=true", *options]
        wanted = cache.key(command, cross_file.read_text())
        if not (stamp.is_file() and stamp.read_text() == wanted):
            self._run(*command, "--wipe")
            stamp.write_text(wanted)

    def add_extensions(self, wheel: Wheel) -> None:
        """Compiles the extensions that are installed for use, and not those that only the project's tests need."""
        plan = json.loads((self.output / "meson-info/intro-install_plan.json").read_text())["targets"]
        modules = {
            Path(library): entry["destination"].partition("}/")[2].partition(".")[0].replace("/", ".")
            for library, entry in plan.items()
            if library.endswith(".so") and entry["tag"] != "tests"
        }
        self.make(*(library.relative_to(self.output) for library in modules))
        for library, module in modules.items():
            wheel.add_extension(module, library)

    def make(self, *targets: Argument) -> None:
        self._run(self.build.toolchain.ninja, "--quiet", "-k0", f"-j{self.build.jobs}", "-C", self.output, *targets)

    def copy_sources(self, wheel: Wheel) -> None:
        """Replaces the wheel's Python files and headers with those of the patched source."""
        for name in wheel.files:
            if name.endswith((".py", ".h")) and (self.source / name).is_file():
                wheel.files[name] = (self.source / name).read_bytes()

    def _run(self, *command: Argument) -> None:
        path = os.pathsep.join([str(self.python.parent), str(self.build.toolchain.ninja.parent), os.environ["PATH"]])
        self.build.run(*command, env={"PATH": path, **self.env})

    def _cross_file(self) -> str:
        tools = self.build.toolchain
        sections: dict[str, Mapping[str, object]] = {
            "binaries": {"c": str(tools.cc), "cpp": str(tools.cxx), "ar": str(tools.ar), "python": str(self.python)},
            "built-in options": {
                "c_args": _COMPILER_FLAGS,
                "cpp_args": _COMPILER_FLAGS,
                "c_link_args": _LINKER_FLAGS,
                "cpp_link_args": _LINKER_FLAGS,
            },
            "properties": {"needs_exe_wrapper": True, **self.properties},
            "host_machine": {"system": "wasi", "cpu_family": "wasm32", "cpu": "wasm32", "endian": "little"},
        }
        lines = []
        for section, values in sections.items():
            lines.append(f"[{section}]")
            lines += [f"{name} = {'true' if value is True else repr(value)}" for name, value in values.items()]
        return "\n".join([*lines, ""])
