"""Adds bytecode to a wheel, because compiling it in the sandbox would be most of a function's first build."""

import importlib.util
import io
import marshal
import warnings
import zipfile
from pathlib import Path

from native import cache

#: PEP 552: identified by its source's hash, which is not checked. A function's package is read-only.
_UNCHECKED = (0b01).to_bytes(4, "little")


def added_to(wheel: Path) -> Path:
    """Returns a copy of the wheel, with the same name."""
    content = wheel.read_bytes()
    path = cache.ROOT / "bytecode" / cache.key(content, importlib.util.MAGIC_NUMBER) / wheel.name
    if not path.is_file():
        output = io.BytesIO(content)
        with zipfile.ZipFile(output, "a") as archive:
            for name in [name for name in archive.namelist() if name.endswith(".py")]:
                entry = zipfile.ZipInfo(importlib.util.cache_from_source(name))
                archive.writestr(entry, _compile(archive.read(name), name), zipfile.ZIP_DEFLATED)
        cache.write_if_changed(path, output.getvalue())
    return path


def _compile(source: bytes, name: str) -> bytes:
    """The import system replaces the file's name with its full path."""
    with warnings.catch_warnings(action="ignore"):
        code = compile(source, name, "exec", dont_inherit=True)
    return importlib.util.MAGIC_NUMBER + _UNCHECKED + importlib.util.source_hash(source) + marshal.dumps(code)
