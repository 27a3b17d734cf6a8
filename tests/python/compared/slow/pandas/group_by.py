import io

import pandas as pd

SALES = """day,region,product,units,price
2026-01-05,north,tea,3,2.50
2026-01-19,south,café,2000000000,3.25
2026-02-02,north,café,,3.00
2026-02-16,south,tea,2000000000,2.75
2026-02-17,,tea,1,2.00
2026-03-01,north,tea,7,2.25
"""


def call():
    sales = pd.read_csv(io.StringIO(SALES), parse_dates=["day"], dtype={"units": "Int64"})
    sales["revenue"] = sales.units * sales.price
    regions = sales.groupby("region", dropna=False)
    summary = regions.agg(units=("units", "sum"), mean=("price", "mean"), spread=("price", "std"), last=("day", "max"))
    return {
        "summary": summary.to_json(orient="index", date_format="iso"),
        "types": summary.dtypes.astype(str).to_dict(),
        "text": str(sales.groupby(["region", "product"]).revenue.sum().unstack()),
        "sizes": regions.size().to_csv(),
        "share": (sales.price / regions.price.transform("sum")).round(9).tolist(),
        "monthly": sales.groupby(pd.Grouper(key="day", freq="MS")).price.median().to_csv(),
        "applied": sales.groupby("product").price.apply(lambda prices: prices.max() - prices.min()).to_dict(),
    }
