import rsa
from pyasn1.codec.der import decoder


def call(given):
    # The key is in PKCS #8, whose third field is the key in PKCS #1.
    wrapped, _ = decoder.decode(rsa.pem.load_pem(given.rsa_key, "PRIVATE KEY"))
    private = rsa.PrivateKey.load_pkcs1(bytes(wrapped[2]), "DER")
    signature = rsa.sign(b"message", private, "SHA-256")
    new_public, new_private = rsa.newkeys(512)
    opened = rsa.decrypt(rsa.encrypt(b"secret", new_public), new_private)
    return signature.hex(), rsa.verify(b"message", signature, rsa.PublicKey(private.n, private.e)), opened
