import io

import msgpack


def call():
    packed = msgpack.packb({"é": [1, -(2**63), 2**64 - 1, 0.1, None, b"\xff"], "at": msgpack.Timestamp(2**33, 5)})
    return packed.hex(), msgpack.unpackb(packed, timestamp=3), list(msgpack.Unpacker(io.BytesIO(b"\x01\x91\xc3")))
