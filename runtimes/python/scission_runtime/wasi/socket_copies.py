"""Provides `socket.dup`, which WASI lacks. Copies share one descriptor, and the last of them closes it."""

import errno
import socket
from collections import Counter
from typing import Any

_Socket: Any = socket.socket.__base__
#: How many sockets have each descriptor, beyond the first.
_copies: Counter[int] = Counter()


def _share(descriptor: int, /) -> int:
    if descriptor < 0:
        raise OSError(errno.EBADF, "Bad file descriptor")
    _copies[descriptor] += 1
    return descriptor


def _leave_to_copies(self: socket.socket) -> None:
    if _copies[descriptor := self.fileno()]:
        _copies[descriptor] -= 1
        _Socket.detach(self)


def _close(self: socket.socket) -> None:
    _leave_to_copies(self)
    _Socket.close(self)


def _finalize(self: socket.socket) -> None:
    _leave_to_copies(self)
    _Socket.__del__(self)


def adapt() -> None:
    vars(socket)["dup"] = _share
    kind: Any = socket.socket
    kind._real_close, kind.__del__ = _close, _finalize
