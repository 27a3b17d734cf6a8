"""What is wrong with the source, and where."""

from typing import NamedTuple

from wit_world.imports import diagnostics


class Place(NamedTuple):
    file: str = ""
    line: int = 0
    column: int = 0


class BuildError(Exception):
    def __init__(self, message: str, place: Place = Place()) -> None:  # noqa: B008 - it is immutable
        super().__init__(message)
        self.place = place


class UnavailableError(BuildError):
    """No version of a package can be installed. Unlike a failed download, this would happen again."""


def _report(severity: diagnostics.Severity, message: str, place: Place) -> None:
    diagnostics.report(diagnostics.Diagnostic(severity, message.encode(errors="replace").decode(), *place))


def report(error: BuildError) -> None:
    _report(diagnostics.Severity.ERROR, str(error), error.place)


def warn(message: str, place: Place) -> None:
    _report(diagnostics.Severity.WARNING, message, place)
