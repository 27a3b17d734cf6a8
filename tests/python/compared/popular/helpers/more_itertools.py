import more_itertools as more


def call():
    groups = [list(group) for group in more.consecutive_groups([1, 2, 4, 5, 9])]
    permutation = more.nth_permutation(range(20), 20, 10**18)
    return list(more.chunked(range(5), 2)), list(more.windowed("abcd", 3)), groups, permutation, list(more.sieve(30))
