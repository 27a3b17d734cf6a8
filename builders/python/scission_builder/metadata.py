"""What a release says of itself: the Python and the packages that it needs."""

import email.message
import email.parser
from functools import cache

from packaging.markers import UndefinedComparison
from packaging.requirements import InvalidRequirement, Requirement

from scission_builder import wheels
from scission_builder.candidates import Release
from scission_builder.requirements import MARKERS


@cache
def of(release: Release) -> email.message.Message:
    if isinstance(release.source, str):
        try:
            with open(f"{release.source}/METADATA", "rb") as file:
                content = file.read()
        except OSError:
            content = b""
    else:
        content = wheels.metadata(release.source)
    # The description can be long, and the parser is slow.
    head = content.replace(b"\r\n", b"\n").partition(b"\n\n")[0]
    return email.parser.HeaderParser().parsestr(head.decode(errors="replace"))


def requirements(release: Release, extras: frozenset[str]) -> list[Requirement] | str:
    """Returns the requirements that apply, or else the first one that is invalid."""
    found = []
    for line in of(release).get_all("Requires-Dist", []):
        try:
            requirement = Requirement(line)
            marker = requirement.marker
            if marker is None or any(marker.evaluate(MARKERS | {"extra": one}) for one in extras or [""]):
                found.append(requirement)
        except InvalidRequirement, UndefinedComparison:
            return str(line)
    return found
