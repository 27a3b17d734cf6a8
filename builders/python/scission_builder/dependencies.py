"""Choosing which of a project's files gives its dependencies, and installing them."""

import contextlib
import copy
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from scission_builder import copies, layout, local, manifest, pipenv, poetry_lock, reach, requirements_txt, uv_lock
from scission_builder.candidates import Finder
from scission_builder.documents import Document
from scission_builder.install import install
from scission_builder.problem import BuildError, Place, UnavailableError, warn
from scission_builder.requirements import MARKERS, Need, Project, names
from scission_runtime.package import INSTALLED, Record, distributions
from scission_runtime.system import BUNDLED

#: Each with its reader, and the command that brings it up to date.
_LOCKFILES: dict[str, tuple[Callable[[str], list[Need]], str]] = {
    uv_lock.FILE: (uv_lock.read, "uv lock"),
    poetry_lock.FILE: (poetry_lock.read, "poetry lock"),
    pipenv.LOCK: (pipenv.read_lock, "pipenv lock"),
}
#: The settings of uv that change what it installs, and that count only through its lockfile.
_UV_SETTINGS = ("constraint-dependencies", "exclude-newer", "index", "override-dependencies", "resolution")


def install_all(root: str, record: Record, own: list[str]) -> None:
    """`own` has the user's Python files that compile."""
    present = [name for name in _LOCKFILES if os.path.isfile(f"{root}/{name}")]
    if os.path.isfile(f"{root}/{requirements_txt.FILE}"):
        for name in present:
            print(f"Following {requirements_txt.FILE}, and not {name}")
        return _install_requirements(root, record, own)

    top = manifest.of(root)
    is_declared = top is not None and (bool(top.get("project.dependencies")) or top.uses_poetry_table)
    has_pipfile = any(os.path.isfile(f"{root}/{name}") for name in (pipenv.FILE, pipenv.LOCK))
    if not (uses_pipenv := has_pipfile and not is_declared) and top and (wanted := top.other_python()):
        warn(f"requires-python is {wanted}, but the function runs on {MARKERS['python_version']}", Place(top.file))
    lockfiles = [name for name in present if (name == pipenv.LOCK) == uses_pipenv and (top or uses_pipenv)]
    for name in (name for name in present if name not in lockfiles):
        why = f"{manifest.FILE} lists the dependencies" if is_declared else f"no {manifest.FILE} lists dependencies"
        warn(f"this lockfile is not followed, as {why}", Place(name))
    try:
        if not any(_follow(root, name, record, own) for name in lockfiles):
            with _undone_on_failure(root, record):
                _install(_of_pipfile(root) if uses_pipenv else _of_manifest(root), record, own)
    except BuildError as error:
        if uses_pipenv or (top and top.uses_poetry_table):
            # Such a project may list a server or a driver that its function never uses.
            if reach.needs_libraries(root, own):
                raise
            instead = "No dependency is installed. The code seems to import only what is preinstalled."
            warn(f"{error}\n{instead}", error.place)
        elif lockfiles and (project := _if_already_met(root)):
            instead = f"The lockfile is not followed. What is already installed meets {manifest.FILE}."
            warn(f"{error}\n{instead}", error.place)
            _install(project, record, own)
        else:
            raise


def _install_requirements(root: str, record: Record, own: list[str]) -> None:
    requirements_txt.read(project := _new(root))
    try:
        with _undone_on_failure(root, record):
            _install(project, record, own)
    except BuildError as error:
        # The line `.` brings in Poetry's table, which the function may not need.
        top = manifest.of(root) if "." in project.directories else None
        if not (top and top.uses_poetry_table):
            raise
        _install(replace(project, needs=[need for need in project.needs if need.place.file != top.file]), record, own)
        if reach.needs_libraries(root, own):
            raise
        warn(f"{error}\nPoetry's dependencies are not installed. The code seems to import none of them.", error.place)


@contextlib.contextmanager
def _undone_on_failure(root: str, record: Record) -> Iterator[None]:
    before = copy.deepcopy(record)
    try:
        yield
    except BuildError:
        shutil.rmtree(f"{root}/{INSTALLED}", ignore_errors=True)
        vars(record).update(vars(before))
        raise


def _if_already_met(root: str) -> Project | None:
    """Returns the project without its lockfile, if it then needs nothing to be downloaded or installed."""
    from scission_builder.resolve import resolve

    with contextlib.suppress(BuildError):
        project = replace(_of_manifest(root), uses_index=False)
        if all(isinstance(release.source, str) for release in resolve(project, Finder(project))):
            return project
    return None


def _new(root: str) -> Project:
    return Project(root, only_binary=set(names(os.environ.get("PIP_ONLY_BINARY", "").split(","))))


def _install(project: Project, record: Record, own: list[str]) -> None:
    for directory in sorted(project.directories.keys() - {"."}):
        layout.add_dependency(project.root, directory, record)
    scripts = [f"{project.root}/{path}" for path in own]
    install(project, record, scripts)
    if record.extensions:
        copies.replace(project, record, scripts)


def _follow(root: str, name: str, record: Record, own: list[str]) -> bool:
    """Installs what a lockfile lists, or else warns and returns false."""
    read, command = _LOCKFILES[name]
    try:
        needs = read(root)
    except BuildError as error:
        if error.place.file != name:
            raise
        fix = f"run `{command}`, and upload all that it refers to"
        warn(f"this lockfile is not followed: {error}; {fix}", Place(name))
        return False
    project, bundled = replace(_new(root), is_locked=True), distributions(BUNDLED)
    print(f"Following {name}")
    try:
        with _undone_on_failure(root, record):
            for need in needs:
                # Nothing is downloaded for a preinstalled version, so there is no file to check.
                is_bundled = need.name in bundled and need.allows(bundled[need.name][0])
                local.add(project, replace(need, hashes=frozenset()) if is_bundled else need)
            _install(project, record, own)
    except UnavailableError as error:
        warn(f"this lockfile is not followed, as {error}", error.place)
        return False
    return True


def _of_manifest(root: str) -> Project:
    project = _new(root)
    if (top := manifest.of(root)) is None:
        return project
    for directory in ["."] if top.name or not top.get("tool.uv.workspace") else top.members.values():
        local.add(project, Need("", SpecifierSet(), place=Place(top.file), location=directory))
    for name in (name for name in _UV_SETTINGS if top.get(f"tool.uv.{name}") is not None):
        warn(f"tool.uv.{name} is ignored; upload the {uv_lock.FILE} that `uv lock` makes with it", Place(top.file))
    sources = top.get("tool.uv.sources")
    for name in sorted(names(sources if isinstance(sources, dict) else []) & {need.name for need in project.needs}):
        why = "it is not in the package, so the operator's index is used"
        warn(f"tool.uv.sources is ignored for {name}: {why}", Place(top.file))
    if top.get("tool.poetry.source"):
        warn("tool.poetry.source is ignored; the operator sets the index and its credentials", Place(top.file))
    return project


def _of_pipfile(root: str) -> Project:
    project = _new(root)
    if os.path.isfile(f"{root}/{pipenv.FILE}"):
        document = Document(root, pipenv.FILE)
        project.takes_prereleases = document.get("pipenv.allow_prereleases") is True
        for need in pipenv.needs(document):
            local.add_if_possible(project, need)
    return project
