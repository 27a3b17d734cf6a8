"""Wheels and resolutions kept between builds. Builds may run at once, so an entry appears whole or not at all."""

import contextlib
import hashlib
import importlib.util
import os
import zlib

#: With the versions of its layout and of the bytecode in it.
_DIRECTORY = f"/cache/pypi-3-{importlib.util.MAGIC_NUMBER.hex()}"
_CHECKSUM_BYTES = 4


def _path(kind: str, identity: str) -> str:
    return f"{_DIRECTORY}/{kind}-{hashlib.sha256(identity.encode()).hexdigest()}"


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def read(kind: str, identity: str) -> bytes | None:
    """Returns None for an entry that is missing or damaged."""
    with contextlib.suppress(OSError), open(_path(kind, identity), "rb") as file:
        checksum, content = file.read(_CHECKSUM_BYTES), file.read()
        return content if checksum == _checksum(content) else None
    return None


def write(kind: str, identity: str, content: bytes) -> None:
    partial = f"{_DIRECTORY}/partial-{os.urandom(8).hex()}"
    with contextlib.suppress(OSError):
        os.makedirs(_DIRECTORY, exist_ok=True)
        with open(partial, "wb") as file:
            file.writelines([_checksum(content), content])
        os.replace(partial, _path(kind, identity))
