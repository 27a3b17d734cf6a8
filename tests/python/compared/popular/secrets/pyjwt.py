import jwt
from cryptography.hazmat.primitives.serialization import load_pem_private_key


def call(given):
    claims, secret = {"sub": "zoë", "exp": 4_000_000_000}, "s" * 32
    shared, signed = jwt.encode(claims, secret), jwt.encode(claims, given.rsa_key, "RS256")
    try:
        jwt.decode(shared, "w" * 32, ["HS256"])
    except jwt.InvalidSignatureError as error:
        refusal = str(error)
    public = load_pem_private_key(given.rsa_key.encode(), None).public_key()
    return shared, signed, jwt.decode(shared, secret, ["HS256"]), jwt.decode(signed, public, ["RS256"]), refusal
