import asyncio
import csv
import datetime
import decimal
import gzip
import hashlib
import hmac
import io
import os
import pathlib
import secrets
import shutil
import sqlite3
import ssl
import tempfile
import uuid
import xml.etree.ElementTree as ET
import zipfile
import zoneinfo
from concurrent.futures import ThreadPoolExecutor

import dateutil.parser
import dateutil.tz
import redis
import six

HASHES = ("md5", "sha1", "SHA256", "sha512", "sha3_256", "blake2b")


async def concurrently():
    order = []

    async def after(seconds):
        await asyncio.sleep(seconds)
        order.append(seconds)

    await asyncio.gather(after(0.2), after(0.001))
    try:
        await asyncio.wait_for(asyncio.Event().wait(), 0.001)
    except TimeoutError:
        return [order, await asyncio.to_thread(str.upper, "a")]


def files():
    os.makedirs(tempfile.gettempdir(), exist_ok=True)
    with tempfile.TemporaryDirectory() as directory:
        root = pathlib.Path(directory).resolve()
        (root / "a/b").mkdir(parents=True)
        shutil.copy2(__file__, root / "a/b/copy.py")
        with sqlite3.connect(root / "data.db") as database:
            database.execute("create table t as select 'é' as name")
        with zipfile.ZipFile(root / "z.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(root / "a/b/copy.py", "copy.py")
        with tempfile.NamedTemporaryFile(dir=root) as named:
            named.write(b"a")
        rows = database.execute("select * from t").fetchall()
        database.close()
        return [rows, sorted(str(path.relative_to(root)) for path in root.rglob("*"))]


def open_empty_path(mode):
    try:
        open("", mode).close()
    except OSError as error:
        return [type(error).__name__, error.filename]


def main():
    with ThreadPoolExecutor(2) as pool:
        squares = list(pool.map(lambda number: number**2, range(4)))
    summer = datetime.datetime(2024, 7, 1, tzinfo=datetime.UTC)
    return {
        "asyncio": asyncio.run(concurrently()),
        "files": files(),
        "empty path": [open_empty_path("r"), open_empty_path("w")],
        "pool": squares,
        "zones": [
            summer.astimezone(zone("Europe/Paris")).isoformat() for zone in (zoneinfo.ZoneInfo, dateutil.tz.gettz)
        ],
        "hashes": [hashlib.sha3_256(b"a").hexdigest(), hashlib.pbkdf2_hmac("sha1", b"p", b"s", 3, 30).hex()],
        "hmac": [[one.name, one.copy().hexdigest()] for one in (hmac.new(b"k" * 200, b"m", name) for name in HASHES)],
        "random": [len(secrets.token_hex(4)), uuid.uuid4().version],
        "text": [
            list(csv.reader(io.StringIO('a,"b,c"'))),
            ET.fromstring("<a b='é'/>").get("b"),
            "あ".encode("shift_jis").hex(),
        ],
        "numbers": [str(decimal.Decimal(1) / 3), gzip.decompress(gzip.compress(b"a")).decode()],
        "undeclared": [
            six.PY3,
            redis.Redis.__name__,
            dateutil.parser.parse("2 Jan 2024").isoformat(),
            int(ssl.CERT_REQUIRED),
        ],
    }
