"""The names of the machine and its user, and the older lookups that WASI's C library only pretends to have."""

import getpass
import os
import socket

from scission_runtime.wasi import built_ins

_NAME, _ADDRESS = "localhost", "127.0.0.1"
_HOST_NOT_FOUND = 1
_USER = "function"
_uname, _user_in_environment = os.uname, getpass.getuser


def _user() -> str:
    """Database drivers ask for this as they are imported, and there is no `pwd` to fall back on."""
    try:
        return _user_in_environment()
    except OSError:
        return _USER


def _named_uname() -> os.uname_result:
    system, _, *rest = _uname()
    return os.uname_result((system, _NAME, *rest))


def _addresses_of(name: str, /) -> tuple[str, list[str], list[str]]:
    # Programs look up their own name only to describe themselves, as smtplib does, so that needs no grant.
    if name == _NAME:
        return name, [], [_ADDRESS]
    return name, [], [str(entry[4][0]) for entry in socket.getaddrinfo(name, None, socket.AF_INET, socket.SOCK_STREAM)]


def _name_of(address: str, /) -> tuple[str, list[str], list[str]]:
    if address in (_NAME, _ADDRESS):
        return _addresses_of(_NAME)
    raise socket.herror(_HOST_NOT_FOUND, f"a function cannot look up the name of an address; use {address} as it is")


def adapt() -> None:
    built_ins.replace(getpass, getuser=_user)
    built_ins.replace(os, uname=_named_uname)
    built_ins.replace(
        socket,
        gethostname=lambda: _NAME,
        gethostbyname=lambda name, /: _addresses_of(name)[2][0],
        gethostbyname_ex=_addresses_of,
        gethostbyaddr=_name_of,
    )
