"""Adding a requirement to a project. One that is in the package brings its own requirements."""

import os
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from scission_builder import manifest
from scission_builder.documents import is_inside
from scission_builder.problem import BuildError, Place, warn
from scission_builder.requirements import NO_URLS, Need, Project


def add(project: Project, need: Need) -> None:
    path = f"{project.root}/{need.location}"
    if not need.location:
        project.needs.append(need)
    elif ":" in need.location:
        raise BuildError(f"{need.name} is asked for by URL; {NO_URLS}", need.place)
    elif not is_inside(project.root, need.location):
        raise BuildError(f"{need.location} is not in the package; upload it too", need.place)
    elif need.location == "." or ((found := manifest.of(project.root, need.location)) and found.is_static):
        _add_directory(project, need)
    else:
        project.needs.append(as_wheel(project, need, path if path.endswith(".whl") else _built(project, need)))


def add_if_possible(project: Project, need: Need) -> None:
    """Leaves it to the function's imports to show whether a package that cannot be fetched is needed."""
    if need.location and not is_inside(project.root, need.location):
        # The warning has no line number, because the platform would quote the line and it may hold a password.
        warn(f"{need.name} is not installed, as it is outside the package; {NO_URLS}", Place(need.place.file))
    else:
        add(project, need)


def as_wheel(project: Project, need: Need, path: str) -> Need:
    try:
        name, version, _, _ = parse_wheel_filename(os.path.basename(path))
    except InvalidWheelFilename as error:
        raise BuildError(str(error), need.place) from None
    project.wheels.append(path)
    return replace(need, name=name, specifier=SpecifierSet(f"=={version}"), location="")


def _add_directory(project: Project, need: Need) -> None:
    if need.location in project.directories and need.extras <= project.directories[need.location]:
        return
    extras = project.directories[need.location] = project.directories.get(need.location, set()) | need.extras
    found = manifest.of(project.root, need.location)
    if project.is_locked:
        return
    if found is None:
        warn("setup.py is not run, so the dependencies in it are not installed; list them here", need.place)
        return
    if found.is_dynamic("dependencies") and not found.is_static:
        warn("dynamic dependencies are not read; list them here, or in requirements.txt", Place(found.file))
    for one in found.needs(extras):
        (add_if_possible if found.uses_poetry_table else add)(project, one)


def _built(project: Project, need: Need) -> str:
    from scission_builder import sdists

    try:
        return sdists.wheel_of_path(project, need.location)
    except BuildError as error:
        raise type(error)(str(error), need.place) from None
