"""Adds the modifiers `localtime` and `utc` to SQLite's date functions. In WASI's build, they give NULL."""

import re
from functools import cache, partial, wraps
from typing import Any

from scission_runtime.wasi import zone
from scission_runtime.wasi.imports import after_import

#: Each function, with the position of its time value.
_FUNCTIONS = {"date": 0, "datetime": 0, "julianday": 0, "strftime": 1, "time": 0, "unixepoch": 0}
_IN_UTC = r"(?i)now|.*:\d\d(\.\d+)?\s*(z|[-+]\d\d:\d\d)\s*"


@cache
def _plain_connection() -> Any:
    import _sqlite3

    return _sqlite3.connect(":memory:")


def _built_in(function: str, *values: Any) -> Any:
    return _plain_connection().execute(f"select {function}({','.join('?' * len(values))})", values).fetchone()[0]


def _call(function: str, *values: Any) -> Any:
    start = _FUNCTIONS[function]
    moment = list(values[start : start + 1])
    current = "utc" if moment and re.fullmatch(_IN_UTC, str(moment[0])) else None
    for modifier in values[start + 1 :]:
        wanted = str(modifier).lower()
        if wanted not in ("localtime", "utc"):
            moment.append(modifier)
        elif wanted != current:
            if (seconds := _built_in("unixepoch", *moment, "subsec")) is None:
                return None
            whole, current = int(seconds // 1), wanted
            shift = -zone.offsets_for(whole)[0].seconds if wanted == "utc" else zone.offset_at(whole).seconds
            moment = [seconds + shift, "unixepoch"]
    return _built_in(function, *values[:start], *moment)


def _adapt_module(module: Any) -> None:
    connect = module.connect

    @wraps(connect)
    def connect_with_local_time(*values: Any, **named: Any) -> Any:
        connection = connect(*values, **named)
        for function, start in _FUNCTIONS.items():
            # A call with no modifier stays with SQLite's own code, which is faster.
            for count in range(start + 2, start + 10):
                connection.create_function(function, count, partial(_call, function), deterministic=True)
        return connection

    module.connect = connect_with_local_time


def adapt() -> None:
    after_import("sqlite3.dbapi2", _adapt_module)
