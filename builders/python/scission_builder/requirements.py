"""Reading what the project asks for: requirements.txt in pip's format, or else pyproject.toml."""

import codecs
import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from packaging.markers import default_environment
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from scission_builder.hashes import STRONG, algorithm_of
from scission_builder.problem import BuildError, Place, warn

#: Markers are judged for Linux, whose wheels are the ones installed.
MARKERS = {key: str(value) for key, value in default_environment().items()} | {
    "sys_platform": "linux",
    "platform_system": "Linux",
    "platform_release": "0",
}
#: The longer marks first, since UTF-32's starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_INDEX_OPTIONS = {"-i", "--index-url", "--extra-index-url", "--trusted-host"}
_HARMLESS_OPTIONS = {"--only-binary", "--prefer-binary", "--use-feature"}
#: These say how to build an sdist.
_BUILD_OPTIONS = {"--no-binary", "--config-settings", "--global-option", "--install-option"}
#: The settings of uv that change what it installs.
_UV_SETTINGS = ("constraint-dependencies", "exclude-newer", "index", "override-dependencies", "resolution", "sources")
_WHEELS_ONLY = "builds install only wheels, from the operator's index or from the package; or copy the library in"


@dataclass(frozen=True)
class Need:
    name: str
    specifier: SpecifierSet
    extras: frozenset[str] = frozenset()
    hashes: frozenset[str] = frozenset()
    #: The line of the user's that leads to it.
    place: Place = field(default_factory=Place, compare=False)

    @classmethod
    def of(cls, requirement: Requirement, place: Place, hashes: frozenset[str] = frozenset()) -> Need:
        if requirement.url:
            raise BuildError(f"{requirement.name} is asked for by URL; {_WHEELS_ONLY}", place)
        extras = frozenset(canonicalize_name(extra) for extra in requirement.extras)
        return cls(canonicalize_name(requirement.name), requirement.specifier, extras, hashes, place)

    def __str__(self) -> str:
        return f"{self.name}{f'[{",".join(sorted(self.extras))}]' if self.extras else ''}{self.specifier}"


@dataclass
class Project:
    root: str
    needs: list[Need] = field(default_factory=list)
    constraints: list[Need] = field(default_factory=list)
    #: The paths of wheels in the package.
    wheels: list[str] = field(default_factory=list)
    uses_index: bool = True
    takes_prereleases: bool = False
    requires_hashes: bool = False


@cache
def suits_python(requires_python: str) -> bool:
    try:
        return SpecifierSet(requires_python).contains(MARKERS["python_full_version"], prereleases=True)
    except InvalidSpecifier:
        return True


def read(root: str) -> Project:
    project = Project(root)
    if os.path.isfile(f"{root}/requirements.txt"):
        _read_requirements(project, "requirements.txt", project.needs, ())
    else:
        _read_pyproject(project)
    return project


def _text(project: Project, file: str) -> str:
    with open(f"{project.root}/{file}", "rb") as opened:
        content = opened.read()
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), "utf-8-sig")
    text = content.decode(encoding, "replace")
    if "\0" in text:
        raise BuildError("the file seems to be UTF-16 with no byte-order mark; save it as UTF-8", Place(file))
    return text


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yields the lines without comments. Continued lines are joined, and take the first one's number."""
    joined, start = "", 0
    for number, line in enumerate([*text.splitlines(), ""], 1):
        line, start = re.sub(r"(^|\s)#.*", "", line).strip(), start or number
        joined += line.removesuffix("\\") + " "
        if not line.endswith("\\"):
            if joined.strip():
                yield start, joined.strip()
            joined, start = "", 0


def _inside(project: Project, place: Place, path: str) -> str:
    relative = os.path.normpath(path.replace("\\", "/"))
    if relative.startswith(("/", "..")) or not os.path.exists(f"{project.root}/{relative}"):
        raise BuildError(f"{path} is not in the package; upload it too", place)
    return relative


def _read_requirements(project: Project, file: str, into: list[Need], includers: tuple[str, ...]) -> None:
    for number, line in _logical_lines(_text(project, file)):
        place = Place(file, number, 1)
        if not line.startswith("-"):
            text, *options = re.split(r"\s+(?=--\w)", line)
            _add(project, into, text, place, _hashes(project, _options(" ".join(options), place), place))
            continue
        for option, value in _options(line, place):
            if option in ("-r", "--requirement", "-c", "--constraint"):
                included = _inside(project, place, os.path.join(os.path.dirname(file), value))
                if included in (*includers, file) or not os.path.isfile(f"{project.root}/{included}"):
                    raise BuildError(f"{value} includes itself, or is not a file", place)
                kind = project.constraints if option in ("-c", "--constraint") else into
                _read_requirements(project, included, kind, (*includers, file))
            else:
                _apply_option(project, option, value, place)


