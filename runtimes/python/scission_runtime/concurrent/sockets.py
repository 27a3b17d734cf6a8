"""Lets other requests run while a thread looks up a name, connects or sends."""

import _socket
import contextlib
import errno
import ipaddress
import os
import select
import socket
import struct
from collections.abc import Buffer, Iterator
from time import monotonic
from typing import Any

from componentize_py_types import Err
from wit_world.imports import instance_network, ip_name_lookup, network

from scission_runtime.concurrent import socket_files
from scission_runtime.threads import scheduler
from scission_runtime.threads import sockets as shared
from scission_runtime.wasi import pollables, sockets

_Socket = _socket.socket
_look_up_at_once, _connect_at_once = sockets.resolve, socket.socket.connect
_LOOKUP_ERRORS = {
    network.ErrorCode.NAME_UNRESOLVABLE: (socket.EAI_NONAME, "Name or service not known"),
    network.ErrorCode.TEMPORARY_RESOLVER_FAILURE: (socket.EAI_AGAIN, "Temporary failure in name resolution"),
}


def _is_name(host: object) -> bool:
    return isinstance(host, str) and ":" not in host and bool(host.strip("0123456789."))


def _look_up(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> list[Any]:
    if not (scheduler.others and _is_name(host)) or flags & socket.AI_NUMERICHOST:
        return _look_up_at_once(host, port, family, type, proto, flags)
    addresses = _addresses_of(host.encode("idna").decode())
    wanted = [address for kind, address in addresses if family in (kind, socket.AF_UNSPEC)]
    return [entry for address in wanted for entry in _look_up_at_once(address, port, family, type, proto, flags)]


def _addresses_of(name: str) -> list[tuple[int, str]]:
    try:
        with instance_network.instance_network() as handle, ip_name_lookup.resolve_addresses(handle, name) as lookup:
            pollables.wait(lookup.subscribe(), None)
            return [_written(address) for address in iter(lookup.resolve_next_address, None)]
    except Err as error:
        if error.value is network.ErrorCode.ACCESS_DENIED:
            return []
        failure = _LOOKUP_ERRORS.get(error.value, (socket.EAI_FAIL, "Non-recoverable failure in name resolution"))
        raise socket.gaierror(*failure) from None


def _written(address: network.IpAddress) -> tuple[int, str]:
    if isinstance(address, network.IpAddress_Ipv4):
        return socket.AF_INET, ".".join(map(str, address.value))
    return socket.AF_INET6, str(ipaddress.IPv6Address(struct.pack("!8H", *address.value)))


def _may_share(connection: _Socket) -> bool:
    return bool(scheduler.others) and connection.gettimeout() != 0


@contextlib.contextmanager
def _not_blocking(connection: _Socket) -> Iterator[None]:
    timeout = connection.gettimeout()
    _Socket.settimeout(connection, 0)
    try:
        with contextlib.suppress(BlockingIOError):
            yield
    finally:
        _Socket.settimeout(connection, timeout)


def _connect(connection: socket.socket, address: Any, /) -> None:
    if not _may_share(connection):
        return _connect_at_once(connection, address)
    if isinstance(address, tuple) and address and _is_name(address[0]):
        address = (socket.getaddrinfo(address[0], None, connection.family, connection.type)[0][4][0], *address[1:])
    with _not_blocking(connection):
        return _connect_at_once(connection, address)
    shared.await_event(connection, select.POLLOUT, connection.gettimeout())
    if code := connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
        raise sockets.refusal_of(address) if code == errno.EACCES else OSError(code, os.strerror(code))


def _send(connection: _Socket, data: Buffer, flags: int = 0, /) -> int:
    if not _may_share(connection):
        return _Socket.send(connection, data, flags)
    if (timeout := connection.gettimeout()) is not None:
        return _send_some(connection, data, flags, timeout)
    _send_all(connection, data, flags)
    return memoryview(data).nbytes


def _send_some(connection: _Socket, data: Buffer, flags: int, timeout: float | None) -> int:
    while True:
        with _not_blocking(connection):
            return _Socket.send(connection, data, flags)
        shared.await_event(connection, select.POLLOUT, timeout)


def _send_all(connection: _Socket, data: Buffer, flags: int = 0, /) -> None:
    if not _may_share(connection):
        return _Socket.sendall(connection, data, flags)
    timeout, start, sent = connection.gettimeout(), monotonic(), 0
    with memoryview(data) as whole, whole.cast("B") as view:
        while sent < len(view):
            sent += _send_some(connection, view[sent:], flags, timeout and start + timeout - monotonic())
    # The host may still hold the last of it, which closing the socket would lose.
    if timeout is None:
        shared.await_event(connection, select.POLLOUT, None)


def adapt() -> None:
    sockets.resolve, shared.send = _look_up, _send
    for name, method in {"connect": _connect, "send": _send, "sendall": _send_all}.items():
        setattr(socket.socket, name, method)
    socket_files.adapt()
