"""Installing the projects that are in the package, as an editable install does: by their paths and their metadata."""

import contextlib
import os
import posixpath
import re

from packaging.utils import canonicalize_name
from packaging.version import Version

from scission_builder import manifest
from scission_builder.documents import is_inside, text_of
from scission_builder.manifest import Manifest
from scission_builder.problem import BuildError
from scission_runtime.package import INSTALLED, Record, canonical, distributions
from scission_runtime.system import BUNDLED

_VERSION = re.compile(r"""^(?:__version__|VERSION)\s*(?::\s*\w+\s*)?=(?:\s*\w+\s*=)?\s*["']v?([^"']+)["']""", re.M)
_SETUP_FILES = ("setup.cfg", "setup.py")


def add_project(root: str, record: Record) -> None:
    """The function may not depend on any of this, so a fault in the project's description is passed over."""
    roots = ["src"] if os.path.isdir(f"{root}/src") else []
    taken = distributions(BUNDLED) | distributions(root) | distributions(f"{root}/{INSTALLED}")
    with contextlib.suppress(BuildError, OSError):
        found = manifest.of(root)
        roots = _import_roots(found) if found else roots
        if found is None or not found.name:
            name, version = _of_setuptools(root)
            if canonical(name) not in taken:
                _write_metadata(root, name, version, {})
        elif found.name not in taken and False not in map(found.get, ("tool.uv.package", "tool.poetry.package-mode")):
            _describe(found, roots)
    record.paths = list(dict.fromkeys(path for path in roots + record.paths if path != "."))


def add_dependency(root: str, directory: str, record: Record) -> None:
    found = manifest.of(root, directory)
    assert found is not None
    roots = _import_roots(found)
    record.paths += roots
    _describe(found, roots)
    if found.name in distributions(BUNDLED):
        # These paths come before the preinstalled packages, and those of the record come last.
        lines = "".join(f"{posixpath.relpath(path, INSTALLED)}\n" for path in roots)
        _write(f"{root}/{INSTALLED}/{found.name}.pth", lines)


def _import_roots(found: Manifest) -> list[str]:
    """Returns the directories that the project's packages are in, as its build backend is told or would guess."""
    with found.expecting("the build backend's settings do not say where the packages are"):
        hatch = found.get("tool.hatch.build.targets.wheel.packages") or found.get("tool.hatch.build.packages", [])
        given = [
            *(package.get("from", ".") for package in found.get("tool.poetry.packages", [])),
            *(posixpath.dirname(package.rstrip("/")) for package in hatch),
            *found.get("tool.setuptools.packages.find.where", []),
            found.get("tool.setuptools.package-dir", {}).get(""),
            found.get("tool.pdm.build.package-dir"),
            found.get("tool.uv.build-backend.module-root"),
        ]
        given = [path for path in given if path is not None] or ["src", "."]
        paths = [posixpath.normpath(posixpath.join(found.directory, path)) for path in given]
    return [path for path in dict.fromkeys(paths) if is_inside(found.root, path)]


def _version(found: Manifest, roots: list[str]) -> str:
    """A dynamic version is found if a file holds it as a string. One from git is not."""
    if not found.is_dynamic("version"):
        return str(found.get("project.version") or found.get("tool.poetry.version", ""))
    keys = ("tool.hatch.version.path", "tool.pdm.version.path", "tool.setuptools.dynamic.version.file")
    named = [path[0] if isinstance(path, list) else path for path in map(found.get, keys) if path]
    attribute = str(found.get("tool.setuptools.dynamic.version.attr", "")).rpartition(".")[0]
    module = str(attribute or found.get("tool.flit.module.name") or found.name).replace("-", "_").replace(".", "/")
    files = [f"{found.directory}/{path}" for path in named]
    files += [f"{path}/{module}{end}" for path in roots for end in (".py", "/__init__.py")]
    for file in map(posixpath.normpath, files):
        if is_inside(found.root, file) and os.path.isfile(f"{found.root}/{file}"):
            text = text_of(found.root, file)
            if (match := _VERSION.search(text)) or not file.endswith(".py"):
                return match[1] if match else text.strip()
    return str(found.get("tool.poetry.version", ""))


def _of_setuptools(root: str) -> tuple[str, str]:
    """Returns the name and the version, if they are written out in setup.cfg or in the call of `setup`."""
    text = "\n".join(text_of(root, file) for file in _SETUP_FILES if os.path.isfile(f"{root}/{file}"))
    text = re.split(r"\[metadata\]|\bsetup\(", text, maxsplit=1)[-1]
    patterns = (rf"""^{key} *= *([\w.+-]+) *$|\b{key} *= *["']([\w.+-]+)["']""" for key in ("name", "version"))
    name, version = ("".join([*re.findall(pattern, text, re.M), ""][0]) for pattern in patterns)
    return name, version


def _describe(found: Manifest, roots: list[str]) -> None:
    with found.expecting("the project's entry points must be tables of strings"):
        groups = {
            "console_scripts": found.get("project.scripts") or found.get("tool.poetry.scripts", {}),
            **found.get("tool.poetry.plugins", {}),
            **found.get("project.entry-points", {}),
        }
        lines = [
            line
            for group, entries in groups.items()
            for line in (f"[{group}]", *(f"{name} = {target}" for name, target in entries.items()))
        ]
        summary = found.get("project.description") or found.get("tool.poetry.description", "")
        fields = {"Summary": summary.splitlines()[:1], "Requires-Dist": list(found.get("project.dependencies", []))}
    name = str(found.get("project.name") or found.get("tool.poetry.name", ""))
    if directory := _write_metadata(found.root, name, _version(found, roots), fields):
        _write(f"{directory}/entry_points.txt", "\n".join(lines))


def _write_metadata(root: str, name: str, version: str, fields: dict[str, list[str]]) -> str | None:
    """Returns its directory, or None if the name or the version is missing or invalid."""
    try:
        stem = f"{canonicalize_name(name, validate=True).replace('-', '_')}-{Version(version)}"
    except ValueError:
        return None
    fields = {"Metadata-Version": ["2.1"], "Name": [name], "Version": [str(Version(version))]} | fields
    directory = f"{root}/{INSTALLED}/{stem}.dist-info"
    _write(f"{directory}/METADATA", "".join(f"{key}: {value}\n" for key, values in fields.items() for value in values))
    return directory


def _write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
