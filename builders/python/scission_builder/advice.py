"""For a version whose native code cannot run, finds the versions that can."""

import contextlib
from dataclasses import dataclass
from itertools import islice

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from scission_builder import metadata, wheels
from scission_builder.candidates import Finder, Release
from scission_builder.problem import BuildError
from scission_runtime.package import NATIVE_ADVICE, canonical

#: More would not fit in a sentence.
_MOST_NAMED = 8
#: Each costs a download.
_MOST_PARENTS_TRIED = 40


@dataclass
class Advice:
    #: Completes "NAME VERSION needs native code, ".
    text: str
    #: The packages that pin this one exactly, and so are useless without it, as pydantic is without pydantic-core.
    parents: list[str]


def about(release: Release, chosen: list[Release], finder: Finder) -> Advice | None:
    """Returns None if nothing is known beyond the usual advice."""
    file, versions = release.source, finder.webassembly_versions(release.name)
    if refusal := not isinstance(file, str) and wheels.refusal(file):
        cause = f"and its WebAssembly wheel cannot run here, as {refusal}"
        versions = [version for version in finder.shipped_versions(release.name) if version != release.version]
    elif not versions:
        return None
    elif unmet := _unmet_by_shipped(release, chosen, finder):
        return Advice(f"and Scission's build of it needs {unmet}; use that version", [])
    elif release.version in versions:
        cause = "and its WebAssembly wheel was not used, as it is not among the hashes or files that the project lists"
        return Advice(f"{cause}; lock the project again for all platforms", [])
    else:
        cause = "and this version has no WebAssembly build"
    if not versions:
        return Advice(f"{cause}; {NATIVE_ADVICE}", [])

    fix, parents = f"use {release.name} {_either(versions)}", []
    for parent in chosen:
        asked = _asked_of(release.name, parent)
        if any(one.operator == "==" and "*" not in one.version for one in asked):
            parents.append(parent.name)
            if working := _parent_versions(parent.name, release.name, versions, finder):
                fix = f"use {parent.name} {_either(working)}, and the {release.name} that it needs: {_either(versions)}"
        elif not any(asked.filter(versions, prereleases=True)):
            fix += f", which {parent.name} {parent.version} rules out by needing {release.name}{asked}"
    return Advice(f"{cause}; {fix}", parents)


def _unmet_by_shipped(release: Release, chosen: list[Release], finder: Finder) -> str | None:
    """Returns the requirement for which the shipped wheel of this version was passed over."""
    for shipped in (one for one in finder.shipped(release.name) if one.version == release.version):
        for other in chosen:
            if not (asked := _asked_of(other.name, shipped)).contains(other.version, prereleases=True):
                return f"{other.name}{asked}"
    return None


def _asked_of(name: str, parent: Release) -> SpecifierSet:
    found = metadata.requirements(parent, frozenset())
    asked = [] if isinstance(found, str) else [one.specifier for one in found if canonical(one.name) == name]
    return SpecifierSet(",".join(map(str, asked)))


def _parent_versions(parent: str, name: str, versions: list[Version], finder: Finder) -> list[Version]:
    """Returns the versions of the parent that pin one of these versions."""
    found, oldest = [], min(versions)
    with contextlib.suppress(BuildError):
        for release in islice(finder.published(parent), _MOST_PARENTS_TRIED):
            asked = _asked_of(name, release)
            if asked and any(asked.filter(versions, prereleases=True)):
                found.append(release.version)
            elif not any(one.operator == "==" and _is_newer(one.version, oldest) for one in asked):
                break
    return found


def _is_newer(pin: str, version: Version) -> bool:
    return Version(pin.removesuffix(".*")) > version


def _either(versions: list[Version]) -> str:
    *others, last = map(str, sorted(versions, reverse=True)[:_MOST_NAMED])
    return f"{', '.join(others)} or {last}" if others else last
