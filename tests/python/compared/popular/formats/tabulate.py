from tabulate import tabulate


def call():
    rows = [{"name": "café", "price": 2.5, "count": 1000}, {"name": "tea", "price": 12.125, "count": None}]
    return [tabulate(rows, "keys", style, floatfmt=".2f", missingval="-") for style in ("github", "grid", "html")]
