import inspect

from decorator import decorator


@decorator
def scaled(function, factor=1, *args, **kwargs):
    return function(*args, **kwargs) * factor, args


@scaled(factor=3)
def add(a, b=2):
    """Adds."""
    return a + b


def call():
    return add(1), add(b=1, a=5), str(inspect.signature(add)), add.__doc__
