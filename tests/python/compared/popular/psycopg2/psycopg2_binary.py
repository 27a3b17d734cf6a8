import struct

import psycopg2

#: The ids of text, numeric, timestamptz, an array of int4, and jsonb.
TYPES = (25, 1700, 1184, 1007, 3802)
SETTINGS = {
    b"client_encoding": b"UTF8",
    b"DateStyle": b"ISO",
    b"standard_conforming_strings": b"on",
    b"server_version": b"17.0",
}


def message(kind, *parts):
    return kind + struct.pack("!i", sum(map(len, parts)) + 4) + b"".join(parts)


def result_of(query):
    """A query's one row starts with the query's own text."""
    if not query.startswith(b"SELECT"):
        return message(b"C", query, b"\0")
    columns = (b"c\0" + struct.pack("!ihihih", 0, 0, kind, -1, -1, 0) for kind in TYPES)
    values = [query, b"1.25", b"2026-01-02 03:04:05+01", b"{1,NULL}", b'{"a": [1]}']
    row = (struct.pack("!i", len(value)) + value for value in values)
    return message(b"T", b"\0\5", *columns) + message(b"D", b"\0\5", *row) + message(b"C", b"SELECT 1\0")


def listen(tls):
    from servers import serve_connections

    def converse(plain):
        plain.recv(8)
        plain.sendall(b"S")
        with tls.wrap_socket(plain, server_side=True) as connection, connection.makefile("rb") as incoming:

            def read():
                return incoming.read(int.from_bytes(incoming.read(4)) - 4)

            read()
            settings = b"".join(message(b"S", name, b"\0", value, b"\0") for name, value in SETTINGS.items())
            connection.sendall(message(b"R", bytes(4)) + settings + message(b"Z", b"I"))
            while incoming.read(1) == b"Q":
                connection.sendall(result_of(read()[:-1]) + message(b"Z", b"T"))

    return serve_connections(converse)


def call(given):
    security = {"sslmode": "verify-full", "sslrootcert": given.ca_file, "gssencmode": "disable"}
    connection = psycopg2.connect(host="localhost", port=given.port, user="user", dbname="shop", **security)
    with connection, connection.cursor() as cursor:
        cursor.execute("SELECT %s, %s, %s", ["zoë's", [2**40], b"\xff"])
        rows = cursor.fetchall()
    connection.close()
    return rows
