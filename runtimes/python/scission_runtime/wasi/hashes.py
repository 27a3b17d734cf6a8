"""Implements the parts of hashlib that normally come from OpenSSL. Arguments and errors are those of `_hashlib`."""

import hashlib
import hmac
import operator
import re
from collections.abc import Buffer
from typing import Any

import _kdf
from scission_runtime.wasi import built_ins

_constructor_of = vars(hashlib)["__get_builtin_constructor"]
_INT_MAX = 2**31 - 1
#: What OpenSSL allows scrypt when `maxmem` is 0.
_DEFAULT_MAXMEM = 32 * 1024 * 1024
_DIGEST_SIZES = {
    "md5": 16,
    "sha1": 20,
    "blake2b": 64,
    "blake2s": 32,
    **{f"sha{bits}": bits // 8 for bits in (224, 256, 384, 512)},
    **{f"sha3_{bits}": bits // 8 for bits in (224, 256, 384, 512)},
    **{f"sha512_{bits}": bits // 8 for bits in (224, 256)},
}


class UnsupportedDigestmodError(ValueError):
    pass


def pbkdf2_hmac(hash_name: str, password: Buffer, salt: Buffer, iterations: int, dklen: int | None = None) -> bytes:
    if not isinstance(hash_name, str):
        raise TypeError(f"pbkdf2_hmac() argument 'hash_name' must be str, not {type(hash_name).__name__}")
    password, salt, iterations = _bytes(password), _bytes(salt), operator.index(iterations)
    name = _hash_called(hash_name)
    _check_count("iteration value", iterations)
    dklen = _DIGEST_SIZES[name] if dklen is None else operator.index(dklen)
    _check_count("key length", dklen)
    return _kdf.pbkdf2(name, password, salt, iterations, dklen)


def scrypt(password: Buffer, *, salt: Buffer, n: int, r: int, p: int, maxmem: int = 0, dklen: int = 64) -> bytes:
    password, salt = _bytes(password), _bytes(salt)
    n, r, p, maxmem, dklen = map(operator.index, (n, r, p, maxmem, dklen))
    if min(n, r, p) < 0:
        raise ValueError("Cannot convert negative int")
    if max(n, r, p) >= 2**64:
        raise OverflowError("Python int too large for C unsigned long")
    if n < 2 or n.bit_count() != 1:
        raise ValueError("n must be a power of 2.")
    if not 0 <= maxmem <= _INT_MAX:
        raise ValueError(f"maxmem must be positive and smaller than {_INT_MAX}")
    if not 0 < dklen <= _INT_MAX:
        raise ValueError(f"dklen must be greater than 0 and smaller than {_INT_MAX}")
    if r == 0 or p == 0:
        raise ValueError("Invalid parameter combination for n, r, p, maxmem.")
    log_n = n.bit_length() - 1
    if log_n >= 16 * r or 128 * r * (n + p + 2) > (maxmem or _DEFAULT_MAXMEM):
        raise ValueError("[digital envelope routines] memory limit exceeded")
    return _kdf.scrypt(password, salt, log_n, r, p, dklen)


def _bytes(value: Buffer) -> bytes:
    if not isinstance(value, Buffer):
        raise TypeError(f"a bytes-like object is required, not '{type(value).__name__}'")
    with memoryview(value) as view:
        if not view.c_contiguous:
            raise BufferError("memoryview: underlying buffer is not C-contiguous")
        return view.tobytes()


def _check_count(what: str, count: int) -> None:
    if count < 1:
        raise ValueError(f"{what} must be greater than 0.")
    if count > _INT_MAX:
        raise OverflowError(f"{what} is too great.")


def _hash_called(spelling: str) -> str:
    """Returns hashlib's name for a hash, which OpenSSL also knows as SHA-256, SHA2-512/224 or BLAKE2b512."""
    name = re.sub("[-/]", "_", re.sub("^sha2?-", "sha", spelling.lower()))
    name = re.sub(r"^(blake2b)_?512$|^(blake2s)_?256$", r"\1\2", name)
    if name not in _DIGEST_SIZES:
        raise UnsupportedDigestmodError(f"unsupported hash type {spelling}; use one of {', '.join(_DIGEST_SIZES)}")
    return name


def _start_hmac(self: Any, key: bytes, message: bytes | None, hash_name: str) -> None:
    """CPython 3.14.0's own HMAC objects leak at each digest, so this builds one from two hashes."""
    self._init_old(key, message, _constructor_of(hash_name))


def adapt() -> None:
    built_ins.replace(hashlib, pbkdf2_hmac=pbkdf2_hmac, scrypt=scrypt)
    vars(hashlib)["__all__"] += ("pbkdf2_hmac", "scrypt")
    hmac.HMAC._init_builtin_hmac = _start_hmac  # type: ignore[attr-defined]
