"""Reading Pipfile's packages, and Pipfile.lock: what `pipenv sync` would install on Linux."""

import os
from collections.abc import Iterator

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from scission_builder import lockfile
from scission_builder.documents import Document
from scission_builder.problem import BuildError, Place
from scission_builder.requirements import MARKERS, Need, applies, location_of, names

FILE = "Pipfile"
LOCK = "Pipfile.lock"
_VERSION = 6
_LOCATIONS = ("path", "file", "git", "hg", "svn", "bzr")


def needs(document: Document, table: str = "packages") -> Iterator[Need]:
    with document.expecting(f"{table} must be a table"):
        packages = document.get(table, {}).items()
    for name, value in packages:
        place = document.place_of(f'"{name}": {{' if document.file == LOCK else f"{name} =", table)
        with document.expecting(f"{name} does not have a constraint that Pipenv accepts", place):
            fields = {"version": value} if isinstance(value, str) else value
            markers = [fields.get("markers"), *(f"{key} {fields[key]}" for key in fields.keys() & MARKERS.keys())]
            version = fields.get("version", "*").strip()
            location = next((location_of(fields[key]) for key in _LOCATIONS if key in fields), "")
            if all(map(applies, markers)):
                specifier = SpecifierSet("" if version == "*" else f"=={version}" if version[:1].isdigit() else version)
                extras = names(fields.get("extras", []))
                yield Need(canonicalize_name(name), specifier, extras, place=place, location=location)


def read_lock(root: str) -> list[Need]:
    document = Document(root, LOCK, is_json=True)
    if (version := document.get("_meta.pipfile-spec", _VERSION)) != _VERSION:
        raise BuildError(f"its version is {version}, and this release reads {_VERSION}", Place(LOCK))
    locked = {need.name: need for need in needs(document, "default")}
    with document.expecting("it does not have the form that Pipenv writes"):
        entries = {str(canonicalize_name(name)): entry for name, entry in document.fields["default"].items()}
        versions = {name: entry.get("version", "*").removeprefix("==") for name, entry in entries.items()}
        for need in needs(Document(root, FILE)) if os.path.isfile(f"{root}/{FILE}") else []:
            extras = names(entries.get(need.name, {}).get("extras", []))
            if not need.location and not (need.name in entries and need.allows(versions[need.name])):
                raise lockfile.out_of_date(need, LOCK)
            if not need.location and not need.extras <= extras:
                raise lockfile.out_of_date(need, LOCK)
        return [
            lockfile.in_package(root, name, need.location, need.place)
            if need.location
            else lockfile.pinned(name, versions[name], entries[name].get("hashes", []), need.place)
            for name, need in locked.items()
        ]
