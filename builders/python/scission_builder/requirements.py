"""What a project asks for, whichever file it asks in."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache
from urllib.parse import unquote

from packaging.markers import Marker, default_environment
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from scission_builder.problem import BuildError, Place

#: Markers are judged for Linux, whose wheels are the ones installed.
MARKERS = {key: str(value) for key, value in default_environment().items()} | {
    "sys_platform": "linux",
    "platform_system": "Linux",
    "platform_release": "0",
}
NO_URLS = "builds install only from the operator's index or from the package; copy the library in, and give its path"
#: What pip takes in place of a name: a directory or an archive, with extras and a marker.
_PATH = re.compile(r"(?:file:)?((?:\.|[^:;@\[/\\]*[/\\])[^:;\[]*?|[^:;@]+\.(?:whl|zip|tar\.gz))(\[.*?\])?\s*(;.*)?")


@dataclass(frozen=True)
class Need:
    name: str
    specifier: SpecifierSet
    extras: frozenset[str] = frozenset()
    hashes: frozenset[str] = frozenset()
    #: The line of the user's that leads to it.
    place: Place = field(default_factory=Place, compare=False)
    #: The directory or archive that it is in, relative to the package, or else its URL. Empty for the index.
    location: str = ""
    #: Older ranges that would do too, from the newest. Only Poetry can express them.
    alternatives: tuple[SpecifierSet, ...] = ()

    @classmethod
    def of(cls, requirement: Requirement, place: Place) -> Need:
        if requirement.url:
            raise BuildError(f"{requirement.name} is asked for by URL; {NO_URLS}", place)
        return cls(canonicalize_name(requirement.name), requirement.specifier, names(requirement.extras), place=place)

    @property
    def ranges(self) -> tuple[SpecifierSet, ...]:
        return self.specifier, *self.alternatives

    def allows(self, version: Version | str) -> bool:
        return any(one.contains(version, prereleases=True) for one in self.ranges)

    def __str__(self) -> str:
        extras = f"[{','.join(sorted(self.extras))}]" if self.extras else ""
        return f"{self.name}{extras}{' || '.join(map(str, self.ranges))}"


@dataclass
class Project:
    root: str
    needs: list[Need] = field(default_factory=list)
    constraints: list[Need] = field(default_factory=list)
    #: The paths of wheels in the package.
    wheels: list[str] = field(default_factory=list)
    #: The projects in the package that are used where they are, by directory, each with the extras that were added.
    directories: dict[str, set[str]] = field(default_factory=dict)
    uses_index: bool = True
    takes_prereleases: bool = False
    requires_hashes: bool = False
    #: The packages whose sdists must not be built, or `:all:`.
    only_binary: set[str] = field(default_factory=set)
    #: Whether `needs` are all that is to be installed, whatever the packages themselves ask for.
    is_locked: bool = False


@cache
def suits_python(requires_python: str) -> bool:
    try:
        return SpecifierSet(requires_python).contains(MARKERS["python_full_version"], prereleases=True)
    except InvalidSpecifier:
        return True


def names(given: Collection[str]) -> frozenset[str]:
    return frozenset(canonicalize_name(name) for name in given)


def applies(marker: Marker | str | None, extras: Collection[str] = ()) -> bool:
    parsed = Marker(marker) if marker and isinstance(marker, str) else marker
    return not isinstance(parsed, Marker) or any(parsed.evaluate(MARKERS | {"extra": one}) for one in extras or [""])


def parse(text: str, place: Place, directory: str = ".") -> Need | None:
    """Returns None if the marker rules the requirement out. A path is relative to `directory`, and has no name."""
    path = _PATH.fullmatch(text)
    try:
        requirement = Requirement(f"unnamed{path[2] or ''}{path[3] or ''}" if path else text)
        if not applies(requirement.marker):
            return None
    except InvalidRequirement as error:
        why = NO_URLS if re.search(r"[/\\]", text) else str(error).splitlines()[0]
        raise BuildError(f"this is not a requirement that can be installed: {why}", place) from None
    except (ValueError, KeyError) as error:
        raise BuildError(f"this requirement's marker cannot be evaluated: {error}", place) from None
    url, requirement.url = requirement.url, None
    need = Need.of(requirement, place)
    if path:
        return replace(need, name="", location=location_of(path[1], directory))
    return replace(need, location=location_of(url, directory)) if url else need


def location_of(path: str, directory: str = ".") -> str:
    if path.startswith("file:"):
        # PDM and Hatch each have a name for the project's directory.
        path = unquote(re.sub(r"^file:(/+\$\{PROJECT_ROOT\}/|//)?", "", path))
    path = path.replace("{root:uri}", ".").replace("\\", "/")
    return path if ":" in path else posixpath.normpath(posixpath.join(directory, path))
