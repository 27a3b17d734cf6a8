from datetime import datetime

from dateutil import parser, relativedelta, rrule, tz


def call():
    moment = parser.parse("Sat, 31 Jan 2026 23:30 -0500").astimezone(tz.gettz("Europe/Paris"))
    fridays = rrule.rrulestr("FREQ=MONTHLY;BYDAY=-1FR;COUNT=3", dtstart=datetime(2026, 1, 1))
    return moment.isoformat(), (moment + relativedelta.relativedelta(months=5, day=31)).isoformat(), list(fridays)
