from datetime import date

import isodate


def call():
    duration, moment = isodate.parse_duration("P1Y1M2DT3H"), isodate.parse_datetime("2026-01-02T03:04:05.5+05:30")
    return (
        date(2026, 1, 31) + duration,
        isodate.duration_isoformat(duration),
        moment.timestamp(),
        isodate.parse_date("2026-W10-3"),
    )
