"""Implements the parts of hashlib that normally come from OpenSSL."""

import hashlib
import hmac
from types import SimpleNamespace
from typing import Any, NoReturn

_built_in: Any = vars(hmac)["_hmac"]


def pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
    """RFC 8018, section 5.2. Database drivers need it to log in."""
    if iterations < 1 or (dklen is not None and dklen < 1):
        raise ValueError("the iterations and the key's length must be greater than 0")
    password, salt = bytes(memoryview(password)), bytes(memoryview(salt))
    keyed: Any = hmac.new(password, digestmod=hash_name)
    # Starting from the two keyed hashes halves the work of each iteration.
    new_inner, new_outer = keyed._inner.copy, keyed._outer.copy
    length, key = dklen or keyed.digest_size, b""
    while len(key) < length:
        block, folded = salt + (len(key) // keyed.digest_size + 1).to_bytes(4), 0
        for _ in range(iterations):
            inner, outer = new_inner(), new_outer()
            inner.update(block)
            outer.update(inner.digest())
            block = outer.digest()
            folded ^= int.from_bytes(block)
        key += folded.to_bytes(keyed.digest_size)
    return key[:length]


def _decline(*_values: Any, **_named: Any) -> NoReturn:
    raise _built_in.UnknownHashError


def adapt() -> None:
    hashlib.pbkdf2_hmac = pbkdf2_hmac  # type: ignore[assignment]
    # CPython 3.14.0's HMAC objects leak at each digest. When they decline, `hmac` builds its own from two hashes.
    vars(hmac)["_hmac"] = SimpleNamespace(**vars(_built_in) | {"new": _decline})
