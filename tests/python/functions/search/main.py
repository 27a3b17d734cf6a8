"""What the SQLite in libpython lacks: optional features, and connections that share a database."""

import contextlib
import sqlite3
import tempfile

NOTES = [("Cafés", "running to the café"), ("Trains", "the train runs late, and runs slowly"), ("Tea", "green tea")]
SCHEMA = """
create virtual table notes using fts5(title, body, tokenize='porter unicode61');
create virtual table parts using fts5(title, body, tokenize='trigram');
create virtual table older using fts4(title, body);
create virtual table words using fts5vocab(notes, row);
create virtual table boxes using rtree(id, left, right);
insert into boxes values (1, 0, 2), (2, 5, 9);
"""
QUERIES = [
    "select title, round(bm25(notes), 9), highlight(notes, 1, '[', ']') from notes('run') order by rank",
    "select snippet(notes, 1, '<', '>', '…', 3) from notes where notes match 'cafe OR NEAR(train slowly)'",
    "select title from parts where body like '%een%'",
    "select title, offsets(older) from older where older match '(tea OR late) AND runs'",
    "select * from words order by cnt desc, term limit 3",
    "select id from boxes where left < 6 and right > 3",
    "select soundex('Robert'), json_extract('[1, 2]', '$[1]'), pow(2, 10)",
    "select * from notes('\"unclosed')",
]


def answer(database, query):
    try:
        return database.execute(query).fetchall()
    except sqlite3.OperationalError as error:
        return str(error)


def connect(address):
    return contextlib.closing(sqlite3.connect(address, uri=True, timeout=0))


def in_one_file():
    """During one connection's transaction, another reads what was there before, and cannot write."""
    with tempfile.NamedTemporaryFile() as file, connect(file.name) as one, connect(file.name) as other:
        one.execute("create table t(a)")
        one.execute("insert into t values (1)")
        during = [answer(other, "select * from t"), answer(other, "create table u(a)")]
        one.commit()
        return [during, answer(other, "select * from t")]


def reopened():
    """Asking for a write-ahead log does not shut out later connections."""
    with tempfile.NamedTemporaryFile() as file:
        with connect(file.name) as first:
            first.executescript("pragma locking_mode=exclusive; pragma journal_mode=wal; create table t as select 1")
        with connect(file.name) as second:
            return answer(second, "select * from t")


def main():
    in_memory = "file:search?mode=memory&cache=shared"
    with connect(in_memory) as writer, connect(in_memory) as reader:
        writer.executescript(SCHEMA)
        for table in ("notes", "parts", "older"):
            writer.executemany(f"insert into {table} values (?, ?)", NOTES)
        writer.commit()
        return [*(answer(reader, query) for query in QUERIES), in_one_file(), reopened()]
