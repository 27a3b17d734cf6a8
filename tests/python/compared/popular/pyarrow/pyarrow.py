import io

import pyarrow as pa
from pyarrow import parquet


def call():
    parquet.write_table(pa.table({"key": ["a", "b", "a"], "value": [1, None, 3]}), file := io.BytesIO())
    return parquet.read_table(file).group_by("key").aggregate([("value", "sum")]).sort_by("key").to_pylist()
