from datetime import UTC, datetime

import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def call():
    key = ec.derive_private_key(2**200 + 1, ec.SECP256R1())
    claims = jwt.decode(jwt.encode({"sub": "é"}, key, "ES256"), key.public_key(), ["ES256"])
    name = x509.Name.from_rfc4514_string("CN=example.test")
    # The second date does not fit in 32 bits.
    valid = datetime(2020, 1, 1, tzinfo=UTC), datetime(2060, 1, 1, tzinfo=UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 2**100, *valid)
    pem = builder.sign(key, hashes.SHA256(), ecdsa_deterministic=True).public_bytes(serialization.Encoding.PEM)
    certificate = x509.load_pem_x509_certificate(pem)
    certificate.verify_directly_issued_by(certificate)
    return [claims, pem.decode(), certificate.not_valid_after_utc.isoformat()]