def _options(line: str, place: Place) -> list[list[str]]:
    """Parses a line's options. An option with no value gets an empty one."""
    try:
        words = shlex.split(line.replace("\\", "/"))
    except ValueError as error:
        raise BuildError(f"this line cannot be read: {error}", place) from None
    options: list[list[str]] = []
    for word in words:
        if found := re.fullmatch(r"(--[\w-]+|-\w?)=?(.*)", word):
            options.append([found[1], found[2]])
        else:
            options[-1][1] = options[-1][1] or word
    return options


def _hashes(project: Project, options: list[list[str]], place: Place) -> frozenset[str]:
    """Applies the options that follow a requirement, and returns the hashes among them."""
    hashes = set()
    for option, value in options:
        if option != "--hash":
            _apply_option(project, option, value, place)
        elif algorithm_of(value) in STRONG:
            hashes.add(value.lower())
        else:
            raise BuildError(f"write --hash=ALGORITHM:HEX, with one of {', '.join(STRONG)}", place)
    return frozenset(hashes)


def _apply_option(project: Project, option: str, value: str, place: Place) -> None:
    if option == "--pre":
        project.takes_prereleases = True
    elif option == "--no-index":
        project.uses_index = False
    elif option == "--require-hashes":
        project.requires_hashes = True
    elif option in _BUILD_OPTIONS:
        warn(f"{option} is ignored, as builds install only wheels", Place(place.file))
    elif option in _INDEX_OPTIONS or (option in ("-f", "--find-links") and "://" in value):
        # The warning has no line number, because the platform would quote the line and it may hold a password.
        warn(f"{option} is ignored; the operator sets the index and its credentials", Place(place.file))
    elif option in ("-f", "--find-links"):
        beside = os.path.join(os.path.dirname(place.file), value)
        chosen = beside if os.path.exists(f"{project.root}/{beside}") else value
        directory = f"{project.root}/{_inside(project, place, chosen)}"
        names = os.listdir(directory) if os.path.isdir(directory) else []
        project.wheels += [f"{directory}/{name}" for name in sorted(names) if name.endswith(".whl")]
    elif option in ("-e", "--editable"):
        _add(project, project.needs, value, place)
    elif option not in _HARMLESS_OPTIONS:
        raise BuildError(f"{option} is not an option of a requirements file", place)


def _add(project: Project, into: list[Need], text: str, place: Place, hashes: frozenset[str] = frozenset()) -> None:
    if text.rstrip("/") == ".":
        # The project itself is already in the package, so only its dependencies are needed.
        if os.path.isfile(f"{project.root}/pyproject.toml"):
            return _read_pyproject(project)
        return warn("setup.py is not run, so the dependencies in it are not installed; list them here", place)
    if (wheel := re.fullmatch(r"([^:;]+\.whl)(\[.*|\s*;.*|)", text)) is not None:
        project.wheels.append(f"{project.root}/{_inside(project, place, wheel[1])}")
        try:
            name, version, _, _ = parse_wheel_filename(os.path.basename(project.wheels[-1]))
        except InvalidWheelFilename as error:
            raise BuildError(str(error), place) from None
        extras, semicolon, marker = wheel[2].partition(";")
        text = f"{name}{extras}=={version}{semicolon}{marker}"
    try:
        requirement = Requirement(text)
    except InvalidRequirement as error:
        why = _WHEELS_ONLY if re.search(r"[/\\]", text) else str(error).splitlines()[0]
        raise BuildError(f"this is not a requirement that can be installed: {why}", place) from None
    if requirement.marker is None or requirement.marker.evaluate(MARKERS | {"extra": ""}):
        into.append(Need.of(requirement, place, hashes))


def _read_pyproject(project: Project) -> None:
    file = "pyproject.toml"
    text = _text(project, file)
    try:
        settings = tomllib.loads(text)
        own = settings.get("project", {})
        lines = own.get("dependencies", [])
        is_elsewhere = "dependencies" in own.get("dynamic", []) or "poetry" in settings.get("tool", {})
        for name in (name for name in _UV_SETTINGS if name in settings.get("tool", {}).get("uv", {})):
            warn(f"tool.uv.{name} is ignored; export the versions that uv chooses to requirements.txt", Place(file))
        if not suits_python(wanted := str(own.get("requires-python", ""))):
            warn(f"requires-python is {wanted}, but the function runs on {MARKERS['python_version']}", Place(file))
    except tomllib.TOMLDecodeError as error:
        raise BuildError(f"the file is not valid TOML: {error.msg}", Place(file, error.lineno, error.colno)) from None  # type: ignore[attr-defined, unused-ignore]
    except AttributeError, TypeError:
        lines, is_elsewhere = None, False
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise BuildError("project.dependencies must be a list of strings", Place(file))
    if is_elsewhere and not lines:
        warn("only project.dependencies is read; list dependencies there, or in requirements.txt", Place(file))
    for line in lines:
        before = text[: max(text.find(line, max(text.find("dependencies"), 0)), 0)]
        if line.rstrip("/") != ".":
            _add(project, project.needs, line, Place(file, before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1))
