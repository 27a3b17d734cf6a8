"""Fitting the standard library, and what is built on it, to WASI: no threads, no TLS, few socket options."""

import sys


def adapt() -> None:
    from scission_runtime.wasi import ssl

    sys.modules["ssl"] = ssl

    from scission_runtime.wasi import files, hashes, http_clients, sockets, threads

    for module in (files, hashes, http_clients, sockets, threads):
        module.adapt()
