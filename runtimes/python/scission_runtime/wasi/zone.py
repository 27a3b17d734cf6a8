"""The local time zone, whose rules the host has. WASI's C library knows only UTC."""

import re

from wit_world.imports import zones

_UTC = zones.Offset(0, False, "UTC")
_DAY = 24 * 3600
#: The value of `TZ` when it was last read, or None for UTC.
name: str | None = None


def choose(value: str | None) -> None:
    global name
    name = value if value and value != "UTC" else None


def offset_at(seconds: int) -> zones.Offset:
    if name is None:
        return _UTC
    # As in glibc, an unknown zone is UTC under another name.
    return zones.offset_at(name, seconds) or zones.Offset(0, False, re.split(r"[^A-Za-z]", name.lstrip(":"))[0])


def offsets_for(wall_seconds: int) -> list[zones.Offset]:
    """Returns the offset that a wall clock's time has, or those before and after a change that repeats or skips it."""
    around = [offset_at(wall_seconds - _DAY), offset_at(wall_seconds + _DAY)]
    found = [(guess, offset_at(wall_seconds - guess.seconds)) for guess in around]
    return [offset for guess, offset in found if offset.seconds == guess.seconds] or around
