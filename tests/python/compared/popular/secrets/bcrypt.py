import bcrypt


def call():
    fresh = bcrypt.hashpw("pässword".encode(), bcrypt.gensalt(4))
    fixed = bcrypt.hashpw(b"password", b"$2b$05$abcdefghijklmnopqrstuu")
    return fixed, bcrypt.checkpw("pässword".encode(), fresh), bcrypt.checkpw(b"wrong", fresh)
