"""Makes `datetime` follow `TZ`. Its C code asks the C library for local time, so those methods are replaced."""

import gc
import sys
import time
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Any

from scission_runtime.wasi import zone

# These take local time to be UTC.
_astimezone, _fromtimestamp, _now, _timestamp = (
    vars(datetime)[name] for name in ("astimezone", "fromtimestamp", "now", "timestamp")
)
_date_fromtimestamp, _today = vars(date)["fromtimestamp"], vars(date)["today"]
_EPOCH = datetime(1970, 1, 1)
_SECOND = timedelta(seconds=1)


def _seconds(moment: datetime) -> int:
    """Counts from the epoch to the time on the wall clock."""
    return (datetime.combine(moment, datetime.time(moment)) - _EPOCH) // _SECOND


def _local(kind: type[datetime], utc: datetime) -> datetime:
    seconds = _seconds(utc)
    east = zone.offset_at(seconds).seconds
    wall = utc + east * _SECOND
    fields = (wall.year, wall.month, wall.day, wall.hour, wall.minute, wall.second, wall.microsecond, None)
    is_repeated = zone.offsets_for(seconds + east)[0].seconds != east
    return kind(*fields, fold=1) if is_repeated else kind(*fields)


def _aware(moment: datetime) -> datetime:
    if datetime.utcoffset(moment) is not None:
        return moment
    offset = zone.offsets_for(_seconds(moment))[-moment.fold]
    return datetime.replace(moment, tzinfo=timezone(offset.seconds * _SECOND))


def now(cls: type[datetime], tz: tzinfo | None = None) -> Any:
    return _now(cls, tz) if zone.name is None or tz is not None else _local(cls, _now(datetime))


def fromtimestamp(cls: type[datetime], timestamp: float, tz: tzinfo | None = None) -> Any:
    if zone.name is None or tz is not None:
        return _fromtimestamp(cls, timestamp, tz)
    return _local(cls, _fromtimestamp(datetime, timestamp))


def timestamp(self: datetime) -> Any:
    return _timestamp(self if zone.name is None else _aware(self))


def astimezone(self: datetime, tz: tzinfo | None = None) -> Any:
    if zone.name is None:
        return _astimezone(self, tz)
    moment = _aware(self)
    if tz is None:
        offset = zone.offset_at(_seconds(_astimezone(moment, UTC)))
        tz = timezone(offset.seconds * _SECOND, offset.abbreviation)
    return _astimezone(moment, tz)


def today(cls: type[date]) -> Any:
    return _today(cls) if zone.name is None else cls.fromtimestamp(time.time())


def date_fromtimestamp(cls: type[date], timestamp: float, /) -> Any:
    utc = _date_fromtimestamp(cls, timestamp)
    return utc if zone.name is None else cls(*time.localtime(timestamp)[:3])


def adapt() -> None:
    date_fromtimestamp.__name__ = "fromtimestamp"
    # The classes are immutable, but their dictionaries are not. A subclass would not do: `isinstance` would fail for
    # the values that C code makes.
    [of_datetime], [of_date] = gc.get_referents(vars(datetime)), gc.get_referents(vars(date))
    of_datetime.update(now=classmethod(now), fromtimestamp=classmethod(fromtimestamp))
    of_datetime.update(timestamp=timestamp, astimezone=astimezone)
    of_date.update(today=classmethod(today), fromtimestamp=classmethod(date_fromtimestamp))
    sys._clear_internal_caches()
