"""SQLite's optional features, which the copy in libpython lacks."""

import contextlib
import sqlite3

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


def connect():
    return contextlib.closing(sqlite3.connect("file:search?mode=memory&cache=shared", uri=True))


def main():
    with connect() as writer, connect() as reader:
        writer.executescript(SCHEMA)
        for table in ("notes", "parts", "older"):
            writer.executemany(f"insert into {table} values (?, ?)", NOTES)
        writer.commit()
        return [answer(reader, query) for query in QUERIES]
