"""Databases and mail."""

import datetime
import decimal
import smtplib
from email.message import EmailMessage

import aiomysql
import pymysql
import redis
import redis.asyncio
import sqlalchemy as sa

LONG = "é" * 200_000


def with_sqlalchemy(s):
    url = sa.URL.create("postgresql+pg8000", s.user, s.password, s.host, s.ports["postgres"], "postgres")
    engine = sa.create_engine(url, connect_args={"ssl_context": s.context()})
    columns = [sa.Column("name", sa.Text), sa.Column("price", sa.Numeric(6, 2)), sa.Column("day", sa.Date)]
    table = sa.Table(s.unique, sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True), *columns)
    with engine.connect() as connection:
        table.create(connection)
        row = {"price": decimal.Decimal("1.50"), "day": datetime.date(2024, 2, 29)}
        connection.execute(table.insert(), [{"name": "ü", **row}, {"name": LONG, **row}])
        rows = connection.execute(table.select().order_by(table.c.id)).all()
        is_secure = connection.scalar(sa.text("select ssl from pg_stat_ssl where pid = pg_backend_pid()"))
    engine.dispose()
    return [repr(rows[0]), rows[1].name == LONG, is_secure]


def with_pymysql(s):
    login = {"user": s.user, "password": s.password, "database": "test", "ssl": {"ca": s.ca_file}}
    with pymysql.connect(host=s.host, port=s.ports["mysql"], **login) as connection, connection.cursor() as cursor:
        cursor.execute("create temporary table t (id serial, name longtext, price decimal(6, 2))")
        cursor.executemany("insert into t (name, price) values (%s, %s)", [("ü", "1.5"), (LONG, "2")])
        cursor.execute("select * from t order by id")
        first, second = cursor.fetchall()
        cursor.execute("show session status like 'Ssl_version'")
        return [repr(first), second[1] == LONG, cursor.fetchone()]


async def with_aiomysql(s):
    login = {"user": s.user, "password": s.password, "ssl": s.context()}
    async with (
        aiomysql.connect(host=s.host, port=s.ports["mysql"], **login) as connection,
        connection.cursor() as cursor,
    ):
        await cursor.execute("select 1, %s", LONG)
        return await cursor.fetchone() == (1, LONG)


def redis_options(s):
    tls = {"ssl": True, "ssl_ca_certs": s.ca_file, "ssl_check_hostname": True}
    return {"host": s.host, "port": s.ports["redis"], "password": s.password, "decode_responses": True, **tls}


def with_redis(s):
    with redis.Redis(retry=None, **redis_options(s)) as client, client.pubsub() as channel:
        replies = client.pipeline().set(s.unique, LONG).strlen(s.unique).execute()
        channel.subscribe(s.unique)
        channel.get_message(timeout=60)
        quiet = channel.get_message()
        client.publish(s.unique, "news")
        return [replies, client.get(s.unique) == LONG, quiet, channel.get_message(timeout=60)["data"]]


async def with_async_redis(s):
    async with redis.asyncio.Redis(retry=None, **redis_options(s)) as client:
        return [await client.set(s.unique, LONG), await client.get(s.unique) == LONG]


def with_smtplib(s):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "a@example.test", "b@example.test", "Grüße"
    message.set_content("Hello")
    with smtplib.SMTP(s.host, s.ports["smtp"]) as server:
        return [
            server.starttls(context=s.context())[0],
            server.login(s.user, s.password)[0],
            server.send_message(message),
        ]


CASES = {
    "sqlalchemy": with_sqlalchemy,
    "pymysql": with_pymysql,
    "aiomysql": with_aiomysql,
    "redis": with_redis,
    "redis.asyncio": with_async_redis,
    "smtplib": with_smtplib,
}
