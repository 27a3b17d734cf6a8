from sortedcontainers import SortedDict, SortedList, SortedSet


def call():
    numbers = SortedList(number * 7919 % 10007 for number in range(5000))
    del numbers[10:4000]
    prices = SortedDict(b=2, c=3, a=1)
    return list(numbers.irange(5, 40)), numbers.bisect(9000), prices.peekitem(), SortedSet("scission") - {"s"}
