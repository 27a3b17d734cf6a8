"""Reading uv.lock: what `uv sync --no-dev` would install on Linux."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from scission_builder import lockfile, manifest
from scission_builder.documents import Document
from scission_builder.problem import BuildError, Place
from scission_builder.requirements import Need, applies, location_of, names

FILE = "uv.lock"
_VERSION = 1
_LOCAL_SOURCES = ("editable", "virtual", "directory", "path")


def read(root: str) -> list[Need]:
    document = Document(root, FILE)
    if document.get("version", _VERSION) != _VERSION:
        raise BuildError(f"its version is {document.get('version')}, and this release reads {_VERSION}", Place(FILE))
    with document.expecting("it does not have the form that uv writes"):
        return _Lock(root, document).needs()


def _location(package: Any) -> str:
    return next((location_of(package["source"][kind]) for kind in _LOCAL_SOURCES if kind in package["source"]), "")


class _Lock:
    def __init__(self, root: str, document: Document) -> None:
        self._root, self._document = root, document
        self._packages = defaultdict(list)
        for package in document.fields["package"]:
            self._packages[package["name"]].append(package)

    def needs(self) -> list[Need]:
        """A marker assumes the path that leads to it, so only a walk from the project finds what applies."""
        found: dict[str, Need] = {}
        pending, seen = [(package, "") for package in self._tops()], set()
        for package, extra in pending:
            if (package["name"], extra) not in seen:
                seen.add((package["name"], extra))
                found[package["name"]] = self._need(package)
                for edge in self._edges(package, extra):
                    pending += [(self._target(edge), one) for one in ("", *edge.get("extra", []))]
        return list(found.values())

    def _tops(self) -> list[Any]:
        """Returns the project, or every member if the workspace's root is not one."""
        top = manifest.of(self._root)
        assert top is not None
        wanted = ["."] if top.name else top.members.values()
        local = {_location(package): package for packages in self._packages.values() for package in packages}
        if not wanted or not local.keys() >= set(wanted):
            raise BuildError(f"it is out of date, as it lacks the project of {top.file}", Place(FILE))
        return [local[directory] for directory in wanted]

    def _target(self, edge: Any) -> Any:
        """An edge gives a version and a source only if the name alone is ambiguous."""
        keys = edge.keys() & {"version", "source"}
        return [one for one in self._packages[edge["name"]] if all(one.get(key) == edge[key] for key in keys)][:1].pop()

    def _edges(self, package: Any, extra: str) -> list[Any]:
        edges = package.get("optional-dependencies", {}).get(extra, []) if extra else package.get("dependencies", [])
        edges = [edge for edge in edges if applies(edge.get("marker"))]
        declared = manifest.of(self._root, location) if (location := _location(package)) else None
        if declared is None or not declared.is_static or extra:
            return edges
        needs = declared.needs()
        if unmet := next(self._unmet(package, edges, needs), None):
            raise lockfile.out_of_date(unmet, FILE)
        # A dependency that was removed leaves the rest of the lockfile usable.
        return [edge for edge in edges if any(need.name == edge["name"] for need in needs)]

    def _unmet(self, package: Any, edges: list[Any], needs: list[Need]) -> Iterator[Need]:
        recorded = package.get("metadata", {}).get("requires-dist", [])
        overridden = {one["name"] for one in self._document.get("manifest.overrides", [])}
        overridden |= {one for one in self._document.get("manifest.excludes", []) if isinstance(one, str)}
        for need in (need for need in needs if need.name not in overridden):
            targets = [self._target(edge) for edge in edges if edge["name"] == need.name]
            entries = [one for one in recorded + edges if one["name"] == need.name]
            extras = names([extra for one in entries for extra in one.get("extras", one.get("extra", []))])
            if not (need.extras <= extras and any(_location(one) or need.allows(one["version"]) for one in targets)):
                yield need

    def _need(self, package: Any) -> Need:
        name, source = package["name"], package["source"]
        entry = f'name = "{name}"\n' + (f'version = "{package["version"]}"' if "version" in package else "")
        place = self._document.place_of(entry)
        if "registry" not in source:
            return lockfile.in_package(
                self._root, name, _location(package) or source.get("git") or source["url"], place
            )
        files = [*package.get("wheels", []), package.get("sdist", {})]
        return lockfile.pinned(name, package["version"], (file["hash"] for file in files if "hash" in file), place)
