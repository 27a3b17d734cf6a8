"""Checking Python files, and compiling them to the bytecode that the loader will use as it is."""

import contextlib
import csv
import importlib.util
import marshal
import os
import warnings

from scission_builder import absent_imports
from scission_builder.problem import BuildError, Place
from scission_runtime.package import Record, distributions
from scission_runtime.system import PACKAGE

_EXTENSION_SUFFIXES = (".so", ".pyd")
#: PEP 552: identified by its source's hash, which is not checked. The package is read-only.
_UNCHECKED = (0b01).to_bytes(4, "little")


def extension_module(path: str) -> str | None:
    directory, _, name = path.rpartition("/")
    return ".".join([*directory.split("/"), name.partition(".")[0]]).strip(".") if is_native(path) else None


def is_native(path: str) -> bool:
    return path.endswith((*_EXTENSION_SUFFIXES, ".dll", ".dylib")) or ".so." in os.path.basename(path)


def bytecode(source: bytes, path: str, is_dependency: bool) -> tuple[str, bytes]:
    """The path and content of the .pyc, for a path relative to the package."""
    with warnings.catch_warnings(action="ignore"):
        filename = f"{PACKAGE}/{path}"
        rewritten = absent_imports.delayed(source, filename) if is_dependency else source
        code = compile(rewritten, filename, "exec", dont_inherit=True)
    header = importlib.util.MAGIC_NUMBER + _UNCHECKED + importlib.util.source_hash(source)
    return importlib.util.cache_from_source(path), header + marshal.dumps(code)


def _copied_files(root: str) -> dict[str, str]:
    """The files that `pip install --target` put here, each with its package."""
    owners: dict[str, str] = {}
    for name, (version, metadata) in distributions(root).items():
        if os.path.isfile(f"{metadata}/RECORD"):
            with open(f"{metadata}/RECORD", encoding="utf-8", errors="replace", newline="") as file:
                owners |= {row[0]: f"{name} {version}" for row in csv.reader(file) if row}
    return owners


def compile_package(root: str, record: Record) -> dict[str, BuildError | None]:
    """Returns the user's own Python files, each with its error if it does not compile."""
    own, copied, has_python = {}, _copied_files(root), False
    for directory, directories, names in os.walk(root):
        # A virtual environment works only on the machine that made it, and nothing here imports from it.
        directories[:] = [] if "pyvenv.cfg" in names else sorted(set(directories) - {"__pycache__"})
        for name in sorted(names):
            path = f"{directory}/{name}".removeprefix(f"{root}/")
            if (module := extension_module(path)) and f"{name.partition('.')[0]}.py" not in names:
                record.extensions[module] = copied.get(path, path.partition("/")[0])
            elif name.endswith(".py"):
                has_python = True
                error = _compile_file(root, path, path in copied)
                if path not in copied:
                    own[path] = error
    if not has_python:
        raise BuildError("the package has no Python file; check --env, and the files' extensions")
    return own


def _compile_file(root: str, path: str, is_dependency: bool) -> BuildError | None:
    # Bytecode that was uploaded may be of an older source, and must not run in place of one that does not compile.
    with contextlib.suppress(OSError):
        os.remove(f"{root}/{importlib.util.cache_from_source(path)}")
    try:
        with open(f"{root}/{path}", "rb") as file:
            source = file.read()
        if source.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in source[:2]:
            return BuildError("Python cannot read UTF-16; save the file as UTF-8", Place(path))
        cached, content = bytecode(source, path, is_dependency)
    except SyntaxError as error:
        return BuildError(
            f"{type(error).__name__}: {error.msg}", Place(path, error.lineno or 0, max(error.offset or 0, 0))
        )
    except (OSError, ValueError, RecursionError, MemoryError) as error:
        return BuildError(f"cannot compile this file: {error}", Place(path))
    os.makedirs(os.path.dirname(f"{root}/{cached}"), exist_ok=True)
    with open(f"{root}/{cached}", "wb") as file:
        file.write(content)
    return None
