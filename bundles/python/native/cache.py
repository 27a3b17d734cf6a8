"""The cache of downloads, build directories and finished wheels, which several processes may use at once."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SCISSION_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "scission"
ROOT = SCISSION_CACHE / "python-native"


class BuildError(Exception):
    """A failure whose message is all that the developer needs to see."""


def key(*inputs: object) -> str:
    """Returns a short digest of values that have a stable `repr`."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other processes from working on the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f"{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def write_if_changed(path: Path, content: bytes | str, mode: int = 0o644) -> None:
    """Replaces a file atomically. An unchanged file keeps its modification time, so nothing is rebuilt for it."""
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    partial.write_bytes(data)
    partial.chmod(mode)
    partial.replace(path)
