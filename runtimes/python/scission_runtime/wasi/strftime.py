"""`strftime` as glibc has it in the C locale. WASI's C library gives an empty string for what it does not know."""

import calendar
import re
import time
from typing import Any

_strftime = time.strftime
_DIRECTIVE = re.compile(r"%([-_0^#]*)([0-9]*)([EO]?)([\x01-\x7f]?)")
#: The two libraries agree on these, for years of four digits.
_PORTABLE = re.compile(r"(?:[ -$&-~]|%[%aAbBdDeFHIjmMpRSTyY])*")
_COMPOUNDS = {"c": "%a %b %e %H:%M:%S %Y", "F": "%Y-%m-%d", "r": "%I:%M:%S %p", "R": "%H:%M"}
_COMPOUNDS |= dict.fromkeys("Dx", "%m/%d/%y") | dict.fromkeys("TX", "%H:%M:%S")
_LITERALS = {"n": "\n", "t": "\t", "%": "%"}
#: The conversions that each modifier may precede. It changes nothing in the C locale.
_MODIFIED = {"E": "%cCnpPrRstTuxXyYzZ", "O": "%bBCdegGhHIjklmMnpPrRsStTuUVwWyzZ"}


def expand(pattern: str, moment: Any) -> str:
    if isinstance(moment, tuple) and _PORTABLE.fullmatch(pattern) and 1000 <= moment[0] <= 9999:
        return _strftime(pattern, moment)
    # This checks the fields.
    _strftime("", moment)
    numbers = _numbers(moment)
    return _DIRECTIVE.sub(lambda directive: _convert(directive, moment, numbers), pattern)


def _numbers(moment: Any) -> dict[str, tuple[int, int]]:
    """Maps each numeric conversion to its value and its usual number of digits."""
    year, month, day, hour, minute, second, weekday, year_day, _ = moment
    weekday, year_day = weekday % 7, year_day or 1
    # An ISO week belongs to the year that has its Thursday.
    week_year, thursday = year, year_day - weekday + 3
    if thursday < 1:
        week_year, thursday = year - 1, thursday + 365 + calendar.isleap(year - 1)
    elif thursday > 365 + calendar.isleap(year):
        week_year, thursday = year + 1, 1
    return {
        **dict.fromkeys("de", (day or 1, 2)),
        **dict.fromkeys("Hk", (hour, 2)),
        **dict.fromkeys("Il", (hour % 12 or 12, 2)),
        "C": (year // 100, 1),
        "g": (week_year % 100, 2),
        "G": (week_year, 1),
        "j": (year_day, 3),
        "m": (month or 1, 2),
        "M": (minute, 2),
        "S": (second, 2),
        "u": (weekday + 1, 1),
        "U": ((year_day + 6 - (weekday + 1) % 7) // 7, 2),
        "V": ((thursday + 6) // 7, 2),
        "w": ((weekday + 1) % 7, 1),
        "W": ((year_day + 6 - weekday) // 7, 2),
        "y": (year % 100, 2),
        "Y": (year, 1),
    }


def _convert(directive: re.Match[str], moment: Any, numbers: dict[str, tuple[int, int]]) -> str:
    flags, width_text, modifier, letter = directive.groups()
    width, padding = int(width_text or 0), flags.replace("^", "").replace("#", "")[-1:]
    is_summer, fill = moment[8], "0" if padding == "0" else " "

    def number(value: int, digits: int) -> str:
        if padding == "-":
            return str(value).rjust(width)
        has_spaces = padding == "_" or (letter in "ekl" and not padding)
        return (str.rjust if has_spaces else str.zfill)(str(value), max(digits, width))

    if modifier and letter not in _MODIFIED[modifier]:
        letter = ""
    if letter in numbers:
        return number(*numbers[letter])
    if letter == "z":
        east = getattr(moment, "tm_gmtoff", None) or 0
        hours, minutes = divmod(abs(east) // 60, 60)
        return "" if is_summer < 0 else "+-"[east < 0].rjust(width, fill) + number(hours * 100 + minutes, 4)
    if letter in _COMPOUNDS:
        text = expand(_COMPOUNDS[letter], moment)
    elif letter in ("a", "A", "b", "B", "h"):
        text = _strftime(f"%{letter}", moment)
        text = text.upper() if "#" in flags else text
    elif letter in ("p", "P"):
        text = "AM" if moment[3] < 12 else "PM"
    elif letter == "s":
        text = str(int(time.mktime(moment)))
    elif letter == "Z":
        text = getattr(moment, "tm_zone", None) or ("" if is_summer < 0 else time.tzname[is_summer > 0])
    else:
        text = _LITERALS.get(letter, directive[0])
    is_lower = letter == "P" or ("#" in flags and letter in ("p", "Z"))
    return (text.lower() if is_lower else text.upper() if "^" in flags else text).rjust(width, fill)
