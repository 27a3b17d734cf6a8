"""Reading poetry.lock, from its version 1: what `poetry install --only main` would install on Linux."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import Version

from scission_builder import lockfile, manifest, poetry
from scission_builder.documents import Document
from scission_builder.problem import BuildError, Place
from scission_builder.requirements import Need, applies, names

FILE = "poetry.lock"
_VERSIONS = ("1", "2")
#: The start of a line of an extra, such as `pkg[a,b] (>=1)`.
_NAME_AND_EXTRAS = re.compile(r"([\w.-]*)\s*(?:\[(.*?)\])?.*")


def read(root: str) -> list[Need]:
    document, top = Document(root, FILE), manifest.of(root)
    assert top is not None
    version = str(document.get("metadata.lock-version", _VERSIONS[0]))
    if version.partition(".")[0] not in _VERSIONS:
        raise BuildError(f"its version is {version}, and this release reads {' and '.join(_VERSIONS)}", Place(FILE))
    with document.expecting("it does not have the form that Poetry writes"):
        return _Lock(root, document).needs(top.needs())


class _Lock:
    """Before version 2.1, a package does not say when it applies, so this walks from the project's dependencies."""

    def __init__(self, root: str, document: Document) -> None:
        self._root, self._document = root, document
        #: Version 1 lists the files apart from the packages, and may spell their names differently.
        self._files = {canonicalize_name(name): files for name, files in document.get("metadata.files", {}).items()}
        #: The versions that are still possible, from the newest.
        self._packages: dict[str, list[Any]] = defaultdict(list)
        for package in sorted(document.get("package", []), key=lambda one: Version(one["version"]), reverse=True):
            markers = package.get("markers")
            if applies(markers.get("main") if isinstance(markers, dict) else markers):
                self._packages[canonicalize_name(package["name"])].append(package)
        for packages in self._packages.values():
            packages.sort(key=lambda one: not poetry.allows_python(one.get("python-versions", "*")))

    def needs(self, declared: list[Need]) -> list[Need]:
        while (chosen := self._walk(declared)) is None:
            pass
        return [self._need(self._packages[name][0]) for name in chosen]

    def _walk(self, declared: list[Need]) -> list[str] | None:
        """Returns the names of the packages, or None after ruling out a version, which may have led to others."""
        extras: dict[str, frozenset[str]] = {}
        pending = list(declared)
        for position, need in enumerate(pending):
            packages, is_declared = self._packages[need.name], position < len(declared)
            if not packages or not (need.location or need.allows(packages[0]["version"])):
                if len(packages) > 1:
                    del packages[0]
                    return None
                # Poetry leaves out what no Python of the project's needs, so only the project can show a fault.
                if is_declared:
                    raise lockfile.out_of_date(need, FILE)
            if packages and not (need.name in extras and need.extras <= extras[need.name]):
                extras[need.name] = extras.get(need.name, frozenset()) | need.extras
                added = list(_dependencies(packages[0], extras[need.name]))
                if is_declared and _lacks_extras(packages[0], need.extras):
                    raise lockfile.out_of_date(need, FILE)
                pending += added
        return list(extras)

    def _need(self, package: Any) -> Need:
        name, version, source = package["name"], package["version"], package.get("source", {})
        place = self._document.place_of(f'name = "{name}"\nversion = "{version}"')
        if source.get("type", "legacy") != "legacy":
            return lockfile.in_package(self._root, name, source["url"], place)
        files = package.get("files") or self._files.get(canonicalize_name(name), [])
        return lockfile.pinned(name, version, (file["hash"] for file in files), place)


def _lines_of(package: Any, extras: frozenset[str]) -> list[str]:
    return [line for extra, lines in package.get("extras", {}).items() if names([extra]) <= extras for line in lines]


def _lacks_extras(package: Any, extras: frozenset[str]) -> bool:
    """An extra's dependencies are locked only if it was asked for. A line with a marker may have been left out."""
    plain = names([_NAME_AND_EXTRAS.sub(r"\1", line) for line in _lines_of(package, extras) if ";" not in line])
    locked = names([package["name"], *package.get("dependencies", {})])
    return "groups" in package and not plain <= locked


def _dependencies(package: Any, extras: frozenset[str]) -> Iterator[Need]:
    lines = [_NAME_AND_EXTRAS.findall(line)[0] for line in _lines_of(package, extras)]
    # An extra can include others, by naming the package itself.
    own = [more.replace(",", " ").split() for name, more in lines if names([name]) == names([package["name"]])]
    if not (included := extras.union(*map(names, own))) <= extras:
        yield from _dependencies(package, included)
        return
    optional = names([name for name, _ in lines])
    for name, value in package.get("dependencies", {}).items():
        yield from poetry.needs(name, value, Place(FILE), ".", extras, optional)
