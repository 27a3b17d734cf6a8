"""Fitting the standard library, and what is built on it, to WASI: no threads, TLS or time zones."""

import sys


def adapt() -> None:
    from scission_runtime.wasi import ssl

    sys.modules["ssl"] = ssl

    from scission_runtime.wasi import (
        datetimes,
        files,
        futures,
        hashes,
        http_clients,
        local_time,
        process,
        sockets,
        sqlite,
        threads,
    )

    for module in (datetimes, files, futures, hashes, http_clients, local_time, process, sockets, sqlite, threads):
        module.adapt()
