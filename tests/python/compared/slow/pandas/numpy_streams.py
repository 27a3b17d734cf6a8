import numpy as np


def call():
    legacy, modern = np.random.RandomState(7), np.random.default_rng(7)
    drawn = [
        legacy.randint(0, 100, 5),
        legacy.randint(0, 2**40, 2),
        legacy.tomaxint(2),
        legacy.choice(10, 3, p=[0.1] * 10),
        legacy.permutation(5),
        legacy.binomial(np.array([10, 2**33]), 0.5),
        legacy.poisson(1e10, 2),
        legacy.multinomial(20, [0.5, 0.5]),
        legacy.geometric(1e-12, 2),
        legacy.randn(3).round(9),
        modern.integers(0, 100, 5),
        modern.choice(10, 3, replace=False),
        modern.permutation(5),
        modern.normal(size=3).round(9),
    ]
    return list(map(repr, drawn))
