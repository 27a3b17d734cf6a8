"""Adapts TCP sockets: ignores the options that WASI lacks, and adds the fix to error messages."""

import contextlib
import errno
import socket
from collections.abc import Callable
from typing import Any, NoReturn

#: The lookup that is beneath `socket.getaddrinfo`.
resolve: Callable[..., list[Any]] = socket.getaddrinfo
_Socket: Any = socket.socket.__base__
#: The name that led to each address of recent lookups, which is what the user would grant.
_names: dict[object, object] = {}
_MOST_NAMES = 256


def refusal(host: object, port: object) -> PermissionError:
    fix = f"grant it with --allow-host {host}:{port}" if port else f"grant it with --allow-host {host}"
    if str(host).endswith(".function.internal"):
        fix = "a socket cannot reach another function, so call it with requests, httpx or urllib"
    return PermissionError(errno.EACCES, f"a connection to {host} was refused; {fix}")


def refusal_of(address: Any) -> PermissionError:
    return refusal(_names.get(address[0], address[0]), address[1])


def _set_option(self: socket.socket, *values: Any) -> None:
    try:
        _Socket.setsockopt(self, *values)
    except OSError as error:
        # Such options only tune the connection.
        if error.errno not in (errno.ENOPROTOOPT, errno.ENOTSUP):
            raise


def _connect(self: socket.socket, address: Any) -> None:
    try:
        _Socket.connect(self, address)
    except PermissionError:
        raise refusal_of(address) from None


def _refuse_to_listen(*_values: object) -> NoReturn:
    raise PermissionError(errno.EACCES, "Permission denied: a function cannot listen; give it a route")


def _bind(self: socket.socket, address: Any) -> None:
    """A client may ask for any address and port, which connecting gives it anyway. The host refuses every bind."""
    if self.type != socket.SOCK_STREAM or address[0] not in ("", "0.0.0.0", "::") or address[1] != 0:
        _refuse_to_listen()


def _look_up(host: Any, port: Any, *values: Any, **named: Any) -> Any:
    # anyio passes the name in bytes.
    host = host.decode() if isinstance(host, bytes) else host
    # The host leaves out the addresses that are not allowed.
    with contextlib.suppress(PermissionError):
        if found := resolve(host, port, *values, **named):
            if len(_names) > _MOST_NAMES:
                _names.clear()
            _names.update((entry[4][0], host) for entry in found)
            return found
    raise refusal(host, port)


def adapt() -> None:
    socket.socket.setsockopt = _set_option  # type: ignore[assignment, method-assign]
    socket.socket.connect = _connect  # type: ignore[assignment, method-assign]
    socket.socket.bind = _bind  # type: ignore[assignment, method-assign]
    socket.socket.listen = _refuse_to_listen  # type: ignore[method-assign]
    socket.getaddrinfo = _look_up
