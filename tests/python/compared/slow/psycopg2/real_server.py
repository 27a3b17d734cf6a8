"""psycopg2 against PostgreSQL itself, which requires TLS and SCRAM."""

import datetime
import decimal
import io
import select
import uuid

import certifi
import psycopg2
from psycopg2 import extras, pool, sql

VALUES = [2**62, "zoë's", decimal.Decimal("1.25"), 0.1, datetime.date(2100, 1, 2), datetime.timedelta(9999, 1, 2)]
VALUES += [datetime.datetime(2100, 1, 2, 3, 4, 5, 6, datetime.UTC), [1, None], uuid.UUID(int=1), None]


def listen(_tls):
    from servers import serve_postgres

    return serve_postgres()


def failure(work):
    try:
        work()
    except psycopg2.Error as error:
        return type(error).__name__, error.pgcode, str(error).rpartition("failed: ")[2]


def call(given):
    settings = {"host": "localhost", "hostaddr": "127.0.0.1", "port": given.port, "dbname": "postgres"}
    settings |= {"user": "tester", "password": "test-password", "sslmode": "verify-full", "sslrootcert": given.ca_file}
    extras.register_uuid()
    connection = pool.SimpleConnectionPool(1, 1, **settings, channel_binding="require", keepalives_idle=30).getconn()
    connection.autocommit = True
    cursor, answers = connection.cursor(), {}

    def rows(query, values=None):
        cursor.execute(query, values)
        return cursor.fetchall()

    answers["values"] = rows(f"SELECT {', '.join(['%s'] * len(VALUES))}", VALUES)
    answers["large"] = bytes(rows("SELECT %s", [b"\xff\0" * 500_000])[0][0]) == b"\xff\0" * 500_000
    cursor.execute(sql.SQL("CREATE TEMP TABLE {} (id int PRIMARY KEY, data jsonb)").format(sql.Identifier("t")))
    extras.execute_values(cursor, "INSERT INTO t VALUES %s", [(1, extras.Json({"é": [1]})), (2, None)])
    cursor.copy_from(io.StringIO("3\t[]\n"), "t")
    answers["duplicate"] = failure(lambda: cursor.execute("INSERT INTO t VALUES (1)"))
    with connection.cursor("named", withhold=True, cursor_factory=extras.RealDictCursor) as named:
        named.execute("SELECT * FROM t ORDER BY id")
        answers["rows"] = list(named), [column.name for column in named.description]
    cursor.execute("LISTEN news")
    psycopg2.connect(**settings).cursor().execute("NOTIFY news, 'é'; COMMIT")
    select.select([connection], [], [], 300)
    connection.poll()
    answers["notified"] = [notice.payload for notice in connection.notifies]
    answers["timeout"] = failure(lambda: cursor.execute("SET statement_timeout = 50; SELECT pg_sleep(300)"))
    answers["info"] = connection.info.ssl_in_use, connection.info.user, connection.info.transaction_status
    answers["wrong password"] = failure(lambda: psycopg2.connect(**settings | {"password": "wrong"}))
    answers["wrong name"] = failure(lambda: psycopg2.connect(**settings | {"host": "other.test"}))
    answers["wrong authority"] = failure(lambda: psycopg2.connect(**settings | {"sslrootcert": certifi.where()}))
    plain = psycopg2.connect(f"postgresql://tester:test-password@localhost:{given.port}/postgres")
    answers["by default"] = plain.info.ssl_in_use
    return answers
