"""The host's cipher suites in OpenSSL's terms, and which of them a cipher list allows."""

import re
from dataclasses import dataclass

from scission_runtime.wasi.tls import errors


@dataclass(frozen=True)
class Suite:
    name: str
    protocol: str
    bits: int
    #: The words of a cipher list that include it.
    keywords: frozenset[str] = frozenset()


#: Each by its IANA name, with OpenSSL's name, its bits and its keywords.
_CIPHERS = {
    "AES_256_GCM_SHA384": ("AES256-GCM-SHA384", 256, "AES AES256 AESGCM"),
    "AES_128_GCM_SHA256": ("AES128-GCM-SHA256", 128, "AES AES128 AESGCM"),
    "CHACHA20_POLY1305_SHA256": ("CHACHA20-POLY1305", 256, "CHACHA20"),
}
_COMMON_KEYWORDS = "ALL DEFAULT HIGH TLSv1.2 ECDH ECDHE EECDH kECDHE kEECDH"
_SIGNATURES = {"ECDSA": "aECDSA ECDSA", "RSA": "aRSA"}

#: By their IANA names.
SUITES = {f"TLS_{cipher}": Suite(f"TLS_{cipher}", "TLSv1.3", bits) for cipher, (_, bits, _) in _CIPHERS.items()}
for _cipher, (_name, _bits, _keywords) in _CIPHERS.items():
    for _signature, _more in _SIGNATURES.items():
        _full_name = f"ECDHE-{_signature}-{_name}"
        _all = frozenset(f"{_full_name} {_COMMON_KEYWORDS} {_keywords} {_more}".split())
        SUITES[f"TLS_ECDHE_{_signature}_WITH_{_cipher}"] = Suite(_full_name, "TLSv1.2", _bits, _all)
ALL = frozenset(SUITES.values())
_OF_TLS_1_3 = frozenset(suite for suite in ALL if suite.protocol == "TLSv1.3")


def allowed_by(cipher_list: str) -> frozenset[Suite]:
    """As in OpenSSL, a list has no effect on TLS 1.3."""
    chosen = set(ALL) if cipher_list.startswith("@") and ":" not in cipher_list else set()
    banned: set[Suite] = set()
    for rule in re.split(r"[:,; ]|(?=@)", cipher_list):
        if re.fullmatch(r"@SECLEVEL=[3-9]", rule):
            raise errors.unsupported("raise the security level above 2")
        matched = {suite for suite in ALL if suite.keywords.issuperset(rule.lstrip("!-").split("+"))}
        if rule.startswith("!"):
            banned |= matched
        chosen = chosen - matched if rule.startswith(("!", "-")) else chosen | matched
    if not chosen - banned:
        raise errors.failure("NO_CIPHER_MATCH", "No cipher can be selected: a function has ECDHE with GCM or ChaCha20")
    return _OF_TLS_1_3 | (chosen - banned)


def describe(allowed: frozenset[Suite]) -> list[dict[str, object]]:
    return [
        {"name": one.name, "protocol": one.protocol, "strength_bits": one.bits, "alg_bits": one.bits, "aead": True}
        for one in SUITES.values()
        if one in allowed
    ]
