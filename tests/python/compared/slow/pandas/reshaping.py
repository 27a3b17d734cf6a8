"""In these, pandas hands default integers to code that expects indices."""

import pandas as pd


def call():
    frame = pd.DataFrame({"a": list("xyx"), "b": pd.Categorical(list("ppq")), "n": [1, 2, 3]})
    frame["last"] = 1.5
    frame.insert(0, "first", True)
    frame.insert(2, "middle", 7)
    groups = frame.groupby(["a", "b"], observed=False)
    return [frame.to_csv(), groups.n.sum().unstack().to_csv(), groups.value_counts().to_csv()]
