"""Choosing versions, with the resolver that pip uses."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain, product
from operator import and_
from typing import Any

import resolvelib
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from scission_builder import advice, index, metadata
from scission_builder.candidates import Finder, Release
from scission_builder.problem import BuildError, Place, UnavailableError, warn
from scission_builder.requirements import MARKERS, Need, Project, suits_python
from scission_runtime.package import canonical

#: pip's own bound.
_MOST_ROUNDS = 200_000
#: For backing up from a resolution that is already usable, on top of a round for each package.
_SPARE_ROUNDS = 200
#: A package with extras is resolved as another package, which needs the plain one.
_Key = tuple[str, frozenset[str]]


@dataclass(frozen=True)
class _Candidate:
    release: Release
    extras: frozenset[str]
    place: Place = field(compare=False)
    requirements: list[Requirement] = field(compare=False)

    def __str__(self) -> str:
        return f"{self.release.name} {self.release.version}"


class _Provider(resolvelib.AbstractProvider[Need, _Candidate, _Key]):
    def __init__(self, project: Project, finder: Finder, limits: Mapping[str, SpecifierSet], running: set[str]) -> None:
        """`limits` narrows packages without asking for them, and those in `running` must be able to run."""
        self._project = project
        self._finder = finder
        self._limits = limits
        self._running = running
        #: The versions that were skipped because their metadata is invalid.
        self.invalid: set[tuple[str, Version]] = set()

    def identify(self, requirement_or_candidate: Need | _Candidate) -> _Key:
        one = requirement_or_candidate
        return one.name if isinstance(one, Need) else one.release.name, one.extras

    def get_preference(
        self,
        identifier: _Key,
        resolutions: Any,
        candidates: Any,
        information: Mapping[_Key, Iterator[Any]],
        backtrack_causes: Sequence[Any],
    ) -> tuple[bool, bool, str]:
        """Resolves the most constrained package first."""
        specifiers = [one for given in information[identifier] for one in given.requirement.specifier]
        is_cause = any(cause.requirement.name == identifier[0] for cause in backtrack_causes)
        return not any(one.operator in ("==", "===") for one in specifiers), not is_cause, identifier[0]

    def bounds(self, name: str) -> list[Need]:
        """Returns the user's requirements and constraints on a package, with any extras."""
        return [need for need in self._project.needs + self._project.constraints if need.name == name]

    def find_matches(
        self,
        identifier: _Key,
        requirements: Mapping[_Key, Iterator[Need]],
        incompatibilities: Mapping[_Key, Iterator[_Candidate]],
    ) -> Callable[[], Iterator[_Candidate]]:
        name, extras = identifier
        needs = [*requirements[identifier], *self.bounds(name)]
        refused = {candidate.release for candidate in incompatibilities[identifier]}
        hashes = frozenset(one for need in needs for one in need.hashes)
        limit = self._limits.get(name, SpecifierSet())
        specifiers = [
            reduce(and_, ranges, limit) for ranges in product(*(need.ranges for need in dict.fromkeys(needs)))
        ]

        def matches() -> Iterator[_Candidate]:
            try:
                for release in chain.from_iterable(self._finder.releases(name, one, hashes) for one in specifiers):
                    if release in refused or (name in self._running and not release.can_run()):
                        continue
                    if not suits_python(metadata.of(release).get("Requires-Python", "")):
                        continue
                    found = metadata.requirements(release, extras)
                    if not isinstance(found, str):
                        yield _Candidate(release, extras, needs[0].place, found)
                    elif (name, release.version) not in self.invalid:
                        self.invalid.add((name, release.version))
                        message = f"{name} {release.version} is skipped, as it has the invalid requirement {found!r}"
                        warn(message, needs[0].place)
            except BuildError as error:
                raise type(error)(f"cannot get {name}: {error}", needs[0].place) from None

        return matches

    def is_satisfied_by(self, requirement: Need, candidate: _Candidate) -> bool:
        return requirement.allows(candidate.release.version)

    def get_dependencies(self, candidate: _Candidate) -> Iterator[Need]:
        release = candidate.release
        if self._project.is_locked:
            # A shipped wheel may be compiled against another, which the lockfile cannot know.
            locked = {need.name for need in self._project.needs} if release.is_shipped() else set()
            needs = (Need.of(requirement, candidate.place) for requirement in candidate.requirements)
            yield from (need for need in needs if need.name in locked and "==" in str(need.specifier))
            return
        if candidate.extras:
            yield Need(release.name, SpecifierSet(f"=={release.version}"), place=candidate.place)
        yield from (Need.of(requirement, candidate.place) for requirement in candidate.requirements)


def _together(needs: list[Need]) -> SpecifierSet:
    return SpecifierSet(",".join(str(need.specifier) for need in needs if need.specifier))


