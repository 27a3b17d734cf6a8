import hashlib
import tempfile
from pathlib import Path

import numpy as np


def call():
    folder, values = Path(tempfile.mkdtemp()), np.arange(300_000).reshape(-1, 3)
    np.save(folder / "saved.npy", values)
    np.savez(folder / "several.npz", values=values)
    values[:2].tofile(folder / "text", sep=",")
    with open(folder / "raw", "wb") as file:
        file.write(b"head")
        values.tofile(file)
        file.write(b"tail")
    with open(folder / "raw", "rb") as file:
        parts = [file.read(4), np.fromfile(file, int, values.size).sum(), file.read()]
    return {
        "digests": [hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in ("saved.npy", "text", "raw")],
        "loaded": [np.load(folder / "saved.npy").sum(), np.load(folder / "several.npz")["values"].sum()],
        "text": np.fromfile(folder / "text", sep=",").tolist(),
        "parts": parts,
    }
