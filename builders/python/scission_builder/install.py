"""Installing the project's requirements into the package."""

import contextlib
import json
import os
from dataclasses import astuple
from typing import NamedTuple

from scission_builder import advice, cache, caveats, index, sources, stranded, tags, wheels
from scission_builder.advice import Advice
from scission_builder.candidates import Finder
from scission_builder.index import File
from scission_builder.problem import BuildError, Place
from scission_builder.requirements import Project
from scission_runtime.package import INSTALLED, Record


class _Choice(NamedTuple):
    version: str
    #: None if the package is there already.
    file: File | None
    advice: Advice | None


_Choices = dict[str, _Choice]


def install(project: Project, record: Record, scripts: list[str]) -> None:
    """`scripts` are the paths of the user's files that compile."""
    if not project.needs:
        return
    finder = Finder(project)
    # The cache key covers every input of a resolution except what the index has published since.
    needs = [[(str(need), sorted(need.hashes)) for need in kind] for kind in (project.needs, project.constraints)]
    options: list[object] = [project.uses_index, project.takes_prereleases, project.requires_hashes]
    options += [project.is_locked, sorted(project.only_binary)]
    identity = repr((needs, options, sorted(finder.present.items()), index.indexes(), wheels.shipped()))
    choices = (None if project.wheels else _remembered(identity)) or _choose(project, finder)

    places = {need.name: need.place for need in project.needs}
    for name, (version, file, advised) in choices.items():
        blamed = [*(advised.parents if advised else []), name]
        place = next((places[one] for one in blamed if one in places), Place(project.needs[0].place.file))
        if file and _is_linked(file):
            caveats.report(name, file, finder.shipped_versions(name), place)
        elif advised:
            stranded.report(name, version, advised, scripts, place)
            record.advice[f"{name} {version}"] = advised.text
    for name, (version, file, _) in choices.items():
        if file:
            install_wheel(project.root, file, f"{name} {version}", record)
    if not project.wheels:
        cache.write("resolution", identity, json.dumps(choices, default=astuple).encode())
    _report(choices, record, is_hashed=any(need.hashes for need in project.needs + project.constraints))


def _remembered(identity: str) -> _Choices | None:
    with contextlib.suppress(ValueError, TypeError):
        kept = json.loads(cache.read("resolution", identity) or b"")
        return {
            name: _Choice(version, file and File(*file), advised and Advice(*advised))
            for name, (version, file, advised) in kept.items()
        }
    return None


def _choose(project: Project, finder: Finder) -> _Choices:
    from scission_builder.resolve import resolve

    releases = resolve(project, finder)
    choices = {
        one.name: _Choice(
            str(one.version),
            None if isinstance(one.source, str) else one.source,
            None if one.can_run() else advice.about(one, releases, finder),
        )
        for one in releases
    }
    hashed = {need.name: need for need in project.needs + project.constraints if need.hashes}
    for name, (version, file, _) in choices.items():
        # As in pip, if one requirement has a hash, all of them must.
        if file and (hashed or project.requires_hashes) and name not in hashed and not project.is_locked:
            why = "others have" if hashed else "--require-hashes is given"
            message = f"{name}=={version} has no --hash, though {why}; list every package with its hashes"
            raise BuildError(message, next(iter(hashed.values()), project.needs[0]).place)
    return choices


def install_wheel(root: str, file: File, owner: str, record: Record) -> None:
    files, libraries, left_out, refusal = wheels.prepared(file)
    for directory in sorted({os.path.dirname(path) for path in files}):
        os.makedirs(f"{root}/{directory}", exist_ok=True)
    for path, content in files.items():
        with open(f"{root}/{path}", "wb") as installed:
            installed.write(content)
    if refusal:
        print(f"{file.name} cannot run here, as {refusal}")
    record.libraries += libraries
    for path in libraries:
        # The package may also hold a copy for another machine, which this one hides.
        record.extensions.pop(sources.extension_module(path.removeprefix(f"{INSTALLED}/")) or "", None)
    record.extensions |= dict.fromkeys(left_out, owner)


def _report(choices: _Choices, record: Record, is_hashed: bool) -> None:
    files = {f"{name}=={choice.version}": choice.file for name, choice in choices.items()}
    installed = {pin: file for pin, file in files.items() if file}
    if installed:
        print(f"Installed {' '.join(installed)} ({len(wheels.downloaded)} downloaded)")
    if present := [pin for pin in files if pin not in installed]:
        print(f"Already there: {' '.join(present)}")
    if shipped := [pin for pin, file in installed.items() if wheels.is_shipped(file)]:
        instead = ", in place of the files whose hashes are given" if is_hashed else ""
        print(f"Used Scission's WebAssembly build of {' '.join(shipped)}{instead}")
    if others := [pin for pin, file in installed.items() if pin not in shipped and _is_linked(file)]:
        print(f"Used the WebAssembly wheel of {' '.join(others)}")
    if record.extensions:
        print(f"Left out the native code of {', '.join(sorted(set(record.extensions.values())))}")


def _is_linked(file: File) -> bool:
    return tags.is_webassembly(file.name) and wheels.can_run(file)
