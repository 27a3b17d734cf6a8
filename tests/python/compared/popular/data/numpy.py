import io

import numpy as np


def call():
    matrix = np.random.default_rng(1).normal(size=(4, 4))
    np.save(file := io.BytesIO(), matrix)
    file.seek(0)
    return {
        "solved": np.linalg.solve(np.load(file), np.ones(4)).round(9).tolist(),
        "spectrum": np.abs(np.fft.rfft(np.sin(np.arange(16)))).round(9).tolist(),
        "counts": np.histogram(matrix, 3)[0].tolist(),
        "text": str(np.arange(12).reshape(3, 4).T[::2] @ np.array([1.5, 2, 3])),
        "days": str(np.datetime64("2026-03-01") - np.datetime64("2024-02-28")),
    }
