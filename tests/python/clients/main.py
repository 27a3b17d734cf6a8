"""Runs one client against the TLS-only servers that the request describes. native.py serves it natively."""

import asyncio
import inspect
import ssl
import tempfile
import traceback
from pathlib import Path
from types import SimpleNamespace

import over_http
import over_sockets
import over_ssl
from flask import Flask, request

app = Flask(__name__)
CASES = {**over_http.CASES, **over_sockets.CASES, **over_ssl.CASES}


class Servers(SimpleNamespace):
    def __init__(self, directory, **settings):
        super().__init__(directory=Path(directory), **settings)
        self.ca_file, self.cert_file, self.key_file = (
            self.write(name, settings[name]) for name in ("ca", "cert", "key")
        )

    def write(self, name, text):
        (self.directory / name).write_text(text)
        return str(self.directory / name)

    def context(self):
        return ssl.create_default_context(cafile=self.ca_file)

    def url(self, path="/", port="https", scheme="https"):
        return f"{scheme}://{self.host}:{self.ports[port]}{path}"


@app.post("/")
@app.post("/<path:_path>")
def run(_path=""):
    with tempfile.TemporaryDirectory() as directory:
        try:
            result = CASES[request.json["case"]](Servers(directory, **request.json))
            return {"returned": asyncio.run(result) if inspect.iscoroutine(result) else result}
        except Exception as error:
            # Without the lines of code, which could hold the words that the test looks for.
            return {"error": "".join(traceback.format_exception(error, limit=0))}
