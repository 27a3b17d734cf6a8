"""Reading the files in which a project describes itself, however an editor has saved them."""

import codecs
import contextlib
import json
import os
import tomllib
from collections.abc import Iterator
from typing import Any

from scission_builder.problem import BuildError, Place

#: The longer marks first, since UTF-32's starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def text_of(root: str, file: str) -> str:
    with open(f"{root}/{file}", "rb") as opened:
        content = opened.read()
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), "utf-8-sig")
    text = content.decode(encoding, "replace")
    if "\0" in text:
        raise BuildError("the file seems to be UTF-16 with no byte-order mark; save it as UTF-8", Place(file))
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Document:
    """A file of TOML, or else of JSON."""

    def __init__(self, root: str, file: str, is_json: bool = False) -> None:
        self.file, self._text = file, text_of(root, file)
        try:
            self.fields: Any = json.loads(self._text) if is_json else tomllib.loads(self._text)
        except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
            place = Place(file, error.lineno, error.colno)
            raise BuildError(f"the file is not valid {'JSON' if is_json else 'TOML'}: {error.msg}", place) from None
        except RecursionError:
            raise BuildError("the file is nested too deeply", Place(file)) from None

    def get(self, path: str, default: Any = None) -> Any:
        """Returns the value at a dotted path."""
        value = self.fields
        for key in path.split("."):
            if not isinstance(value, dict) or key not in value:
                return default
            value = value[key]
        return value

    def place_of(self, text: str, after: str = "") -> Place:
        """The parsers keep no positions, so this searches."""
        at = self._text.find(text, max(self._text.find(after), 0))
        if at < 0:
            return Place(self.file)
        return Place(self.file, self._text.count("\n", 0, at) + 1, at - self._text.rfind("\n", 0, at))

    @contextlib.contextmanager
    def expecting(self, shape: str, place: Place | None = None) -> Iterator[None]:
        """Reports the errors that a missing key, or a value of the wrong type or syntax, causes in its reader."""
        try:
            yield
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            detail = f": {str(error).splitlines()[0]}" if isinstance(error, ValueError) else ""
            raise BuildError(f"{shape}{detail}", place or Place(self.file)) from None


def is_inside(root: str, path: str) -> bool:
    """Returns whether a normalised path names something in the package."""
    return path.partition("/")[0] not in ("", "..") and "\0" not in path and os.path.exists(f"{root}/{path}")
