"""The versions of a package that could be installed, best first."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from scission_builder import index, tags, wheels
from scission_builder.index import File
from scission_builder.requirements import Project, suits_python
from scission_runtime.package import distributions
from scission_runtime.system import BUNDLED


@dataclass(frozen=True)
class Release:
    name: str
    version: Version
    #: A wheel, or the metadata directory of what is there already.
    source: File | str


@dataclass
class Listing:
    #: From the newest; for each version, its wheels from the most fitting.
    wheels: list[tuple[Version, File]]
    #: The versions that have some other file, such as an sdist.
    others: set[Version]


class Finder:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._listings: dict[str, Listing | None] = {}
        self.present = distributions(BUNDLED) | distributions(project.root)

    def listing(self, name: str) -> Listing | None:
        if name not in self._listings:
            try:
                self._listings[name] = _sorted(index.files_of(name) if self._project.uses_index else [])
            except index.NotThereError:
                self._listings[name] = None
        return self._listings[name]

    def releases(self, name: str, specifier: SpecifierSet, hashes: frozenset[str]) -> Iterator[Release]:
        """As in pip, an installed version comes first. The index is asked only if that version does not fit."""
        if name in self.present and not (hashes and self.present[name][1].startswith(BUNDLED)):
            version, metadata = self.present[name]
            if specifier.contains(version, prereleases=True):
                yield Release(name, Version(version), metadata)
        local = [File(os.path.basename(path), path) for path in self._project.wheels]
        yield from self._of(name, _sorted(wheels.shipped(), name), specifier, frozenset())
        yield from self._of(name, _sorted(local, name), specifier, hashes)
        if listing := self.listing(name):
            yield from self._of(name, listing, specifier, hashes)

    def _of(self, name: str, listing: Listing, specifier: SpecifierSet, hashes: frozenset[str]) -> Iterator[Release]:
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
    ranked, others = [], set()
    version_of = cache(Version)
    for file in files:
        try:
            if only and parse_wheel_filename(file.name)[0] != only:
                continue
            if not file.name.endswith(".whl"):
                others.add(version_of(file.name.removesuffix(".gz").removesuffix(".bz2")[:-4].rpartition("-")[2]))
            elif file.name.count("-") >= 4 and (fitness := tags.fitness(file.name)):
                ranked.append((version_of(file.name.split("-")[1]), fitness, file))
        except InvalidVersion, InvalidWheelFilename:
            continue
    ranked.sort(key=lambda entry: entry[:2], reverse=True)
    return Listing([(version, file) for version, _, file in ranked], others)
