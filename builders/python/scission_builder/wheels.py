"""Fetching wheels, and turning each into the files to install: with bytecode, and only native code that runs."""

import contextlib
import io
import marshal
import os
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache as remembered
from typing import NamedTuple

from scission_builder import cache, hashes, index, sources, tags, webassembly
from scission_builder.index import File
from scission_builder.problem import BuildError
from scission_runtime.package import INSTALLED, canonical
from scission_runtime.system import WHEELS

_TEST_DIRECTORY = re.compile(r"(^|/)tests?/")

downloaded: list[str] = []


class Prepared(NamedTuple):
    #: By their paths in the package.
    files: dict[str, bytes]
    #: The files that the host must link.
    libraries: list[str]
    #: The names of the extension modules that were left out, and have no twin in Python.
    left_out: list[str]
    #: Why the wheel's WebAssembly was left out too.
    refusal: str


@remembered
def shipped() -> list[File]:
    """Returns the wheels that were built for WASI with this release."""
    names = sorted(os.listdir(WHEELS)) if os.path.isdir(WHEELS) else []
    return [File(name, f"{WHEELS}/{name}") for name in names if name.endswith(".whl")]


def is_shipped(file: File) -> bool:
    return file.url.startswith(f"{WHEELS}/")


def shipped_modules(name: str) -> set[str]:
    """Returns the top-level modules of the shipped wheel of this package, if there is one."""
    tops = set()
    for file in shipped():
        if canonical(file.name.partition("-")[0]) == name:
            with zipfile.ZipFile(file.url) as wheel:
                tops |= {path.partition("/")[0].partition(".")[0] for path in wheel.namelist()}
    return tops


def can_run(file: File) -> bool:
    return tags.kind_of(file.name) != tags.Kind.FOREIGN and not refusal(file)


@remembered
def refusal(file: File) -> str:
    """Returns why an Emscripten wheel's extensions cannot run, or nothing."""
    return prepared(file).refusal if tags.kind_of(file.name) == tags.Kind.EMSCRIPTEN else ""


def _is_local(file: File) -> bool:
    return file.url.startswith("/")


def has_any(file: File, wanted: frozenset[str]) -> bool:
    """Returns whether the wheel has one of these hashes. It is downloaded only if the index's hashes cannot tell."""
    listed = file.hash.split()
    unlisted = set(map(hashes.algorithm_of, wanted)) - set(map(hashes.algorithm_of, listed))
    return not wanted.isdisjoint(listed) or any(hashes.of(fetch(file), algorithm) in wanted for algorithm in unlisted)


@remembered
def fetch(file: File) -> bytes:
    if _is_local(file):
        with open(file.url, "rb") as local:
            return local.read()
    content = index.download_file(file)
    hashes.check(file.name, content, file.hash)
    downloaded.append(file.name)
    return content


@contextlib.contextmanager
def _opened(file: File) -> Iterator[zipfile.ZipFile]:
    content = fetch(file)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as wheel:
            yield wheel
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise BuildError(f"{file.name} is not a usable wheel: {error}") from None


def metadata(file: File) -> bytes:
    if content := index.download_metadata(file):
        return content
    with _opened(file) as wheel:
        for name in wheel.namelist():
            if re.fullmatch(r"[^/]+\.dist-info/METADATA", name):
                return wheel.read(name)
    raise BuildError(f"{file.name} is not a usable wheel: it has no METADATA")


def prepared(file: File) -> Prepared:
    """Compiling is most of a build's time, so its result is what is cached."""
    identity = f"{file.name} {hashes.of(fetch(file), 'sha256') if _is_local(file) else file.hash or file.url}"
    if kept := cache.read("wheel", identity):
        with contextlib.suppress(ValueError, EOFError, zlib.error):
            return Prepared(*marshal.loads(zlib.decompress(kept)))
    result = _prepare(file)
    # Level 0 does not compress; zlib is used only for its checksum.
    cache.write("wheel", identity, zlib.compress(marshal.dumps(tuple(result)), 0))
    return result


def _prepare(file: File) -> Prepared:
    files, libraries, extensions = {}, [], []
    with _opened(file) as wheel:
        for entry in wheel.infolist():
            path = re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", posixpath.normpath(entry.filename))
            if path.startswith(("/", "../")):
                raise BuildError(f"{file.name} is not a usable wheel: {entry.filename!r} leads out of it")
            if path.endswith(".so") and tags.kind_of(file.name) == tags.Kind.WASI:
                libraries.append(f"{INSTALLED}/{path}")
                files[libraries[-1]] = _library(file, path, wheel.read(entry))
            elif module := sources.extension_module(path):
                extensions.append(module)
            elif not (entry.is_dir() or re.match(r"[^/]+\.data/", path) or path.endswith(".pyc")):
                files[f"{INSTALLED}/{path}"] = wheel.read(entry)
    for path, content in list(files.items()):
        if path.endswith(".py") and not _TEST_DIRECTORY.search(path):
            # The file may be for another version of Python, and never be imported.
            with contextlib.suppress(SyntaxError, ValueError, RecursionError):
                files.update([sources.bytecode(content, path)])
    twins = {path.removeprefix(f"{INSTALLED}/").removesuffix(".py").removesuffix("/__init__") for path in files}
    return Prepared(files, libraries, [module for module in extensions if module.replace(".", "/") not in twins], "")


def _library(file: File, path: str, content: bytes) -> bytes:
    try:
        webassembly.Library(content)
    except webassembly.MalformedError as error:
        raise BuildError(f"{file.name} is not a usable wheel: {path} is not a shared library, as {error}") from None
    return content
