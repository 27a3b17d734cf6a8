"""Converts between encodings as iconv does, for the libxml2 in Scission's build of lxml. iconv.c calls this."""

import codecs
import errno

#: Names that GNU libiconv knows and Python does not.
_ALIASES = {
    "ISO-10646-UCS-2": "utf-16",
    "ISO-10646-UCS-4": "utf-32",
    "UCS-2": "utf-16",
    "UCS-2BE": "utf-16-be",
    "UCS-2LE": "utf-16-le",
    "UCS-4": "utf-32",
    "UCS-4BE": "utf-32-be",
    "UCS-4LE": "utf-32-le",
    "WINDOWS-874": "cp874",
    "WINDOWS-936": "gbk",
}
#: A document must not choose these, which are not character sets.
_PYTHON_ONLY = ("charmap", "idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-8-sig")
#: How many bytes are converted at a time. A piece that has an error is converted again, much more slowly.
_PIECE_SIZE = 256


def _lookup(name: str) -> codecs.CodecInfo:
    codec = codecs.lookup(_ALIASES.get(name.upper(), name))
    if codec.name in _PYTHON_ONLY or not codec._is_text_encoding:
        raise LookupError(name)
    return codec


class Converter:
    def __init__(self, source: str, target: str) -> None:
        self._decoder, self._encoder = _lookup(source).incrementaldecoder(), _lookup(target).incrementalencoder()

    def convert(self, data: memoryview, output: memoryview) -> tuple[int, int, int]:
        """Returns the numbers of bytes read and written, and the errno that says why it stopped early, or 0."""
        read = written = 0
        size, is_near_error = _PIECE_SIZE, False
        while read < len(data):
            count, converted, error = self._convert_piece(bytes(data[read : read + size]), len(output) - written)
            if error and is_near_error:
                return read, written, error
            if error:
                # Find the very character that is the cause, by going on one character at a time.
                size, is_near_error = 1, True
            elif count:
                output[written : written + len(converted)] = converted
                read, written, size = read + count, written + len(converted), 1 if is_near_error else _PIECE_SIZE
            elif read + size < len(data):
                size += 1
            else:
                return read, written, errno.EINVAL
        return read, written, 0

    def _convert_piece(self, piece: bytes, room: int) -> tuple[int, bytes, int]:
        """Returns the number of bytes that are whole characters, and their conversion. An error changes no state."""
        decoding, encoding = self._decoder.getstate(), self._encoder.getstate()
        try:
            converted = self._encoder.encode(self._decoder.decode(piece))
        except UnicodeError:
            error = errno.EILSEQ
        else:
            if len(converted) <= room:
                incomplete, mode = self._decoder.getstate()
                self._decoder.setstate((b"", mode))
                return len(piece) - len(incomplete), converted, 0
            error = errno.E2BIG
        self._decoder.setstate(decoding)
        self._encoder.setstate(encoding)
        return 0, b"", error
