"""psycopg's features, each of which uses another part of libpq."""

import asyncio
import datetime
import decimal
import threading
import uuid

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.json import Jsonb
from psycopg_pool import ConnectionPool

AWKWARD = "é ' \\ \" %s"
VALUES = [1, 2**40, 1.5, None, True, AWKWARD, b"\0'\\\xff", decimal.Decimal("1.50"), [1, None], uuid.UUID(int=5)]
VALUES += [datetime.date(2024, 2, 29), datetime.timedelta(1), Jsonb({"a": [AWKWARD]})]


def outcome(work):
    try:
        return work()
    except psycopg.Error as error:
        return [type(error).__name__, error.sqlstate and [str(error), error.diag.constraint_name]]


def values(login):
    query, long = "select " + ", ".join(["%s"] * len(VALUES)), "é" * 500_000
    with psycopg.connect(**login, channel_binding="require", options="-c search_path=a,b") as connection:
        cursors = [connection.cursor(), connection.cursor(binary=True), psycopg.ClientCursor(connection)]
        found = [cursor.execute(query, VALUES).fetchall() for cursor in cursors]
        found.append([connection.execute("select %s", [n]).fetchone() for n in range(8)])
        named = sql.SQL("select {} as {}").format(AWKWARD, sql.Identifier("a \"'b"))
        cursor = connection.execute(named)
        found += [named.as_string(connection), cursor.description, cursor.fetchone(), cursor.statusmessage]
        found += [connection.execute(f"select {sql.quote(one)}").fetchone() for one in (AWKWARD, b"\0'\\\xff")]
        found.append(connection.execute("select %s", [long]).fetchone() == (long,))
        cursor = connection.execute("show search_path; select from generate_series(1, 2)")
        found += [cursor.fetchall(), cursor.nextset(), cursor.rowcount, connection.execute("").pgresult.status]
        connection.execute("set client_encoding = 'SJIS'; set standard_conforming_strings = off")
        found.append(cursors[2].execute("select %s, %s", ["表'\\", b"\0\\"]).fetchone())
        return [found, connection.info.transaction_status, connection.info.server_version]


def cancelled(connection):
    def keep_cancelling():
        while not has_ended.wait(0.05):
            connection.cancel()

    has_ended, thread = threading.Event(), threading.Thread(target=keep_cancelling)
    thread.start()
    result = outcome(lambda: connection.execute("select pg_sleep(600)"))
    has_ended.set()
    thread.join()
    return result


def errors(login):
    with psycopg.connect(**login, autocommit=True) as connection:
        found = []
        connection.add_notice_handler(lambda notice: found.append(notice.message_primary))
        connection.execute("create temporary table t (id int primary key); drop table if exists nothing")
        for query in ["insert into t values (1), (1)", f"select 1,\n{'2, ' * 40} nothing {', 3' * 40}", "selec"]:
            found.append(outcome(lambda: connection.execute(query)))  # noqa: B023
        with connection.transaction():
            connection.execute("insert into t values (2)")
            with connection.transaction(force_rollback=True):
                connection.execute("insert into t values (3)")
        found.append(connection.execute("select * from t").fetchall())
        found.append(cancelled(connection))
        found += [outcome(lambda: connection.execute("select pg_terminate_backend(pg_backend_pid())"))[0]]
        found.append(connection.broken)
    changes = [{"password": "wrong"}, {"dbname": "nothing"}, {"sslmode": "disable"}, {"sslmode": ""}, {"nothing": 1}]
    changes.append({"sslmode": "require", "sslrootcert": "/etc/ssl/certs/ca-certificates.crt"})
    changes.append({"target_session_attrs": "read-only"})
    for change in changes:
        found.append(outcome(lambda: psycopg.connect(**login | change)))  # noqa: B023
    texts = ["postgres://a%40:b%2F@h:1,[::1]:2/d?sslmode=require", "postgresql:///d", r"host = h user='a \' b' port=''"]
    return found + [outcome(lambda: sorted(conninfo_to_dict(text).items())) for text in [*texts, "a", "user='a"]]  # noqa: B023


def bulk(login):
    with psycopg.connect(**login, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute("create temporary table t (id int primary key, name text)")
        insert = "insert into t values (%s, %s)"
        cursor.executemany(insert, [(number, AWKWARD) for number in range(300)])
        found = [cursor.rowcount, outcome(lambda: cursor.executemany(insert, [(300, ""), (1, ""), (301, "")]))]
        with cursor.copy("copy t from stdin") as copy:
            for number in range(1000, 3000):
                copy.write_row([number, "x" * 500])
        found.append(cursor.rowcount)
        with cursor.copy("copy t to stdout (format binary)") as copy:
            copy.set_types(["int4", "text"])
            found.append(sum(number for number, _ in copy.rows()))
        found.append(list(cursor.stream("select id from t where id < 3")))
        with connection.transaction(), connection.cursor("named") as named:
            found.append(named.execute("select * from t where id > %s order by id", [5]).fetchmany(2))
        with connection.pipeline():
            cursors = [connection.execute("select %s", [number]) for number in range(3)]
            found.append([one.fetchone() for one in cursors])
        cursor.execute("listen news; notify news, 'é'")
        return [found, [notice[:2] for notice in connection.notifies(timeout=60, stop_after=1)]]


def pool(login):
    psycopg.connect(**login).close()
    with ConnectionPool(kwargs=login, min_size=2) as connections, connections.connection() as first:
        with connections.connection() as second:
            is_apart = first.info.backend_pid != second.info.backend_pid
        return [is_apart, first.execute("select 1").fetchone()]


async def asynchronous(login):
    async def ask(number):
        async with await psycopg.AsyncConnection.connect(**login) as connection:
            return await (await connection.execute("select %s from pg_sleep(0.01)", [number])).fetchone()

    return await asyncio.gather(ask(1), ask(2))


CASES = {function.__name__: function for function in (values, errors, bulk, pool, asynchronous)}
