from pathlib import Path

from OpenSSL import crypto


def call(given):
    authority = crypto.load_certificate(crypto.FILETYPE_PEM, Path(given.ca_file).read_bytes())
    store = crypto.X509Store()
    try:
        crypto.X509StoreContext(store, authority).verify_certificate()
    except crypto.X509StoreContextError as error:
        refusal = str(error)
    store.add_cert(authority)
    chain = crypto.X509StoreContext(store, authority).get_verified_chain()
    key = crypto.load_privatekey(crypto.FILETYPE_PEM, given.rsa_key)
    described = authority.to_cryptography().subject, authority.get_notAfter(), authority.digest("sha256")
    return described, refusal, len(chain), key.bits(), crypto.dump_publickey(crypto.FILETYPE_PEM, key)
