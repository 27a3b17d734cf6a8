import numpy as np


def call():
    counts, rows, words = np.arange(6), np.arange(12).reshape(3, 4), np.array(["one", "three"])
    values = [
        np.array([2**31 - 1]) + 1,
        np.arange(100_000).sum(),
        np.ones(3, bool).sum(),
        np.full(3, 2**30, np.int32).sum(),
        np.full(3, 2**31, np.uint32).cumsum(),
        np.arange(1, 18).prod(),
        np.array([True]) + 2**40,
        np.zeros(2, int),
        np.array([3e9]).astype(int),
        np.negative(-(2**31)),
        np.count_nonzero(rows),
        np.count_nonzero(rows, axis=0),
        np.bincount(np.zeros(70_000, int)) ** 2,
        np.unique([3, 1, 3], return_counts=True)[1],
        np.histogram(counts, 2)[0],
        np.strings.find(words, "z"),
        np.strings.str_len(words),
        rows[np.array([2, 0]), np.array([-1, 1])],
        rows.take(counts),
        counts.repeat(counts),
        np.add.reduceat(counts, np.array([0, 4])),
        np.array([np.nan, -1.0, 300.0, 1e30]).astype(int),
        np.array([-1.0, 300.0]).astype(np.uint8),
    ]
    refused = []
    for wrapping in (lambda: counts[np.array([2**32])], lambda: counts.take(np.array([2**32 + 1]))):
        try:
            wrapping()
        except IndexError:
            refused.append(True)
    return [*map(repr, values), refused]
