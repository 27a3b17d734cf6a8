from datetime import datetime, timedelta

import pytz


def call():
    paris = pytz.timezone("Europe/Paris")
    try:
        paris.localize(datetime(2026, 10, 25, 2, 30), is_dst=None)
    except pytz.AmbiguousTimeError as error:
        refusal = repr(error)
    later = paris.normalize(paris.localize(datetime(2026, 3, 28, 12)) + timedelta(days=1))
    return later, later.astimezone(pytz.timezone("Asia/Kathmandu")), pytz.country_timezones["nz"], refusal
