"""Implements the parts of hashlib that normally come from OpenSSL."""

import hashlib
import hmac


def pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
    """RFC 8018, section 5.2. Database drivers need it to log in."""
    if iterations < 1 or (dklen is not None and dklen < 1):
        raise ValueError("the iterations and the key's length must be greater than 0")
    keyed = hmac.new(bytes(password), digestmod=hash_name)
    length, key = dklen or keyed.digest_size, b""
    while len(key) < length:
        block, folded = bytes(salt) + (len(key) // keyed.digest_size + 1).to_bytes(4), 0
        for _ in range(iterations):
            step = keyed.copy()
            step.update(block)
            block = step.digest()
            folded ^= int.from_bytes(block)
        key += folded.to_bytes(keyed.digest_size)
    return key[:length]


def adapt() -> None:
    hashlib.pbkdf2_hmac = pbkdf2_hmac  # type: ignore[assignment]