def resolve(project: Project, finder: Finder) -> list[Release]:
    provider = _Provider(project, finder, {}, set())
    try:
        chosen = _solve(project, provider, _MOST_ROUNDS)
    except resolvelib.ResolutionImpossible as failure:
        if finder.withheld_sdist and not finder.offers_sdists:
            finder.offers_sdists = True
            return resolve(project, finder)
        raise _explain(list(failure.causes), provider, project, finder) from None
    except resolvelib.ResolutionTooDeep:
        raise BuildError("the requirements take too long to resolve; pin more of them") from None
    return chosen if project.is_locked else _back_up(chosen, project, finder)


def _solve(project: Project, provider: _Provider, rounds: int) -> list[Release]:
    resolver: Any = resolvelib.Resolver(provider, resolvelib.BaseReporter())
    chosen = resolver.resolve(project.needs, max_rounds=rounds).mapping.values()
    return sorted((candidate.release for candidate in chosen if not candidate.extras), key=lambda release: release.name)


def _back_up(chosen: list[Release], project: Project, finder: Finder) -> list[Release]:
    """Takes older versions of the packages that need a version too new to run, as pydantic may of pydantic-core.

    No package leaves its series, because one that old would run, but not as the user's code expects.
    """
    limits = {release.name: _series_of(release.version) for release in chosen}
    running = {release.name for release in chosen if release.can_run()}
    for name in sorted(limits.keys() - running):
        release = next((release for release in chosen if release.name == name), None)
        if release is None or release.can_run():
            continue
        versions = finder.webassembly_versions(name)
        if not any(version < release.version for version in versions):
            continue
        provider = _Provider(project, finder, limits | {name: SpecifierSet()}, running | {name})
        with contextlib.suppress(resolvelib.ResolutionImpossible, resolvelib.ResolutionTooDeep, BuildError):
            chosen = _solve(project, provider, 2 * len(chosen) + _SPARE_ROUNDS)
            running.add(name)
            del limits[name]
    return chosen


def _series_of(version: Version) -> SpecifierSet:
    """Returns the versions that are compatible with this one, by semantic versioning."""
    start = f"{version.epoch}!{version.major}.{0 if version.major else version.minor}"
    return SpecifierSet(f">={version.public if version.is_prerelease else start}")


def _explain(causes: list[Any], provider: _Provider, project: Project, finder: Finder) -> BuildError:
    name, place = causes[0].requirement.name, causes[0].requirement.place
    asks = {
        f"{cause.parent or cause.requirement.place.file} needs {cause.requirement}": cause.requirement
        for cause in causes
    }
    asks |= {f"{need.place.file} needs {need}": need for need in provider.bounds(name)}
    needs = [need for need in asks.values() if need.name == name]
    specifier, listing = _together(needs), finder.listing(name)
    fitting = [file for version, file in listing.wheels if version in specifier] if listing else []
    sdists = [file for version, file in listing.sdists if version in specifier] if listing and not fitting else []
    fitting += sdists
    is_hashed = any(need.hashes for need in needs) and len({str(need) for need in needs}) == 1
    local = {canonical(os.path.basename(path).partition("-")[0]) for path in project.wheels}
    newest = max((version for version, _ in listing.wheels + listing.sdists), default=None) if listing else None
    versions = finder.webassembly_versions(name)
    impossible = [need for need in needs if finder.shipped(name) and not any(need.specifier.filter(versions))]

    if is_hashed and not fitting and name in local:
        why = f"the package's wheel of {name} has none of the hashes given"
    elif impossible and not (fitting and is_hashed):
        parents = [cause.parent.release for cause in causes if cause.parent]
        why = f"no version of {impossible[0]} has a WebAssembly build; {advice.fix(name, versions, parents, finder)}"
    elif listing is None or not (listing.files or name in finder.present):
        where = index.url_for(name) if project.uses_index else "the package's wheels"
        why = f"there is no package {name} in {where}; check its spelling"
    elif sdists and not project.only_binary.isdisjoint((name, ":all:")):
        why = f"{name}{specifier} comes only as an sdist, which --only-binary forbids; ask for another version"
    elif any(one == name and version in specifier for one, version in provider.invalid):
        why = f"the versions of {name}{specifier} that would fit have invalid metadata; ask for another version"
    elif fitting and is_hashed:
        why = f"no wheel of {name}{specifier} has any of the hashes given; the index lists {fitting[0].hash or 'none'}"
    elif len(asks) > 1:
        why = f"the versions asked of {name} conflict; loosen one of them"
    elif fitting:
        why = f"no version of {name}{specifier} that is not yanked supports Python {MARKERS['python_version']}"
    else:
        why = f"{name} has no version that matches {specifier}; the newest is {newest}"
    return (BuildError if fitting and is_hashed else UnavailableError)("\n".join([why, *asks]), place)
