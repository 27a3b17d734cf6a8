"""Fitting the standard library, and what is built on it, to WASI, which has no OpenSSL or time zones."""


def adapt() -> None:
    from scission_runtime.wasi.tls.module import install

    install()

    from scission_runtime.wasi import (
        datetimes,
        files,
        hashes,
        host_names,
        http_clients,
        http_core,
        local_time,
        null_device,
        process,
        socket_copies,
        sockets,
        tracing,
    )

    for module in (
        datetimes,
        files,
        hashes,
        host_names,
        http_clients,
        http_core,
        local_time,
        null_device,
        process,
        socket_copies,
        sockets,
        tracing,
    ):
        module.adapt()
