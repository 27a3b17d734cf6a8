import threading

from cachetools import LRUCache, TTLCache, cached


@cached(LRUCache(2), lock=threading.Lock(), info=True)
def square(number):
    return number * number


def call():
    clock = [0]
    cache = TTLCache(10, ttl=5, timer=lambda: clock[0])
    for clock[0] in (0, 3, 6):
        cache[clock[0]] = "kept"
    return [square(number) for number in (1, 2, 1, 3, 2)], square.cache_info(), list(cache)
