"""Certificates in the forms that `ssl` gives them: DER, PEM, and the dictionary of `getpeercert`."""

import base64
import binascii
import ipaddress
import time
from dataclasses import dataclass
from typing import Any

from componentize_py_types import Err
from wit_world.imports import crypto

from scission_runtime.wasi.tls import constants, errors

PEM_START = b"-----BEGIN CERTIFICATE-----"
_PEM_END = b"-----END CERTIFICATE-----"
_ATTRIBUTES = {
    "C": "countryName",
    "CN": "commonName",
    "DC": "domainComponent",
    "GN": "givenName",
    "L": "localityName",
    "O": "organizationName",
    "OU": "organizationalUnitName",
    "SN": "surname",
    "ST": "stateOrProvinceName",
    "UID": "userId",
    "jurisdictionC": "jurisdictionCountryName",
    "jurisdictionL": "jurisdictionLocalityName",
    "jurisdictionST": "jurisdictionStateOrProvinceName",
    "street": "streetAddress",
}


@dataclass(frozen=True)
class Certificate:
    _der: bytes

    def public_bytes(self, format: int = constants.ENCODING_PEM) -> bytes | str:
        return self._der if format == constants.ENCODING_DER else to_pem(self._der).decode()

    def get_info(self) -> dict[str, Any]:
        return describe(self._der)


def to_pem(der: bytes) -> bytes:
    text = base64.b64encode(der)
    return b"\n".join([PEM_START, *(text[start : start + 64] for start in range(0, len(text), 64)), _PEM_END, b""])


def in_pem(text: bytes) -> list[bytes]:
    """Returns each certificate in DER."""
    blocks = [block.partition(_PEM_END) for block in text.split(PEM_START)[1:]]
    try:
        if all(end for _, end, _ in blocks):
            return [base64.b64decode(b"".join(body.split()), validate=True) for body, _, _ in blocks]
    except binascii.Error:
        pass
    raise errors.failure("PEM_LIB", "a certificate is cut short or is not base64; copy it again, whole", "X509")


def in_der(data: bytes) -> list[bytes]:
    """Splits certificates that follow one another."""
    found = []
    while data:
        # A certificate is too long for the short form of a length.
        header = 2 + (int.from_bytes(data[1:2]) & 0x7F)
        length = header + int.from_bytes(data[2:header])
        if data[0] != 0x30 or length > len(data):
            raise errors.failure("NOT_ENOUGH_DATA", "cadata does not contain a certificate; give PEM as a str", "ASN1")
        found.append(parse(data[:length]).der)
        data = data[length:]
    return found


def parse(data: bytes) -> crypto.Certificate:
    try:
        return crypto.parse_certificate(data)
    except Err as error:
        raise errors.failure("PEM_LIB", error.value.message) from None


def describe(data: bytes) -> dict[str, Any]:
    certificate = parse(data)
    access = [(method, value) for method, (kind, value) in certificate.authority_access if kind == "URI"]
    extensions = {
        "subjectAltName": tuple(map(_alternative_name, certificate.alternative_names)),
        "OCSP": tuple(value for method, value in access if method == "OCSP"),
        "caIssuers": tuple(value for method, value in access if method == "CA Issuers"),
        "crlDistributionPoints": tuple(certificate.crl_distribution_points),
    }
    return {
        "subject": _name(certificate.subject),
        "issuer": _name(certificate.issuer),
        "version": certificate.version,
        "serialNumber": certificate.serial_number.lstrip(b"\0").hex().upper() or "00",
        "notBefore": _time(certificate.not_before),
        "notAfter": _time(certificate.not_after),
        **{name: values for name, values in extensions.items() if values},
    }


def _name(parts: list[list[tuple[str, str]]]) -> tuple[tuple[tuple[str, str], ...], ...]:
    return tuple(tuple((_ATTRIBUTES.get(name, name), value) for name, value in part) for part in parts)


def _alternative_name(name: tuple[str, str]) -> tuple[str, str]:
    kind, value = name
    if kind == "IP Address" and ":" in value:
        value = ":".join(f"{int(group, 16):X}" for group in ipaddress.IPv6Address(value).exploded.split(":"))
    return kind, value


def _time(seconds: int) -> str:
    _weekday, _, rest = time.asctime(time.gmtime(seconds)).partition(" ")
    return f"{rest} GMT"
