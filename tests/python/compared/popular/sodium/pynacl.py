from nacl import exceptions, hash, public, pwhash, secret, signing


def call():
    signer, receiver = signing.SigningKey(bytes(range(32))), public.PrivateKey.generate()
    try:
        signer.verify_key.verify(b"other", signer.sign(b"message").signature)
    except exceptions.BadSignatureError as error:
        refusal = str(error)
    opened = public.SealedBox(receiver).decrypt(public.SealedBox(receiver.public_key).encrypt(b"sealed"))
    key = pwhash.argon2id.kdf(32, b"password", bytes(16), opslimit=1, memlimit=2**20)
    boxed = secret.SecretBox(key).encrypt(b"message", bytes(24))
    return signer.sign(b"message").hex(), refusal, opened, boxed.hex(), hash.blake2b(b"message")
