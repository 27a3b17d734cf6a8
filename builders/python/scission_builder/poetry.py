"""Poetry's own way of writing a dependency, in pyproject.toml and in its lockfile."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from scission_builder.problem import Place
from scission_builder.requirements import MARKERS, Need, applies, location_of, names

_CLAUSE = re.compile(r"[\s,]*(\^|~=|~|[<>!=]=?=?|)\s*([^\s,]+)")


def ranges(constraint: str) -> list[SpecifierSet]:
    """Returns the alternatives of a constraint such as `^1.2 || >=3 <4`."""
    return [
        SpecifierSet(",".join(_specifier(*clause) for clause in _CLAUSE.findall(alternative)))
        for alternative in re.split(r"\|\|?", constraint)
    ]


def _specifier(operator: str, version: str) -> str:
    if re.fullmatch(r"[*xX](\.[*xX])*", version):
        return ""
    version = re.sub(r"(\.[*xX])+$", ".*", version)
    if operator in ("", "=", "==", "!="):
        return f"{'!=' if operator == '!=' else '=='}{version}"
    version = version.removesuffix(".*")
    parsed = Version(version)
    release = parsed.release
    if operator == "^":
        kept = next((at for at, number in enumerate(release[:3]) if number), len(release[:3]) - 1)
    elif operator == "~" or (operator == "~=" and len(release) == 1):
        kept = min(len(release) - 1, 1)
    else:
        return f"{operator}{version}"
    limit = ".".join(map(str, (*release[:kept], release[kept] + 1)))
    return f">={version},<{f'{parsed.epoch}!' if parsed.epoch else ''}{limit}"


def _newest_named(specifier: SpecifierSet) -> tuple[Version, bool]:
    """Orders ranges that do not overlap. `<2` and `>=2` name the same version, and the one with a limit is older."""
    versions = (Version(one.version.removesuffix(".*")) for one in specifier)
    return max(versions, default=Version("0")), all(one.operator != "<" for one in specifier)


def allows_python(constraint: str) -> bool:
    """A version with no third number, as in `3.14` or `<=3.14`, covers all of its releases."""
    version = MARKERS["python_full_version" if re.search(r"\d\.\d+\.\d", constraint) else "python_version"]
    return any(one.contains(version) for one in ranges(constraint))


def needs(
    name: str, value: Any, place: Place, directory: str, extras: Collection[str], optional: Collection[str]
) -> Iterator[Need]:
    """Yields those of a dependency's constraints that apply. `optional` has the packages that `extras` bring in."""
    for entry in value if isinstance(value, list) else [value]:
        fields = {"version": entry} if isinstance(entry, str) else entry
        platforms = re.split(r"\s*\|\|?\s*", fields.get("platform", "*").removeprefix("==").strip())
        is_excluded = platforms[0].startswith("!=") and MARKERS["sys_platform"] not in platforms[0]
        if (
            (not fields.get("optional") or canonicalize_name(name) in optional)
            and allows_python(fields.get("python", "*"))
            and (is_excluded or not {"*", MARKERS["sys_platform"]}.isdisjoint(platforms))
            and applies(fields.get("markers"), extras)
        ):
            allowed = sorted(ranges(fields.get("version", "*")), key=_newest_named, reverse=True)
            specifier, *alternatives = (one & ">=0.dev0" if fields.get("allow-prereleases") else one for one in allowed)
            location = fields.get("git") or fields.get("url") or fields.get("path") or fields.get("file")
            yield Need(
                canonicalize_name(name),
                specifier,
                names(fields.get("extras", [])),
                place=place,
                location=location_of(location, directory) if location else "",
                alternatives=tuple(alternatives),
            )
