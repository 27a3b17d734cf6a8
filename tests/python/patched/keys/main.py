"""Draws from each native random generator, both while loading and in a request."""

import bcrypt
from cryptography.hazmat.bindings.openssl.binding import Binding
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa

RSA = rsa.generate_private_key(65537, 1024).public_key()


def draw():
    return [
        str(ec.generate_private_key(ec.SECP256R1()).private_numbers().private_value),
        ed25519.Ed25519PrivateKey.generate().private_bytes_raw().hex(),
        # Padding comes from OpenSSL's public generator, and keys from its private one.
        RSA.encrypt(b"message", padding.PKCS1v15()).hex(),
        bcrypt.gensalt().decode(),
    ]


def refusal(attempt):
    try:
        attempt()
    except NotImplementedError as error:
        return str(error)


LOADED = draw()


def main():
    pointer = Binding.ffi.addressof(Binding().lib._original_lib, "OpenSSL_version_num")
    refusals = [refusal(pointer), refusal(lambda: Binding.ffi.callback("int(int)", abs))]
    return {"loaded": LOADED, "drawn": draw(), "refusals": refusals}
