"""The versions of a package that could be installed, best first."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from scission_builder import index, tags, wheels
from scission_builder.index import File
from scission_builder.problem import BuildError
from scission_builder.requirements import Project, suits_python
from scission_runtime.package import INSTALLED, distributions
from scission_runtime.system import BUNDLED

_SDIST_SUFFIXES = (".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".zip")


@dataclass(frozen=True)
class Release:
    name: str
    version: Version
    #: A wheel or an sdist, or the metadata directory of what is there already.
    source: File | str

    def is_shipped(self) -> bool:
        return isinstance(self.source, File) and wheels.is_shipped(self.source)

    def can_run(self) -> bool:
        """Returns whether it can be installed whole, with any native code."""
        return isinstance(self.source, str) or wheels.can_run(self.source)


@dataclass
class Listing:
    #: From the newest; for each version, its wheels from the most fitting.
    wheels: list[tuple[Version, File]]
    #: From the newest.
    sdists: list[tuple[Version, File]]
    #: Every file of each version, for any Python and machine.
    files: dict[Version, list[File]]

    def webassembly_versions(self) -> set[Version]:
        return {version for version, file in self.wheels if tags.is_webassembly(file.name) and not file.is_yanked}


class Finder:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._listings: dict[str, Listing | None] = {}
        self.present = distributions(BUNDLED) | distributions(project.root)
        self.present |= distributions(f"{project.root}/{INSTALLED}")
        self.offers_sdists = False
        #: Whether an sdist would have been offered, for want of a wheel.
        self.withheld_sdist = False

    def listing(self, name: str) -> Listing | None:
        if name not in self._listings:
            try:
                self._listings[name] = _sorted(index.files_of(name) if self._project.uses_index else [])
            except index.NotThereError:
                self._listings[name] = None
        return self._listings[name]

    def _local(self, name: str) -> Listing:
        return _sorted([File(os.path.basename(path), path) for path in self._project.wheels], name)

    def shipped(self, name: str) -> list[Release]:
        return [Release(name, version, file) for version, file in _sorted(wheels.shipped(), name).wheels]

    def shipped_versions(self, name: str) -> list[Version]:
        return [release.version for release in self.shipped(name)]

    def webassembly_versions(self, name: str) -> list[Version]:
        """Returns the final releases that have a WebAssembly wheel. It asks the index only about shipped packages."""
        shipped = self.shipped_versions(name)
        if shipped:
            with contextlib.suppress(BuildError):
                self.listing(name)
        listings = filter(None, [self._local(name), self._listings.get(name)])
        published = {one for listing in listings for one in listing.webassembly_versions() if not one.is_prerelease}
        return sorted(published.union(shipped))

    def published(self, name: str) -> Iterator[Release]:
        """Yields the index's releases, from the newest."""
        if listing := self.listing(name):
            yield from self._newest_first(name, listing, SpecifierSet(), frozenset())

    def releases(self, name: str, specifier: SpecifierSet, hashes: frozenset[str]) -> Iterator[Release]:
        """Yields a version's best wheel, and also any copy that is there already and any shipped wheel."""
        seen = set()
        for release in self._by_source(name, specifier, hashes):
            if (key := (release.version, release.is_shipped(), isinstance(release.source, str))) not in seen:
                seen.add(key)
                yield release

    def _by_source(self, name: str, specifier: SpecifierSet, hashes: frozenset[str]) -> Iterator[Release]:
        """As in pip, an installed version comes first. The index is asked only if nothing at hand fits."""
        if name in self.present and not (hashes and self.present[name][1].startswith(BUNDLED)):
            version, metadata = self.present[name]
            if specifier.contains(version, prereleases=True):
                yield Release(name, Version(version), metadata)
        local = self._local(name)
        yield from filter(Release.can_run, self._newest_first(name, local, specifier, hashes))
        for release in self.shipped(name):
            if release.version in specifier and (not hashes or self._is_hashed_release(release, local, hashes)):
                yield release
        yield from self._newest_first(name, local, specifier, hashes)
        if listing := self.listing(name):
            yield from self._running_first(name, listing, specifier, hashes)
            if self._project.only_binary.isdisjoint((name, ":all:")) and not self.shipped(name):
                yield from self._sdists(name, listing, specifier, hashes)

    def _sdists(
        self, name: str, listing: Listing, specifier: SpecifierSet, hashes: frozenset[str]
    ) -> Iterator[Release]:
        """Building runs foreign code and is slow, so it is done only if no wheel fits."""
        if not any(self._newest_first(name, listing, specifier, hashes)):
            for release in self._newest_first(name, Listing(listing.sdists, [], {}), specifier, hashes):
                self.withheld_sdist = True
                if self.offers_sdists:
                    yield release

    def _is_hashed_release(self, release: Release, local: Listing, hashes: frozenset[str]) -> bool:
        """Nobody lists the hash of a shipped wheel, so it stands in unless the hashes are of some other release."""
        files = local.files.get(release.version, [])
        if not files and (listing := self.listing(release.name)):
            files = listing.files.get(release.version, [])
        return not files or any(wheels.has_any(file, hashes) for file in files)

    def _running_first(
        self, name: str, listing: Listing, specifier: SpecifierSet, hashes: frozenset[str]
    ) -> Iterator[Release]:
        """Passes over versions that have only foreign code, but no further than to the oldest in WebAssembly."""
        if oldest := min(specifier.filter(listing.webassembly_versions(), prereleases=True), default=None):
            for release in self._newest_first(name, listing, specifier, hashes):
                # Older wheels would very likely be refused too, and each costs a download.
                if release.version < oldest or (isinstance(release.source, File) and wheels.refusal(release.source)):
                    break
                if release.can_run():
                    yield release
        yield from self._newest_first(name, listing, specifier, hashes)

    def _newest_first(
        self, name: str, listing: Listing, specifier: SpecifierSet, hashes: frozenset[str]
    ) -> Iterator[Release]:
        is_pinned = any(one.operator in ("==", "===") and "*" not in one.version for one in specifier)
        usable = [
            (version, file)
            for version, file in listing.wheels
            if (is_pinned or not file.is_yanked) and suits_python(file.requires_python)
        ]
        prereleases = self._project.takes_prereleases or None
        wanted = set(specifier.filter({version for version, _ in usable}, prereleases=prereleases))
        for version, files in groupby(usable, key=lambda pair: pair[0]):
            allowed = (file for _, file in files if not hashes or wheels.has_any(file, hashes))
            if version in wanted and (best := next(allowed, None)):
                yield Release(name, version, best)


def _sorted(files: list[File], only: str | None = None) -> Listing:
    ranked, sdists, every = [], [], defaultdict(list)
    version_of = cache(Version)
    for file in files:
        try:
            if only and parse_wheel_filename(file.name)[0] != only:
                continue
            if not file.name.endswith(".whl"):
                version = version_of(re.sub(r"(\.tar)?\.\w+$", "", file.name).rpartition("-")[2])
                if file.name.endswith(_SDIST_SUFFIXES):
                    sdists.append((version, file))
            elif file.name.count("-") >= 4:
                version = version_of(file.name.split("-")[1])
                if fitness := tags.fitness(file.name):
                    ranked.append((version, fitness, file))
            else:
                continue
        except InvalidVersion, InvalidWheelFilename:
            continue
        every[version].append(file)
    ranked.sort(key=lambda entry: entry[:2], reverse=True)
    sdists.sort(key=lambda entry: entry[0], reverse=True)
    return Listing([(version, file) for version, _, file in ranked], sdists, every)
