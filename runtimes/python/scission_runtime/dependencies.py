"""Tells the files of a function's dependencies from its own."""

from pathlib import Path

from scission_runtime.package import INSTALLED, distributions
from scission_runtime.system import BUNDLED, PACKAGE

_ROOTS = (f"{PACKAGE}/{INSTALLED}/", f"{BUNDLED}/")


def has_file(path: str) -> bool:
    return path.startswith(_ROOTS) or (path.startswith(PACKAGE) and _is_vendored(path))


def _is_vendored(file: str) -> bool:
    """Whether `pip install --target .` put the file among the function's own."""
    line_start = f"\n{file.removeprefix(f'{PACKAGE}/')},".encode()
    records = (Path(metadata, "RECORD") for _, metadata in distributions(PACKAGE).values())
    return any(record.is_file() and line_start in b"\n" + record.read_bytes() for record in records)
