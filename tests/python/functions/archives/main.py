"""bz2 and lzma, alone and under the modules that look for them as they load."""

import array
import bz2
import hashlib
import io
import lzma
import pickle
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

TEXT = "".join(f"{number} é {number * number % 97}\n" for number in range(9000)).encode()
FAST = {"id": lzma.FILTER_LZMA2, "preset": 1}
CHAINS = [
    [{"id": lzma.FILTER_DELTA, "dist": 3}, FAST],
    [{"id": lzma.FILTER_X86, "start_offset": 16}, FAST | {"lc": 1, "mf": lzma.MF_BT2, "dict_size": 4096}],
    [{"id": lzma.FILTER_LZMA1, "preset": 0 | lzma.PRESET_EXTREME}],
]


def digest(data):
    return [len(data), hashlib.sha256(data).hexdigest()[:16]]


def outcome(call):
    try:
        return repr(call())
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def compressed():
    yield from (bz2.compress(TEXT, level) for level in (1, 9))
    yield bz2.compress(array.array("i", range(99)))
    yield lzma.compress(TEXT)
    yield lzma.compress(TEXT, lzma.FORMAT_ALONE, preset=1)
    yield from (lzma.compress(TEXT, check=check, preset=0) for check in (lzma.CHECK_NONE, lzma.CHECK_SHA256))
    for chain in CHAINS:
        data = lzma.compress(TEXT, lzma.FORMAT_RAW, filters=chain)
        yield data + lzma.decompress(data, lzma.FORMAT_RAW, filters=chain)


def in_pieces(decompressor, data):
    """Records the decompressor's state after each call."""
    source, steps = io.BytesIO(data + b"rest"), []
    while not decompressor.eof:
        piece = decompressor.decompress(source.read(7000) if decompressor.needs_input else b"", max_length=20_000)
        steps.append([digest(piece), decompressor.needs_input, getattr(decompressor, "check", None)])
    return [steps, decompressor.unused_data.decode(), outcome(lambda: decompressor.decompress(b""))]


def errors():
    xz, bzip2 = lzma.compress(TEXT, preset=1), bz2.compress(TEXT)
    yield from (lambda: bz2.decompress(b"plain text"), lambda: bz2.decompress(bzip2[:-9]), lambda: bz2.compress(b"", 0))
    yield from (lambda: bz2.compress("text"), lambda: bz2.BZ2File(io.BytesIO(bzip2[:99])).read())
    yield from (lambda: lzma.decompress(b"plain text, and more"), lambda: lzma.decompress(xz[:-9]))
    yield from (lambda: lzma.decompress(xz[:99] + bytes(9) + xz[108:]), lambda: lzma.decompress(xz, memlimit=99))
    yield from (lambda: lzma.compress(b"", preset=10), lambda: lzma.compress(b"", lzma.FORMAT_RAW))
    for chain in ([{}], [{"id": 99}], [FAST | {"level": 1}], [FAST | {"lc": 9}], [FAST] * 5):
        yield lambda chain=chain: lzma.compress(b"", filters=chain)
    yield lambda: pickle.dumps(bz2.BZ2Compressor())


def archives(root):
    (root / "in").mkdir()
    (root / "in/a.txt").write_bytes(TEXT)
    for kind in ("bztar", "xztar"):
        path = shutil.make_archive(root / kind, kind, root / "in")
        shutil.unpack_archive(path, root / kind)
        with tarfile.open(path) as archive:
            yield [archive.getnames(), digest((root / kind / "a.txt").read_bytes())]
    for method in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        with zipfile.ZipFile(root / "a.zip", "w") as archive:
            archive.writestr(zipfile.ZipInfo("a.txt"), TEXT, method)
        with zipfile.ZipFile(root / "a.zip") as archive:
            yield [digest((root / "a.zip").read_bytes()), digest(archive.read("a.txt"))]


def main():
    with tempfile.TemporaryDirectory() as directory:
        return {
            "compressed": [digest(data) for data in compressed()],
            "streams": [digest(module.decompress(module.compress(TEXT) * 2)) for module in (bz2, lzma)],
            "bz2": in_pieces(bz2.BZ2Decompressor(), bz2.compress(TEXT, 1)),
            "lzma": in_pieces(lzma.LZMADecompressor(), lzma.compress(TEXT, preset=1)),
            "errors": [outcome(call) for call in errors()],
            "archives": list(archives(Path(directory))),
        }
