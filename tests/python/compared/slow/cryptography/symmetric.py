import base64

from cryptography.exceptions import InvalidTag
from cryptography.fernet import Fernet
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id


def call():
    key = Argon2id(salt=b"s" * 16, length=32, iterations=1, lanes=4, memory_cost=64).derive(b"password")
    fernet, cipher = Fernet(base64.urlsafe_b64encode(key)), AESGCM(key)
    sealed = cipher.encrypt(b"n" * 12, b"message", b"header")
    try:
        cipher.decrypt(b"n" * 12, sealed, b"another header")
    except InvalidTag:
        return [key.hex(), sealed.hex(), fernet.decrypt(fernet.encrypt(b"secret")).decode()]
