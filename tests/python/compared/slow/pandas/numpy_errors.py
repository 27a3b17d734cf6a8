import warnings

import numpy as np

SINGULAR = np.array([[1.0, 2.0], [2.0, 4.0]])
#: The last value is beyond the first block in which results are checked.
ENDS_IN_ZERO = np.arange(2000.0)[::-1]
EXPRESSIONS = """
np.linalg.inv(SINGULAR)
np.linalg.solve(SINGULAR, [1, 2])
np.linalg.cholesky(-SINGULAR)
np.linalg.svd(SINGULAR * np.nan)
np.linalg.slogdet(SINGULAR)
np.array([1, 0]) // 0
np.array([1]) % 0
np.array([1]) / 0
np.int64(2**62) * 2
np.int64(1) / 0
np.float64(0) / 0
np.float32(1e30) * np.float32(1e30)
np.float64(10) ** 400
(1 / ENDS_IN_ZERO)[-1]
np.divide(1, copy := ENDS_IN_ZERO.copy(), out=copy)[-1]
np.array([np.nan, np.inf]) / 0
np.array([np.inf]) - np.inf
np.array([1e308]) / 0.1
np.array([1 + 0j]) / 0
np.log([0.0])
np.log([-1.0])
np.sqrt(np.float32([-1]))
np.exp([1000.0])
np.exp([-1000.0])
np.exp([-np.inf])
np.array([1e-200]) * 1e-200
np.array([1e-308]) * 0
np.array([2.0**-1022]) / 2
np.array([0.0]) ** -1.5
np.array([1e308, 1e308]).sum()
np.array([1e200, 1e200]).cumprod()
np.array([np.inf, -np.inf]).sum()
np.array([np.nan, 1]).sum()
np.mean([])
np.array([[1e200]]) @ np.array([[1e200]])
np.array([np.nan]).astype(int)
np.array([1e300]).astype(np.float32)
np.fft.fft([])
""".strip().splitlines()


def outcome(expression, **handling):
    with warnings.catch_warnings(record=True, action="always") as caught, np.errstate(**handling):
        try:
            result = repr(eval(expression, globals()))
        except (ArithmeticError, ValueError) as error:
            result = repr(error)
    return [result, *(str(warning.message) for warning in caught)]


def call():
    return {text: [outcome(text), outcome(text, all="raise"), outcome(text, all="ignore")] for text in EXPRESSIONS}
