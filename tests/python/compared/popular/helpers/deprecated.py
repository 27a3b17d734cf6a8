import warnings

from deprecated import deprecated


@deprecated(version="1.2", reason="use total")
def add(a, b):
    return a + b


def call():
    with warnings.catch_warnings(record=True, action="always") as caught:
        return add(1, 2), [[warning.category, str(warning.message), warning.lineno] for warning in caught]
