"""The python environment's loader: CPython, under Fission's contract, WSGI or ASGI."""

from scission_runtime import wasi

# First, since modules such as http.client look for ssl as they are imported.
wasi.adapt()
