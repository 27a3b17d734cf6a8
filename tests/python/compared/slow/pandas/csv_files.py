import io
import tempfile
from pathlib import Path

import pandas as pd

TEXT = '\ufeffid,name,amount,paid\r\n3000000000,"Lee, A",1.5,True\r\n2,café,,False\r\n3,,1e3,True\r\n'


def call():
    path = Path(tempfile.mkdtemp(), "orders.csv")
    path.write_text(TEXT, newline="")
    orders = pd.read_csv(path)
    orders.to_csv(path.with_suffix(".gz"), index=False)
    try:
        refusal = pd.read_csv(io.StringIO("a,b\n1,2\n1,2,3\n"))
    except pd.errors.ParserError as error:
        refusal = str(error)
    return {
        "text": [str(orders), str(orders.dtypes), str(orders.describe()), orders.to_json()],
        "mapped": pd.read_csv(path, memory_map=True).equals(orders),
        "compressed": pd.read_csv(path.with_suffix(".gz")).equals(orders),
        "totals": [orders.paid.sum(), pd.Series([2**30] * 4, dtype="int32").sum(), orders.name.nunique()],
        "refusal": refusal,
    }
