"""The python environment's loader: CPython, under Fission's contract, WSGI or ASGI."""

from scission_runtime import libpq, wasi

# This must run first, because modules such as http.client look for ssl when they are imported.
wasi.adapt()

from scission_runtime.threads import install  # noqa: E402

install.adapt()
libpq.adapt()
