import inspect

import wrapt


@wrapt.decorator
def traced(wrapped, instance, args, kwargs):
    return type(instance).__name__, wrapped(*args, **kwargs)


class Shop:
    @traced
    @wrapt.synchronized
    def price(self, count: int = 1):
        return count * 2


def call():
    proxy = wrapt.ObjectProxy([1])
    proxy += [2]
    return Shop().price(3), str(inspect.signature(Shop.price)), isinstance(proxy, list), proxy.__wrapped__
