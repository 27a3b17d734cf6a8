import pandas as pd


def call():
    hours = pd.date_range("2040-03-24", periods=72, freq="h", tz="Europe/Berlin")
    readings = pd.Series(range(72), hours) ** 2
    events = pd.DataFrame({"at": hours[::30] + pd.Timedelta("10min")})
    return [
        readings.resample("D").agg(["size", "sum", "mean"]).to_csv(),
        readings.rolling("6h").median().tail(3).to_csv(),
        readings.ewm(span=5).mean().round(6).tail(2).tolist(),
        readings.tz_convert("UTC").loc["2040-03-25 00:00":"2040-03-25 02:00"].to_json(date_format="iso"),
        pd.merge_asof(events, readings.rename("value"), left_on="at", right_index=True).to_csv(),
        str(pd.to_datetime(["1900-02-28 10:00", None]) + pd.offsets.BMonthEnd()),
        str(pd.period_range("2025-11", periods=3, freq="Q")),
        hours[0].timestamp(),
    ]
