import array
import hashlib

from werkzeug.security import check_password_hash, generate_password_hash

HASHES = (
    "md5 sha1 sha224 sha256 sha384 sha512 sha512_224 sha512_256 sha3_224 sha3_256 sha3_384 sha3_512 blake2b blake2s"
)
SPELLINGS = "SHA256 SHA-1 SHA2-384 SHA-512/256 SHA3-256 BLAKE2b512"
PBKDF2 = [
    *({"hash_name": name} for name in f"{HASHES} {SPELLINGS}".split()),
    *({"hash_name": name, "password": b"p" * 200, "dklen": 150} for name in HASHES.split()),
    *({"password": value} for value in (b"", bytearray(b"p"), array.array("H", [1]), "p", memoryview(b"abc")[::2])),
    *({"iterations": value} for value in (1, 0, -1, 1.0, 2**31)),
    *({"dklen": value} for value in (1, 0, "1", 2**31)),
    {"hash_name": 1},
    {"salt": None},
]
SCRYPT = [
    *({"n": value} for value in (2, 1024, 0, 1, 3, -2, None, 2**15, 2**16, 2**40, 2**64)),
    *({name: value} for name in ("r", "p") for value in (3, 0, -1, 2**24)),
    *({"maxmem": value} for value in (2431, 2432, -1, 2**31 - 1, 2**31)),
    *({"dklen": value} for value in (1, 1000, 0, 2**31)),
    {"n": 2**15, "r": 8},
    {"password": b"", "salt": b""},
    {"salt": "s"},
]


def outcome(derive, **arguments):
    try:
        return derive(**{"password": b"p\0w", "salt": b"salt", **arguments}).hex()
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def main():
    stored = generate_password_hash("é")
    return {
        "pbkdf2": [outcome(hashlib.pbkdf2_hmac, **{"hash_name": "sha256", "iterations": 50, **one}) for one in PBKDF2],
        "scrypt": [outcome(hashlib.scrypt, **{"n": 16, "r": 1, "p": 1, **one}) for one in SCRYPT],
        "unknown": outcome(hashlib.pbkdf2_hmac, hash_name="nothing", iterations=1).partition(":")[0],
        "werkzeug": [stored.partition("$")[0], check_password_hash(stored, "é"), check_password_hash(stored, "e")],
    }
