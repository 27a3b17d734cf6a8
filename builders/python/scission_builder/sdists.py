"""Building a wheel from an sdist or a source tree, with the backend that it names (PEP 517)."""

import importlib
import io
import os
import re
import shutil
import site
import tarfile
import tempfile
import zipfile
import zlib
from functools import cache as remembered
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from scission_builder import cache, isolation, manifest, wheels
from scission_builder.candidates import Finder
from scission_builder.index import File
from scission_builder.install import install_wheel
from scission_builder.problem import BuildError, Place, UnavailableError
from scission_builder.requirements import NO_URLS, Need, Project, parse
from scission_builder.resolve import resolve
from scission_runtime.package import INSTALLED, NATIVE_ADVICE, Record, canonical

#: What PEP 517 and pip use for a project that names no backend.
_LEGACY = {"requires": ["setuptools>=40.8.0"], "build-backend": "setuptools.build_meta:__legacy__"}
#: Build requirements that are native programs, or do nothing but start one.
_NATIVE_TOOLS = {"cmake", "maturin", "meson-python", "ninja", "scikit-build", "scikit-build-core", "uv-build"}
_COMPILER = re.compile(r"(.*-)?(g?cc|[cg]\+\+|clang(\+\+)?|cargo|rustc|gfortran|c?make|swig)|.*[-_]config")
_NATIVE_SOURCES = (".c", ".cc", ".cpp", ".f90", ".pyx", ".rs")
#: The end of a failed build's output usually has the cause.
_LINES_SHOWN = 10

#: The builds that are in progress. A backend may itself come only as an sdist.
_building: list[str] = []


@remembered
def wheel_of(file: File) -> bytes:
    identity = f"{file.name} {file.hash or file.url}"
    if (wheel := cache.read("built", identity)) is None:
        with tempfile.TemporaryDirectory() as work:
            name, wheel = _build(file.name, _unpack(file.name, wheels.fetch(file), work), work)
        _check_name(file, name)
        cache.write("built", identity, wheel)
    return wheel


def wheel_of_path(project: Project, location: str) -> str:
    """Builds a directory or an sdist of the package, and returns the wheel's path."""
    if ":all:" in project.only_binary:
        raise BuildError(f"{location} has to be built, which --only-binary forbids; upload its wheel")
    with tempfile.TemporaryDirectory() as work:
        if os.path.isdir(path := f"{project.root}/{location}"):
            source = shutil.copytree(path, f"{work}/source", copy_function=shutil.copyfile)
        else:
            source = _unpack(location, wheels.fetch(File(location, path)), work)
        name, wheel = _build(location, source, work)
    with open(built := f"{tempfile.mkdtemp()}/{name}", "wb") as file:
        file.write(wheel)
    return built


def _check_name(file: File, wheel: str) -> None:
    try:
        name, version, _, _ = parse_wheel_filename(wheel)
    except InvalidWheelFilename as error:
        raise UnavailableError(f"{file.name} could not be built: {error}") from None
    stem, _, wanted = re.sub(r"\.(tar\.\w+|\w+)$", "", file.name).rpartition("-")
    if name != canonical(stem) or not SpecifierSet(f"=={wanted}").contains(version, prereleases=True):
        raise UnavailableError(f"{file.name} builds another package, {name} {version}; ask for another version")


def _unpack(label: str, content: bytes, work: str) -> str:
    """Returns the source tree."""
    target = f"{work}/source"
    try:
        if content.startswith(b"PK"):
            zipfile.ZipFile(io.BytesIO(content)).extractall(target)
        else:
            with tarfile.open(fileobj=io.BytesIO(content)) as archive:
                archive.extractall(target, filter=_plain)
        tops = os.listdir(target)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, RuntimeError) as error:
        raise UnavailableError(f"{label} is not a usable sdist: {str(error).splitlines()[0].rstrip(':')}") from None
    return f"{target}/{tops[0]}" if len(tops) == 1 and os.path.isdir(f"{target}/{tops[0]}") else target


