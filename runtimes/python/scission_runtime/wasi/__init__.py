"""Fitting the standard library, and what is built on it, to WASI, which has no threads, OpenSSL or time zones."""


def adapt() -> None:
    from scission_runtime.wasi.tls.module import install

    install()

    from scission_runtime.wasi import (
        datetimes,
        files,
        futures,
        hashes,
        host_names,
        http_clients,
        http_core,
        local_time,
        process,
        socket_copies,
        sockets,
        threads,
        tracing,
    )

    for module in (
        datetimes,
        files,
        futures,
        hashes,
        host_names,
        http_clients,
        http_core,
        local_time,
        process,
        socket_copies,
        sockets,
        threads,
        tracing,
    ):
        module.adapt()
