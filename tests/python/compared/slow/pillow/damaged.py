"""libjpeg reports its errors with longjmp. Each must be an exception, after which the library still works."""

import hashlib
import io
import random

from PIL import Image


def encoded(image, kind, **options):
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def outcome(action):
    try:
        return hashlib.sha256(action()).hexdigest()[:12]
    except Exception as error:
        # The count of unread bytes, which is in brackets, depends on the size of a machine word.
        return f"{type(error).__name__}: {str(error).partition(' (')[0]}"


def decoded(data):
    return outcome(lambda: Image.open(io.BytesIO(data)).tobytes())


def with_byte(data, marker, offset, value):
    at = data.index(marker) + offset
    return data[:at] + bytes([value]) + data[at + 1 :]


def call():
    image = Image.frombytes("RGB", (48, 32), random.Random(1).randbytes(48 * 32 * 3))
    jpeg, progressive = encoded(image, "JPEG"), encoded(image, "JPEG", progressive=True)
    bad_table = with_byte(jpeg, b"\xff\xc4", 5, 255)
    return {
        "truncated": [decoded(data[:-200]) for data in (jpeg, progressive, encoded(image, "PNG"))],
        "bad sampling": decoded(with_byte(jpeg, b"\xff\xc0", 11, 0x55)),
        "bad component": decoded(with_byte(jpeg, b"\xff\xda", 5, 99)),
        "bad progression": decoded(with_byte(progressive, b"\xff\xda", 12, 99)),
        # A jump that left its frames on the stack would use it up.
        "bad table, repeatedly": sorted({decoded(bad_table) for _ in range(5000)}),
        "too wide to write": outcome(lambda: encoded(Image.new("L", (70_000, 1)), "JPEG")),
        "afterwards": [decoded(jpeg), decoded(progressive)],
    }
