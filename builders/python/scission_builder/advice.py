"""For a version whose native code cannot run, finds the versions that can."""

import contextlib
from collections.abc import Iterable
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
    #: The packages that pin this one exactly, as pydantic does pydantic-core.
    parents: list[str]


def about(release: Release, chosen: list[Release], finder: Finder) -> Advice | None:
    """Returns None if nothing is known beyond the usual advice."""
    file, versions = release.source, finder.webassembly_versions(release.name)
    same_version = [one for one in finder.shipped(release.name) if one.version == release.version]
    if refusal := not isinstance(file, str) and wheels.refusal(file):
        cause = f"and its WebAssembly wheel cannot run here, as {refusal}"
        versions = [version for version in finder.shipped_versions(release.name) if version != release.version]
    elif not versions:
        return None
    elif unmet := next(filter(None, (unmet_need(one, chosen) for one in same_version)), None):
        return Advice(f"and Scission's build of it needs {unmet}; use that version", [])
    elif release.version in versions:
        cause = "and its WebAssembly wheel was not used, as it is not among the hashes or files that the project lists"
        return Advice(f"{cause}; lock the project again for all platforms", [])
    else:
        cause = "and this version has no WebAssembly build"
    parents = [parent.name for parent in chosen if _is_exact(_asked_of(release.name, parent))]
    return Advice(f"{cause}; {fix(release.name, versions, chosen, finder) if versions else NATIVE_ADVICE}", parents)


def fix(name: str, versions: list[Version], others: list[Release], finder: Finder) -> str:
    """Says how to get one of these versions, given the other packages that may limit it."""
    text = f"use {name} {_either(versions)}"
    for parent in others:
        asked = _asked_of(name, parent)
        if any(asked.filter(versions, prereleases=True)):
            continue
        if _is_exact(asked) and (working := _parent_versions(parent.name, name, versions, finder)):
            needed = _either({working[one] for one in sorted(working)[-_MOST_NAMED:]})
            return f"use {parent.name} {_either(working)}, and the {name} that it needs: {needed}"
        text += f", which {parent.name} {parent.version} rules out by needing {name}{asked}"
    return text


def unmet_need(release: Release, others: list[Release]) -> str | None:
    """Returns a requirement of this release that one of the others does not meet."""
    asks = ((other, _asked_of(other.name, release)) for other in others)
    return next(
        (f"{one.name}{asked}" for one, asked in asks if not asked.contains(one.version, prereleases=True)), None
    )


def _is_exact(specifier: SpecifierSet) -> bool:
    return any(one.operator == "==" and "*" not in one.version for one in specifier)


def _asked_of(name: str, parent: Release) -> SpecifierSet:
    found = metadata.requirements(parent, frozenset())
    asked = [] if isinstance(found, str) else [one.specifier for one in found if canonical(one.name) == name]
    return SpecifierSet(",".join(map(str, asked)))


def _parent_versions(parent: str, name: str, versions: list[Version], finder: Finder) -> dict[Version, Version]:
    """Returns the versions of the parent that pin one of these versions, each with the one that it pins."""
    found, oldest = {}, min(versions)
    with contextlib.suppress(BuildError):
        for release in islice(finder.published(parent), _MOST_PARENTS_TRIED):
            asked = _asked_of(name, release)
            if asked and (pinned := max(asked.filter(versions, prereleases=True), default=None)):
                found[release.version] = pinned
            elif not any(one.operator == "==" and _is_newer(one.version, oldest) for one in asked):
                break
    return found


def _is_newer(pin: str, version: Version) -> bool:
    return Version(pin.removesuffix(".*")) > version


def _either(versions: Iterable[Version]) -> str:
    *others, last = map(str, sorted(versions, reverse=True)[:_MOST_NAMED])
    return f"{', '.join(others)} or {last}" if others else last
