import functools

import dill


def adder(amount):
    return lambda number: number + amount


def call():
    function, partial, numbers = dill.loads(dill.dumps((adder(2), functools.partial(pow, 2), range(3))))
    return function(1), partial(5), numbers, dill.source.getsource(adder)
