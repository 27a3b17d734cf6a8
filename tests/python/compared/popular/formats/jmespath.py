import jmespath

SHOP = {"items": [{"name": "tea", "price": 2, "tags": ["hot"]}, {"name": "café", "price": 3.5, "tags": ["hot", "new"]}]}
QUERIES = (
    "items[?price > `2`].name",
    "max_by(items, &price).{n: name}",
    "items[].tags[] | sort(@)",
    "sum(items[*].price)",
)


def call():
    return [jmespath.search(query, SHOP) for query in QUERIES]
