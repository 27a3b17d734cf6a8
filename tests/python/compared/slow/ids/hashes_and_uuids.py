import uuid_utils
import xxhash


def call():
    digests = []
    for kind in (xxhash.xxh32, xxhash.xxh64, xxhash.xxh3_64, xxhash.xxh3_128):
        state = kind(b"a" * 1000, seed=2**31)
        copy = state.copy()
        state.update("é".encode())
        digests.append([state.name, state.seed, state.digest(), state.hexdigest(), copy.intdigest(), copy.reset()])
    ids = [make() for make in (uuid_utils.uuid1, uuid_utils.uuid4, uuid_utils.uuid7, uuid_utils.uuid8) for _ in "ab"]
    named = uuid_utils.uuid5(uuid_utils.NAMESPACE_DNS, "shop.example")
    return digests, [one.version for one in ids], len(set(ids)), str(named), named.int, named.fields
