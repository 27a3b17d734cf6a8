"""Implements the parts of hashlib that normally come from OpenSSL."""

import hashlib
import hmac
from typing import Any

_constructor_of = vars(hashlib)["__get_builtin_constructor"]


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


def _start_hmac(self: Any, key: bytes, message: bytes | None, hash_name: str) -> None:
    """CPython 3.14.0's own HMAC objects leak at each digest, so this builds one from two hashes."""
    self._init_old(key, message, _constructor_of(hash_name))


def adapt() -> None:
    hashlib.pbkdf2_hmac = pbkdf2_hmac  # type: ignore[assignment]
    hmac.HMAC._init_builtin_hmac = _start_hmac  # type: ignore[attr-defined]
