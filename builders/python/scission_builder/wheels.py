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
from importlib.util import cache_from_source
from typing import NamedTuple

from scission_builder import cache, extensions, hashes, index, sources, tags
from scission_builder.index import File
from scission_builder.problem import BuildError
from scission_runtime.package import INSTALLED, canonical
from scission_runtime.system import WHEELS

_TEST_DIRECTORY = re.compile(r"(^|/)tests?/")
#: Extensions that only a package's own tests import, as numpy has.
_FOR_TESTS = re.compile(r"/tests/|/_\w+_tests\.[^/]+$")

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
    if file.name.endswith(".whl"):
        content = fetch(file)
    else:
        # The import is deferred because a build installs its backend through this module.
        from scission_builder.sdists import wheel_of

        content = wheel_of(file)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as wheel:
            yield wheel
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise BuildError(f"{file.name} is not a usable wheel: {error}") from None


def _identity(file: File) -> str:
    return f"{file.name} {hashes.of(fetch(file), 'sha256') if _is_local(file) else file.hash or file.url}"


def metadata(file: File) -> bytes:
    """It is cached, so that adding one requirement does not download something for each of the others."""
    if _is_local(file):
        return _read_metadata(file)
    if not (content := cache.read("metadata", _identity(file))):
        cache.write("metadata", _identity(file), content := _read_metadata(file))
    return content


def _read_metadata(file: File) -> bytes:
    if file.name.endswith(".whl") and (content := index.download_metadata(file)):
        return content
    with _opened(file) as wheel:
        for name in wheel.namelist():
            if re.fullmatch(r"[^/]+\.dist-info/METADATA", name):
                return wheel.read(name)
    raise BuildError(f"{file.name} is not a usable wheel: it has no METADATA")


def prepared(file: File) -> Prepared:
    """Compiling is most of a build's time, so its result is what is cached."""
    identity = _identity(file) + (extensions.revision() if _needs_adapting(file) else "")
    if kept := cache.read("wheel", identity):
        return Prepared(*marshal.loads(kept))
    result = _prepare(file)
    cache.write("wheel", identity, marshal.dumps(tuple(result)))
    return result


def _needs_adapting(file: File) -> bool:
    return tags.is_webassembly(file.name) and not is_shipped(file)


def _prepare(file: File) -> Prepared:
    files = _unpack(file)
    native = {path: files.pop(path) for path in list(files) if sources.is_native(path)}
    libraries, why = native if is_shipped(file) else {}, ""
    if _needs_adapting(file):
        native = {path: content for path, content in native.items() if not _FOR_TESTS.search(path)}
        try:
            libraries = extensions.adapt(file.name, native)
        except extensions.RefusedError as error:
            why = str(error)
    twins = {path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in files}
    left_out = [] if libraries else [one for one in map(sources.extension_module, native) if one and one not in twins]
    files = {f"{INSTALLED}/{path}": content for path, content in (files | libraries).items()}
    files |= _bytecode(files)
    return Prepared(files, [f"{INSTALLED}/{path}" for path in libraries], left_out, why)


def _unpack(file: File) -> dict[str, bytes]:
    files = {}
    with _opened(file) as wheel:
        for entry in wheel.infolist():
            path = re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", posixpath.normpath(entry.filename))
            if path.startswith(("/", "../")):
                raise BuildError(f"{file.name} is not a usable wheel: {entry.filename!r} leads out of it")
            if entry.is_dir() or re.match(r"[^/]+\.data/", path) or (path.endswith(".pyc") and not is_shipped(file)):
                continue
            is_foreign = sources.is_native(path) and not tags.is_webassembly(file.name)
            files[path] = b"" if is_foreign else wheel.read(entry)
    return files


def _bytecode(files: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """The shipped wheels have theirs already."""
    for path, content in list(files.items()):
        if path.endswith(".py") and not _TEST_DIRECTORY.search(path) and cache_from_source(path) not in files:
            # The file may be for another version of Python, and never be imported.
            with contextlib.suppress(SyntaxError, ValueError, RecursionError):
                yield sources.bytecode(content, path, is_dependency=True)
