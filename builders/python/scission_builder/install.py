"""Installing the project's requirements into the package."""

import contextlib
import json
import os
from dataclasses import astuple

from scission_builder import cache, index, requirements, wheels
from scission_builder.candidates import Finder
from scission_builder.index import File
from scission_builder.problem import BuildError
from scission_builder.requirements import Project
from scission_runtime.package import Record

#: By name: the version, and the wheel unless the package is there already.
_Choices = dict[str, tuple[str, File | None]]


def install(root: str, record: Record) -> None:
    project = requirements.read(root)
    if not project.needs:
        return
    finder = Finder(project)
    # The cache key covers every input of a resolution except what the index has published since.
    needs = [[(str(need), sorted(need.hashes)) for need in kind] for kind in (project.needs, project.constraints)]
    options = project.uses_index, project.takes_prereleases, project.requires_hashes
    identity = repr((needs, options, sorted(finder.present.items()), index.indexes(), wheels.shipped()))
    choices = (None if project.wheels else _remembered(identity)) or _choose(project, finder)

    for name, (version, file) in choices.items():
        if file:
            install_wheel(root, file, f"{name} {version}", record)
    if not project.wheels:
        kept = {name: (version, file and astuple(file)) for name, (version, file) in choices.items()}
        cache.write("resolution", identity, json.dumps(kept).encode())
    _report(choices, record)


def _remembered(identity: str) -> _Choices | None:
    with contextlib.suppress(ValueError, TypeError):
        kept = json.loads(cache.read("resolution", identity) or b"")
        return {name: (version, file and File(*file)) for name, (version, file) in kept.items()}
    return None


def _choose(project: Project, finder: Finder) -> _Choices:
    from scission_builder.resolve import resolve

    releases = resolve(project, finder)
    choices = {one.name: (str(one.version), None if isinstance(one.source, str) else one.source) for one in releases}
    hashed = {need.name: need for need in project.needs + project.constraints if need.hashes}
    for name, (version, file) in choices.items():
        # As in pip, if one requirement has a hash, all of them must.
        if file and (hashed or project.requires_hashes) and name not in hashed:
            why = "others have" if hashed else "--require-hashes is given"
            message = f"{name}=={version} has no --hash, though {why}; list every package with its hashes"
            raise BuildError(message, next(iter(hashed.values()), project.needs[0]).place)
    return choices


def install_wheel(root: str, file: File, owner: str, record: Record) -> None:
    files, libraries, left_out = wheels.prepared(file)
    for directory in sorted({os.path.dirname(path) for path in files}):
        os.makedirs(f"{root}/{directory}", exist_ok=True)
    for path, content in files.items():
        with open(f"{root}/{path}", "wb") as installed:
            installed.write(content)
    record.libraries += libraries
    record.extensions |= dict.fromkeys(left_out, owner)


def _report(choices: _Choices, record: Record) -> None:
    installed = [f"{name}=={version}" for name, (version, file) in choices.items() if file]
    present = [f"{name}=={version}" for name, (version, file) in choices.items() if not file]
    if installed:
        print(f"Installed {' '.join(installed)} ({len(wheels.downloaded)} downloaded)")
    if present:
        print(f"Already there: {' '.join(present)}")
    if record.extensions:
        print(f"Left out the native code of {', '.join(sorted(set(record.extensions.values())))}")