def _plain(member: tarfile.TarInfo, target: str) -> tarfile.TarInfo | None:
    # A wheel cannot hold a time before 1980, so files get the present one.
    return tarfile.data_filter(member, target).replace(mtime=None, deep=False)  # type: ignore[arg-type]


def _build(label: str, source: str, work: str) -> tuple[str, bytes]:
    """Returns the wheel's name and content."""
    if label in _building:
        raise UnavailableError(f"{label} cannot be built, as its build backend needs it")
    if not any(os.path.isfile(f"{source}/{name}") for name in (manifest.FILE, "setup.py")):
        raise UnavailableError(f"{label} cannot be built, as it has neither {manifest.FILE} nor setup.py")
    print(f"Building {label}")
    _building.append(label)
    try:
        backend = _Backend(source, work)
        backend.require(backend.call("get_requires_for_build_wheel") or [])
        os.mkdir(output := f"{work}/wheel")
        name = os.path.basename(str(backend.call("build_wheel", output)))
        if not os.path.isfile(f"{output}/{name}"):
            raise UnavailableError("its backend made no wheel")
        with open(f"{output}/{name}", "rb") as file:
            return name, file.read()
    except BuildError as error:
        raise type(error)(f"{label} could not be built: {error}") from None
    finally:
        _building.pop()


class _Backend:
    def __init__(self, source: str, work: str) -> None:
        self._source, self._work = source, work
        self._needs: list[Need] = []
        self._installed = ""
        settings: Any = _LEGACY
        if (found := manifest.of(source)) is not None:
            with found.expecting("its build-system is not a table"):
                settings = _LEGACY | found.get("build-system", {})
        self._module, _, self._attribute = str(settings["build-backend"]).partition(":")
        self._paths = [os.path.normpath(f"{source}/{path}") for path in settings.get("backend-path", [])]
        self.require(settings["requires"])

    def require(self, lines: list[str]) -> None:
        needs = [need for line in lines if (need := parse(str(line), Place())) and need not in self._needs]
        for need in needs:
            if need.name in _NATIVE_TOOLS:
                raise UnavailableError(f"it needs {need.name}, which is native code; {NATIVE_ADVICE}")
            if need.location:
                raise UnavailableError(f"it asks for {need.name} by URL; {NO_URLS}")
        if not needs:
            return
        self._needs += needs
        project = Project(tempfile.mkdtemp(dir=self._work), self._needs)
        finder = Finder(project)
        finder.present = {}
        for release in resolve(project, finder):
            assert isinstance(release.source, File)
            install_wheel(project.root, release.source, release.name, Record())
        self._installed = f"{project.root}/{INSTALLED}"

    def call(self, hook: str, *arguments: str) -> Any:
        """Returns None if the backend has no such hook."""
        run = isolation.Run()
        with isolation.isolated(run, self._source, self._paths):
            try:
                if self._installed:
                    site.addsitedir(self._installed)
                backend: Any = importlib.import_module(self._module)
                for name in filter(None, self._attribute.split(".")):
                    backend = getattr(backend, name)
                return getattr(backend, hook)(*arguments) if hasattr(backend, hook) else None
            except BaseException as error:
                cause = f"{type(error).__name__}: {error}".removeprefix("SystemExit: ")
        raise UnavailableError(self._explain(run, cause))

    def _explain(self, run: isolation.Run, cause: str) -> str:
        printed = run.printed()
        steps = [line.removeprefix("running ") for line in printed if line.startswith("running ")]
        if any(map(_COMPILER.fullmatch, run.programs)) or steps[-1:] in (["build_ext"], ["build_clib"], ["build_rust"]):
            lines = [f"it needs a compiler, which a build lacks; {NATIVE_ADVICE}", cause]
        elif any(name.endswith(_NATIVE_SOURCES) for _, _, names in os.walk(self._source) for name in names):
            lines = [f"it has native code, and a build has no compiler; {NATIVE_ADVICE}", cause]
        else:
            lines = [cause, "Ask for another version, or build its wheel yourself and upload that."]
        tail = [f"    {line}" for line in printed if line.strip()][-_LINES_SHOWN:]
        return "\n".join([*lines, *(["The end of its output:", *tail] if tail else [])])
