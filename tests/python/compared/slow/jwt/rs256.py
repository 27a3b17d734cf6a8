import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import load_pem_private_key

CLAIMS = {"sub": "zoë", "aud": "shop", "exp": 4_000_000_000}


def outcome(token, key, audience="shop"):
    try:
        return jwt.decode(token, key, algorithms=["RS256"], audience=audience)
    except jwt.PyJWTError as error:
        return repr(error)


def call(given):
    public = load_pem_private_key(given.rsa_key.encode(), None).public_key()
    token = jwt.encode(CLAIMS, given.rsa_key, "RS256", headers={"kid": "one"})
    jwk = jwt.algorithms.RSAAlgorithm.to_jwk(public, as_dict=True) | {"kid": "one"}
    other = rsa.generate_private_key(65537, 2048)
    return {
        "token": token,
        "jwk": jwk,
        "verified": outcome(token, public),
        "through a key set": outcome(token, jwt.PyJWKSet([jwk])["one"].key),
        "with a new key": outcome(jwt.encode(CLAIMS, other, "RS256"), other.public_key()),
        "wrong key": outcome(token, other.public_key()),
        "wrong audience": outcome(token, public, "bank"),
        "expired": outcome(jwt.encode(CLAIMS | {"exp": 1}, given.rsa_key, "RS256"), public),
    }
