import contextlib
import itertools
import logging
import os
import sqlite3
import tempfile
import time
from datetime import UTC, date, datetime

from dateutil import tz

ZONES = [
    "UTC",
    "America/New_York",
    "Australia/Lord_Howe",
    ":Asia/Kolkata",
    "EST5EDT,M3.2.0,M11.1.0",
    "JST-9",
    "Nowhere",
]
# A summer, a winter, and the two times that New York's clocks showed 01:30.
INSTANTS = [1751328000.5, 1735689600, 1762061400, 1762065000]
# The same, and a time that New York skipped.
WALL_TIMES = [(2025, 7, 1, 5, 0, 0), (2025, 1, 1, 0, 0, 0), (2025, 11, 2, 1, 30, 0), (2025, 3, 9, 2, 30, 0)]
SQL = "select datetime(?1, 'unixepoch', 'localtime', '+1 day'), strftime('%H:%M', '2025-07-01 12:00', 'utc')"


class Formatter(logging.Formatter):
    converter = time.localtime


class Moment(datetime):
    pass


def at_instant(seconds):
    local, moment = time.localtime(seconds), Moment.fromtimestamp(seconds)
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        return [
            [*local, local.tm_zone, local.tm_gmtoff, time.mktime(local), time.ctime(seconds)],
            [time.strftime("%c %z %Z %s", local), time.strftime("%z %Z", time.gmtime(seconds))],
            [repr(moment), moment.timestamp(), repr(moment.astimezone()), str(date.fromtimestamp(seconds))],
            [datetime.fromtimestamp(seconds, zone).astimezone().strftime("%R %z %Z") for zone in (UTC, tz.tzlocal())],
            Formatter().formatTime(logging.makeLogRecord({"created": seconds}), "%R"),
            database.execute(SQL, [seconds]).fetchone(),
        ]


def in_zone(name):
    os.environ["TZ"] = name
    time.tzset()
    walls = [datetime(*fields, fold=fold) for fields in WALL_TIMES for fold in (0, 1)]
    return [
        [time.timezone, time.altzone, time.daylight, time.tzname],
        [at_instant(seconds) for seconds in INSTANTS],
        [[wall.timestamp(), str(wall.astimezone(UTC)), str(wall.astimezone())] for wall in walls],
        [time.mktime((*fields, 0, 0, -1)) for fields in [*WALL_TIMES[:2], (2025, 14, 35, 25, 0, 0)]],
        [time.mktime((*fields, 0, 0, summer)) for fields in WALL_TIMES for summer in (0, 1) if "New_York" in name],
        [
            round((now() - datetime.now(UTC).replace(tzinfo=None)).seconds / 900) % 96
            for now in (datetime.now, Moment.today)
        ],
    ]


def formats():
    parts = (["", "-", "_", "0", "^", "#"], ["", "12"], "aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%Qé")
    pattern = "|".join("%" + "".join(directive) for directive in itertools.product(*parts)) + " %Ey %Od %Ed %"
    moments = [datetime(2025, 7, 1, 5), datetime(2021, 1, 3, 12, 7, tzinfo=UTC), date(2024, 12, 30)]
    return [moment.strftime(pattern) for moment in moments]


def databases():
    """The modifiers work in statements, parameters and schemas."""
    in_zone("JST-9")
    with tempfile.TemporaryDirectory() as directory, contextlib.ExitStack() as stack:

        def connect(path=":memory:"):
            return stack.enter_context(contextlib.closing(sqlite3.connect(path)))

        strict, bound, many, copy, attaching = (connect() for _ in range(5))
        strict.executescript("pragma trusted_schema=off; create table t(a, b as (date(a, 'unixepoch')))")
        strict.execute("insert into t values (0)")
        many.execute("create table t(a)")
        many.executemany("insert into t values (time(0, :how))", iter([{"how": "unixepoch"}, {"how": "localtime"}]))
        path = f"{directory}/data"
        connect(path).executescript("create view t as select datetime(0, 'unixepoch', 'localtime')")
        connect(path).backup(copy)
        attaching.execute("attach ? as other", [path])
        return [
            [
                database.execute("select * from t").fetchall()
                for database in (strict, many, connect(path), copy, attaching)
            ],
            [bound.execute("select time('12:00', ?)", [how]).fetchone() for how in ("+1 hour", "LocalTime", "utc")],
            connect().cursor().execute("select datetime(0.5, 'unixepoch', 'subsec', 'localtime')").fetchone(),
        ]


def main():
    try:
        return {name: in_zone(name) for name in ZONES} | {"formats": formats(), "databases": databases()}
    finally:
        in_zone("UTC")
