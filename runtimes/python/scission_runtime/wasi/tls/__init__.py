"""`_ssl`, over the host's TLS client. CPython's own `ssl` runs on top of it."""
