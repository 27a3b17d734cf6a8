import datetime

from cryptography import x509
from cryptography.exceptions import InvalidTag
from cryptography.fernet import Fernet
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF


def call(given):
    key = HKDF(hashes.SHA256(), 32, b"salt", b"info").derive(b"secret")
    sealed = AESGCM(key).encrypt(bytes(12), b"message", b"header")
    try:
        AESGCM(key).decrypt(bytes(12), sealed, b"other")
    except InvalidTag as error:
        refusal = repr(error)
    fernet, curve_key = Fernet(Fernet.generate_key()), ec.generate_private_key(ec.SECP256R1())
    curve_key.public_key().verify(curve_key.sign(b"m", ec.ECDSA(hashes.SHA256())), b"m", ec.ECDSA(hashes.SHA256()))
    signer, name = (
        serialization.load_pem_private_key(given.rsa_key.encode(), None),
        x509.Name.from_rfc4514_string("CN=é"),
    )
    dates = datetime.datetime(2026, 1, 1), datetime.datetime(2050, 1, 1)
    certificate = x509.CertificateBuilder(name, name, signer.public_key(), 1, *dates).sign(signer, hashes.SHA256())
    signature = ed25519.Ed25519PrivateKey.from_private_bytes(key).sign(b"m")
    return sealed, refusal, fernet.decrypt(fernet.encrypt(b"m")), certificate.fingerprint(hashes.SHA256()), signature
