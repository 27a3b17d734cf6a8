"""Makes the `time` module follow `TZ`."""

import logging
import os
import time
from typing import Any

from scission_runtime.wasi import built_ins, strftime, zone

# These know only UTC.
_asctime, _gmtime, _mktime = time.asctime, time.gmtime, time.mktime
_WEEK = 7 * 24 * 3600
_YEAR = (365 * 24 + 6) * 3600
#: How far `mktime` looks for the kind of time that it was given, standard or daylight saving. glibc looks as far.
_SEARCH_WEEKS = 380


def tzset() -> None:
    zone.choose(os.environ.get("TZ"))
    new_year = int(time.time()) // _YEAR * _YEAR if zone.name else 0
    seasons = (zone.offset_at(new_year), zone.offset_at(new_year + _YEAR // 2))
    winter, summer = sorted(seasons, key=lambda offset: offset.seconds)
    vars(time).update(
        timezone=-winter.seconds,
        altzone=-summer.seconds,
        daylight=int(winter.seconds != summer.seconds),
        tzname=(winter.abbreviation, summer.abbreviation),
    )


def gmtime(seconds: float | None = None, /) -> time.struct_time:
    return time.struct_time((*_gmtime(seconds), "GMT", 0))


def localtime(seconds: float | None = None, /) -> time.struct_time:
    utc = _gmtime(seconds)
    if zone.name is None:
        return utc
    whole = int(_mktime(utc)) if seconds is None else int(seconds // 1)
    offset = zone.offset_at(whole)
    fields = _gmtime(whole + offset.seconds)[:8]
    return time.struct_time((*fields, int(offset.is_daylight_saving), offset.abbreviation, offset.seconds))


def mktime(moment: Any, /) -> float:
    standard: Any = (*moment[:8], 0, *moment[9:]) if isinstance(moment, tuple) else moment
    wall = int(_mktime(standard))
    offsets, is_summer = zone.offsets_for(wall), moment[8] > 0
    if moment[8] < 0:
        return float(wall - offsets[0].seconds)
    for offset in offsets:
        if offset.is_daylight_saving == is_summer:
            return float(wall - offset.seconds)
    for weeks in range(1, _SEARCH_WEEKS if zone.name else 0):
        for offset in (zone.offset_at(wall - weeks * _WEEK), zone.offset_at(wall + weeks * _WEEK)):
            if offset.is_daylight_saving == is_summer:
                return float(wall - offset.seconds)
    return float(wall - offsets[0].seconds + (-3600 if is_summer else 3600))


def asctime(*moment: Any) -> str:
    return _asctime(*(moment or [localtime()]))


def ctime(seconds: float | None = None, /) -> str:
    return _asctime(localtime(seconds))


def _strftime(pattern: str, moment: Any = None, /) -> str:
    return strftime.expand(pattern, localtime() if moment is None else moment)


def adapt() -> None:
    built_ins.replace(time, asctime=asctime, ctime=ctime, gmtime=gmtime, localtime=localtime, mktime=mktime)
    built_ins.replace(time, strftime=_strftime, tzset=tzset)
    logging.Formatter.converter = time.localtime
