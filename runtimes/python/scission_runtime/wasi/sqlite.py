"""Adds the modifiers `localtime` and `utc` to SQLite's date functions. In WASI's build, they give NULL.

The replacements are slow, and cannot be taken back, so a connection gets them only once it meets such a modifier.
"""

import contextlib
import gc
import re
import sys
from collections.abc import Callable, Collection, Mapping
from functools import cache, lru_cache, partial, wraps
from typing import Any
from weakref import WeakValueDictionary

from scission_runtime.wasi import zone
from scission_runtime.wasi.imports import after_import

#: Each function, with the position of its time value.
_FUNCTIONS = {"date": 0, "datetime": 0, "julianday": 0, "strftime": 1, "time": 0, "unixepoch": 0}
_IN_UTC = r"(?i)now|subsec(ond)?|.*:\d\d(\.\d+)?\s*(z|[-+]\d\d:\d\d)\s*"
_MODIFIERS = ("localtime", "utc")
_CALL = rf"(?i)\b({'|'.join(_FUNCTIONS)})\s*\("
_QUOTED_MODIFIER = rf"""(?i)['"]({"|".join(_MODIFIERS)})['"]"""

#: By the id of each connection that has the replacements, one of them. It lives only as long as the connection.
_replaced: WeakValueDictionary[int, object] = WeakValueDictionary()


@cache
def _plain_connection() -> Any:
    return sys.modules["_sqlite3"].connect(":memory:")


def _built_in(function: str, *values: Any) -> Any:
    sql = f"select {function}({','.join('?' * len(values))})"
    return _plain_connection().execute(sql, values).fetchone()[0]


def _call(function: str, *values: Any) -> Any:
    start = _FUNCTIONS[function]
    moment = list(values[start : start + 1])
    current = "utc" if moment and re.fullmatch(_IN_UTC, str(moment[0])) else None
    for modifier in values[start + 1 :]:
        wanted = str(modifier).lower()
        if wanted not in _MODIFIERS:
            moment.append(modifier)
        elif wanted != current:
            if (seconds := _built_in("unixepoch", *moment, "subsec")) is None:
                return None
            whole, current = int(seconds // 1), wanted
            shift = -zone.offsets_for(whole)[0].seconds if wanted == "utc" else zone.offset_at(whole).seconds
            moment = [seconds + shift, "unixepoch", *(one for one in moment if str(one).lower().startswith("subsec"))]
    return _built_in(function, *values[:start], *moment)


def _replace_functions(connection: Any) -> None:
    if id(connection) not in _replaced and connection is not _plain_connection():
        for function, start in _FUNCTIONS.items():
            _replaced[id(connection)] = replacement = partial(_call, function)
            # A call with no modifier stays with SQLite's own code.
            for count in range(start + 2, start + 10):
                connection.create_function(function, count, replacement, deterministic=True)


def _has_modifier(sql: str) -> bool:
    return bool(re.search(_QUOTED_MODIFIER, sql) and re.search(_CALL, sql))


@lru_cache(maxsize=128)
def _needs_replacements(sql: str) -> bool | None:
    """Returns None if it depends on the parameters. An attached database may have a modifier in its schema."""
    if _has_modifier(sql) or re.search(r"(?i)(^|;)\s*attach\b", sql):
        return True
    return None if re.search(_CALL, sql) else False


def _binds_modifier(row: Any) -> bool:
    values = row.values() if isinstance(row, Mapping) else row if isinstance(row, Collection) else ()
    return any(isinstance(value, str) and value.lower() in _MODIFIERS for value in values)


def _watching(run: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a method by which a connection or a cursor runs SQL."""
    is_many = run.__name__ == "executemany"

    @wraps(run)
    def run_with_local_time(owner: Any, sql: Any, /, *rest: Any) -> Any:
        needs = isinstance(sql, str) and _needs_replacements(sql)
        if needs is None and len(rest) == 1:
            rest = (list(rest[0]),) if is_many else rest
            if needs := any(map(_binds_modifier, rest[0] if is_many else rest)):
                # Otherwise a cached statement would keep the function that it was compiled with.
                sql = f" {sql}"
        if needs:
            is_cursor = isinstance(owner, sys.modules["_sqlite3"].Cursor)
            _replace_functions(owner.connection if is_cursor else owner)
        return run(owner, sql, *rest)

    return run_with_local_time


def _adapt_module(module: Any) -> None:
    plain_connect, plain_backup = module.connect, module.Connection.backup

    def is_in_schema(database: Any, is_uri: bool) -> bool:
        """Looks through another connection, so as not to wait for a lock or begin the user's transaction."""
        try:
            with contextlib.closing(plain_connect(database, timeout=0, uri=is_uri)) as other:
                return any(_has_modifier(sql or "") for (sql,) in other.execute("select sql from sqlite_master"))
        except module.Error:
            return True

    @wraps(plain_connect)
    def connect(database: Any, *values: Any, **named: Any) -> Any:
        connection = plain_connect(database, *values, **named)
        if database != ":memory:" and is_in_schema(database, named.get("uri", False)):
            _replace_functions(connection)
        return connection

    @wraps(plain_backup)
    def backup(source: Any, /, target: Any, **named: Any) -> None:
        plain_backup(source, target, **named)
        if id(source) in _replaced:
            _replace_functions(target)

    module.connect = connect
    # The classes are immutable, but their dictionaries are not.
    [of_cursor], [of_connection] = gc.get_referents(vars(module.Cursor)), gc.get_referents(vars(module.Connection))
    of_connection["backup"] = backup
    for name in ("execute", "executemany", "executescript"):
        of_cursor[name], of_connection[name] = _watching(of_cursor[name]), _watching(of_connection[name])
    sys._clear_internal_caches()


def adapt() -> None:
    after_import("sqlite3.dbapi2", _adapt_module)
