"""Reading requirements.txt, in pip's format."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from scission_builder import local
from scission_builder.documents import is_inside, text_of
from scission_builder.hashes import STRONG, algorithm_of
from scission_builder.problem import BuildError, Place, warn
from scission_builder.requirements import Need, Project, location_of, names, parse

FILE = "requirements.txt"
_INDEX_OPTIONS = {"-i", "--index-url", "--extra-index-url", "--trusted-host"}
_HARMLESS_OPTIONS = {"--prefer-binary", "--use-feature"}
#: These say how to build an sdist.
_BUILD_OPTIONS = {"--no-binary", "--config-settings", "--global-option", "--install-option"}


def read(project: Project) -> None:
    _read_requirements(project, FILE, project.needs, ())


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
    if not is_inside(project.root, relative := location_of(path)):
        raise BuildError(f"{path} is not in the package; upload it too", place)
    return relative


def _read_requirements(project: Project, file: str, into: list[Need], includers: tuple[str, ...]) -> None:
    for number, line in _logical_lines(text_of(project.root, file)):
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
    elif option == "--only-binary":
        project.only_binary = set() if value == ":none:" else project.only_binary | names(value.split(","))
    elif option in _BUILD_OPTIONS:
        warn(f"{option} is ignored; an sdist is built only if no wheel fits, and with no options", Place(place.file))
    elif option in _INDEX_OPTIONS or (option in ("-f", "--find-links") and "://" in value):
        # The warning has no line number, because the platform would quote the line and it may hold a password.
        warn(f"{option} is ignored; the operator sets the index and its credentials", Place(place.file))
    elif option in ("-f", "--find-links"):
        beside = os.path.join(os.path.dirname(place.file), value)
        chosen = beside if os.path.exists(f"{project.root}/{beside}") else value
        directory = f"{project.root}/{_inside(project, place, chosen)}"
        files = os.listdir(directory) if os.path.isdir(directory) else []
        project.wheels += [f"{directory}/{name}" for name in sorted(files) if name.endswith(".whl")]
    elif option in ("-e", "--editable"):
        _add(project, project.needs, value, place)
    elif option not in _HARMLESS_OPTIONS:
        raise BuildError(f"{option} is not an option of a requirements file", place)


def _add(project: Project, into: list[Need], text: str, place: Place, hashes: frozenset[str] = frozenset()) -> None:
    if (need := parse(text, place)) is None:
        return
    if into is project.needs:
        local.add(project, replace(need, hashes=hashes))
    elif need.location.endswith(".whl"):
        path = f"{project.root}/{_inside(project, place, need.location)}"
        into.append(local.as_wheel(project, replace(need, hashes=hashes), path))
    elif not need.location:
        into.append(replace(need, hashes=hashes))
    elif need.location != ".":
        raise BuildError("a constraint gives versions or a wheel; move this line to the requirements", place)
