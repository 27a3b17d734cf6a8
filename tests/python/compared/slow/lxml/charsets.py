"""A character that an encoding lacks becomes a reference, and a byte that it lacks is an error."""

import hashlib

from lxml import etree

TEXT = "plain é ж 日本 한 😀 " * 900
ENCODINGS = "UTF-16 UTF-32LE ISO-8859-1 ISO-8859-2 windows-1251 KOI8-R Shift_JIS EUC-JP ISO-2022-JP GBK GB18030 EUC-KR"


def round_trip(encoding):
    root = etree.Element("a")
    root.text = TEXT
    data = etree.tostring(root, encoding=encoding)
    return [hashlib.sha256(data).hexdigest()[:12], etree.fromstring(data).text == TEXT]


def refusal(data):
    try:
        etree.fromstring(data)
    except etree.XMLSyntaxError as error:
        return error.code


def call():
    declared = b'<?xml version="1.0" encoding="%s"?><a>%s</a>'
    return {
        "bytes": {encoding: round_trip(encoding) for encoding in ENCODINGS.split()},
        "str": [etree.fromstring(f"<a>{text}</a>").text for text in ("é", "ж", "😀")],
        "refused": [refusal(declared % pair) for pair in ((b"EUC-JP", b"\xa4 "), (b"unicode-escape", b"a"))],
    }
