"""Wheels and resolutions kept between builds. Builds may run at once, so an entry appears whole or not at all."""

import contextlib
import hashlib
import importlib.util
import os

#: With the versions of its layout and of the bytecode in it.
_DIRECTORY = f"/cache/pypi-2-{importlib.util.MAGIC_NUMBER.hex()}"


def _path(kind: str, identity: str) -> str:
    return f"{_DIRECTORY}/{kind}-{hashlib.sha256(identity.encode()).hexdigest()}"


def read(kind: str, identity: str) -> bytes | None:
    with contextlib.suppress(OSError), open(_path(kind, identity), "rb") as file:
        return file.read()
    return None


def write(kind: str, identity: str, content: bytes) -> None:
    partial = f"{_DIRECTORY}/partial-{os.urandom(8).hex()}"
    with contextlib.suppress(OSError):
        os.makedirs(_DIRECTORY, exist_ok=True)
        with open(partial, "wb") as file:
            file.write(content)
        os.replace(partial, _path(kind, identity))
