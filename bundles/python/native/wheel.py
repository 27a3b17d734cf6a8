"""Assembles a wheel for WASI. The same files always give the same bytes."""

import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from native.build import EXTENSION_SUFFIX
from native.sources import Source

TAG = "cp314-cp314-wasi_0_0_0_wasm32"
#: Code that was compiled for Linux, what describes that code, and test suites.
_EXCLUDED = ("*.so", "*.so.*", "*.a", "*.libs/*", "*.dist-info/sboms/*", "*.pyc", "*/tests/*")


@dataclass
class Wheel:
    #: The name of the `.dist-info` directory.
    dist_info: str
    files: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def from_linux(cls, source: Source, exclude: Iterable[str] = (), keep: Iterable[str] = ()) -> Wheel:
        """Starts with the portable files of the same version's Linux wheel. In the patterns, `*` also matches `/`."""
        excluded, kept = [*_EXCLUDED, *exclude], list(keep)
        with zipfile.ZipFile(source.fetch()) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            files = {name: archive.read(name) for name in names if _matches(name, kept) or not _matches(name, excluded)}
        metadata = next(name for name in files if name.endswith(".dist-info/METADATA") and name.count("/") == 1)
        return cls(metadata.removesuffix("/METADATA"), files)

    def add_extension(self, module: str, library: Path) -> None:
        self.files[module.replace(".", "/") + EXTENSION_SUFFIX] = library.read_bytes()

    def add_licence(self, library: str, licence: Path) -> None:
        """Adds the licence of a library that is linked statically."""
        self.files[f"{self.dist_info}/licenses/{library}/{licence.name}"] = licence.read_bytes()

    def encode(self) -> bytes:
        description = f"Wheel-Version: 1.0\nGenerator: scission\nRoot-Is-Purelib: false\nTag: {TAG}\n"
        files = self.files | {f"{self.dist_info}/WHEEL": description.encode()}
        record = f"{self.dist_info}/RECORD"
        files.pop(record, None)
        names = sorted(files, key=lambda name: (name.startswith(self.dist_info), name))
        rows = io.StringIO()
        entries = [(name, _digest(files[name]), len(files[name])) for name in names]
        csv.writer(rows, lineterminator="\n").writerows([*entries, (record, "", "")])
        files[record] = rows.getvalue().encode()
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            for name in [*names, record]:
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
        return output.getvalue()


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _digest(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
