import io

import pandas as pd

ORDERS = "at,customer,total\n2026-03-28 23:30,1,2.5\n2026-03-29 12:00,2,4\n2026-03-29 13:00,1,\n"


def call():
    orders = pd.read_csv(io.StringIO(ORDERS), parse_dates=["at"])
    orders["at"] = orders["at"].dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
    joined = orders.merge(pd.DataFrame({"customer": [1, 2], "name": ["zoë", "ada"]})).fillna({"total": 1})
    pivot = joined.pivot_table("total", joined["at"].dt.day, joined.name.str.title(), "sum")
    return joined.to_csv(), pivot.to_json(), str(joined.total.rolling(2).mean().describe())
