"""What the readers of lockfiles share. A lockfile's URLs are never used: its hashes identify the files."""

from collections.abc import Iterable

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from scission_builder.documents import is_inside
from scission_builder.hashes import STRONG, algorithm_of
from scission_builder.problem import BuildError, Place
from scission_builder.requirements import Need, location_of


def pinned(name: str, version: str, hashes: Iterable[str], place: Place) -> Need:
    strong = frozenset(one.lower() for one in hashes if algorithm_of(one) in STRONG)
    return Need(canonicalize_name(name), SpecifierSet(f"=={Version(version)}"), hashes=strong, place=place)


def in_package(root: str, name: str, location: str, place: Place) -> Need:
    path = location_of(location)
    if not is_inside(root, path):
        raise BuildError(
            f"{name} comes from {'a URL' if ':' in path else f'{path}, which is not in the package'}", place
        )
    return Need(canonicalize_name(name), SpecifierSet(), place=place, location=path)


def out_of_date(need: Need, file: str) -> BuildError:
    return BuildError(f"it is out of date, as {need.place.file} needs {need}", Place(file))
