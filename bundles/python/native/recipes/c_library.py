"""What the recipes of statically linked C libraries share. They run no configure script, whose probes are slow."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from native import cache

FLAGS = ["-O2", "-DNDEBUG"]


@dataclass(frozen=True)
class CLibrary:
    name: str
    #: The flags with which other code finds its headers.
    includes: list[str]
    archive: Path
    licences: list[Path]


def configure(template: Path, output: Path, values: Mapping[str, object]) -> None:
    """Fills in a template as CMake's `configure_file` does. A name that has no value is off, or 0."""

    def define(match: re.Match[str]) -> str:
        if match[1]:
            return f"#define {match[2]} {int(match[2] in values)}"
        return f"#define {match[2]}{match[3]}" if match[2] in values else ""

    text = re.sub(r"#cmakedefine(01)? (\w+)(.*)", define, template.read_text())
    cache.write_if_changed(output, re.sub(r"@(\w+)@", lambda match: str(values.get(match[1], 0)), text))
