"""Hashes of files, each written as `ALGORITHM:HEX`."""

import hashlib
from collections.abc import Iterable

from scission_builder.problem import BuildError

#: The algorithms that pip accepts after `--hash`, and those that it checks on a link.
STRONG = ("sha256", "sha384", "sha512")
_KNOWN = (*STRONG, "sha224", "sha1", "md5")


def algorithm_of(one: str) -> str:
    return one.partition(":")[0]


def of(content: bytes, algorithm: str) -> str:
    return f"{algorithm}:{hashlib.new(algorithm, content).hexdigest()}"


def from_pairs(pairs: Iterable[tuple[str, str]]) -> str:
    """Joins an index's hashes with spaces. As in pip, those of unknown algorithms are left out."""
    return " ".join(sorted({f"{name}:{digest}".lower() for name, digest in pairs if digest and name.lower() in _KNOWN}))


def in_fragment(fragment: str) -> list[tuple[str, str]]:
    return [part.partition("=")[::2] for part in fragment.split("&")]


def check(name: str, content: bytes, expected: str) -> None:
    for one in expected.split():
        if (found := of(content, algorithm_of(one))) != one:
            raise BuildError(f"{name} fails its hash check: expected {one}, found {found}")
