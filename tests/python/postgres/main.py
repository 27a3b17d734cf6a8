"""Runs one case against the PostgreSQL that the request describes. As a script, it serves natively, over real libpq."""

import asyncio
import inspect
import logging
import tempfile
import traceback

import with_django
import with_psycopg
from flask import Flask, request
from werkzeug.serving import make_server

app = Flask(__name__)
CASES = {**with_psycopg.CASES, "django": with_django.admin_after_migrating}


@app.post("/")
@app.post("/<path:_path>")
def run(_path=""):
    given = request.json
    with tempfile.NamedTemporaryFile("w") as roots:
        print(given["ca"], file=roots, flush=True)
        login = {name: given[name] for name in ("host", "user", "password")}
        login |= {"port": given["ports"]["postgres"], "dbname": "postgres", "sslmode": "verify-full"}
        try:
            result = CASES[given["case"]]({**login, "sslrootcert": roots.name})
            return {"returned": repr(asyncio.run(result) if inspect.iscoroutine(result) else result)}
        except Exception as error:
            return {"error": "".join(traceback.format_exception(error, limit=0))}


if __name__ == "__main__":
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, app)
    print(f"127.0.0.1:{server.port}", flush=True)
    server.serve_forever()
