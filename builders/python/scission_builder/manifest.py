"""The dependencies that a pyproject.toml declares: in the standard's fields, in Poetry's, and with uv's sources."""

import glob
import os
import posixpath
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from packaging.utils import canonicalize_name

from scission_builder import poetry
from scission_builder.documents import Document, is_inside
from scission_builder.requirements import Need, applies, location_of, names, parse, suits_python

FILE = "pyproject.toml"


@cache
def of(root: str, directory: str = ".") -> Manifest | None:
    return Manifest(root, directory) if os.path.isfile(f"{root}/{directory}/{FILE}") else None


class Manifest(Document):
    def __init__(self, root: str, directory: str) -> None:
        super().__init__(root, posixpath.normpath(f"{directory}/{FILE}"))
        self.root, self.directory = root, directory
        self.name = canonicalize_name(str(self.get("project.name") or self.get("tool.poetry.name", "")))

    @property
    def uses_poetry_table(self) -> bool:
        return not self.get("project.dependencies") and bool(self._poetry_table)

    @property
    def is_static(self) -> bool:
        """Whether the dependencies can be known without running the build backend."""
        is_declared = "project" in self.fields and not self.is_dynamic("dependencies")
        return is_declared or bool(self.get("project.dependencies")) or self.get("tool.poetry") is not None

    def is_dynamic(self, field: str) -> bool:
        return isinstance(fields := self.get("project.dynamic"), list) and field in fields

    @cached_property
    def _poetry_table(self) -> dict[str, Any]:
        with self.expecting("tool.poetry.dependencies must be a table"):
            table = {**self.get("tool.poetry.dependencies", {}), **self.get("tool.poetry.group.main.dependencies", {})}
        return {name: value for name, value in table.items() if name.lower() != "python"}

    def other_python(self) -> str | None:
        """Returns the versions of Python that the project is for, if ours is not among them."""
        if wanted := str(self.get("project.requires-python", "")):
            return None if suits_python(wanted) else wanted
        wanted = str(self.get("tool.poetry.dependencies.python", "*"))
        try:
            return None if poetry.allows_python(wanted) else wanted
        except ValueError:
            return None

    def needs(self, extras: Collection[str] = ()) -> list[Need]:
        found, wanted = self._declared(extras), set(extras)
        # An extra can include others, by naming the project itself.
        while more := {extra for need in found if self._is_own(need) for extra in need.extras} - wanted:
            wanted |= more
            found = self._declared(wanted)
        return [self._with_source(need) for need in found if not self._is_own(need)]

    def _is_own(self, need: Need) -> bool:
        return need.location == self.directory or (need.name == self.name and bool(need.extras) and not need.location)

    def _declared(self, extras: Collection[str]) -> list[Need]:
        with self.expecting("project.dependencies must be a list of strings"):
            lines = self.get("project.dependencies", []) + self._chosen("project.optional-dependencies", extras)
            parsed = [parse(line, self.place_of(line, "dependencies"), self.directory) for line in lines]
        return [*filter(None, parsed), *(self._of_poetry(extras) if self.uses_poetry_table else [])]

    def _chosen(self, table: str, extras: Collection[str]) -> list[str]:
        groups = self.get(table, {}).items() if extras else []
        return [line for extra, lines in groups if canonicalize_name(extra) in extras for line in lines]

    def _of_poetry(self, extras: Collection[str]) -> Iterator[Need]:
        for name, value in self._poetry_table.items():
            place = self.place_of(f"{name} =", "tool.poetry.dependencies")
            with self.expecting(f"{name} does not have a constraint that Poetry accepts", place):
                optional = names(self._chosen("tool.poetry.extras", extras))
                yield from poetry.needs(name, value, place, self.directory, extras, optional)

    def _with_source(self, need: Need) -> Need:
        """Applies a path that uv's or Poetry's table gives for a dependency, if it is in the package."""
        top = of(self.root) or self
        tables = [(self, "tool.uv.sources"), (self, "tool.poetry.dependencies"), (top, "tool.uv.sources")]
        for owner, table in tables[:: 2 if self.uses_poetry_table else 1]:
            with owner.expecting(f"{table} does not have the form that its tool accepts"):
                given: Any = next(
                    (one for name, one in owner.get(table, {}).items() if names([name]) == {need.name}), []
                )
                for source in given if isinstance(given, list) else [given]:
                    if isinstance(source, dict) and applies(source.get("marker")):
                        path = top.members.get(need.name) if source.get("workspace") else None
                        path = location_of(source["path"], owner.directory) if "path" in source else path
                        return replace(need, location=path) if path and is_inside(self.root, path) else need
        return need

    @cached_property
    def members(self) -> dict[str, str]:
        """The directories of the projects in uv's workspace, by name."""

        def matches(key: str) -> set[str]:
            patterns = self.get(f"tool.uv.workspace.{key}", [])
            found = (path for pattern in patterns for path in glob.glob(pattern, root_dir=self.root, recursive=True))
            return {path for path in map(posixpath.normpath, found) if is_inside(self.root, path)}

        with self.expecting("tool.uv.workspace must have lists of patterns"):
            directories = sorted(matches("members") - matches("exclude"))
        manifests = filter(None, (of(self.root, directory) for directory in (".", *directories)))
        return {one.name: one.directory for one in manifests if one.name}
