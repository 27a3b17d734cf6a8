"""Usage: under_python.py CERTIFICATE KEY

Serves each of ./functions at /NAME as Fission's Python environment would, and at /upstream a server for
them to call. It prints the addresses of that, of the same with TLS, and of the one ASGI application.
"""

import gzip
import importlib.util
import logging
import os
import socket
import sys
import threading
import time
from pathlib import Path

import tzdata
import uvicorn
from flask import Flask, redirect, request
from werkzeug.serving import make_server

# The machine may have no time zones of its own.
os.environ["TZDIR"] = str(Path(tzdata.__file__).with_name("zoneinfo"))
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
app = Flask(__name__, root_path=str(Path("functions/contract").resolve()))


@app.route("/upstream/echo", methods=METHODS)
def echo():
    seen = {name: request.headers.get(name) for name in ("Content-Type", "Authorization", "X-Probe", "Cookie", "Host")}
    body = request.get_data(as_text=True)
    cookies = [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]
    return {"method": request.method, "query": request.args, "length": len(body), "start": body[:20], **seen}, cookies


app.add_url_rule("/upstream/redirect", "redirect", lambda: redirect("/upstream/echo", 307), methods=METHODS)
app.add_url_rule("/upstream/missing", "missing", lambda: ("gone", 404))
app.add_url_rule("/upstream/slow", "slow", lambda: time.sleep(60))
app.add_url_rule("/upstream/pause", "pause", lambda: time.sleep(0.5) or "late")
app.add_url_rule("/upstream/chunks", "chunks", lambda: (f"{number}\n" for number in range(3)))
app.add_url_rule("/upstream/gzip", "gzip", lambda: (gzip.compress(b"x" * 500_000), {"Content-Encoding": "gzip"}))

for directory in Path("functions").iterdir():
    spec = importlib.util.spec_from_file_location(f"function_{directory.name}", directory / "main.py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with app.app_context():
        spec.loader.exec_module(module)
    if hasattr(module, "main"):
        app.add_url_rule(f"/{directory.name}", directory.name, module.main, methods=METHODS)
    else:
        asgi = module.app

logging.getLogger("werkzeug").setLevel(logging.ERROR)
servers = [make_server("127.0.0.1", 0, app, threaded=True, ssl_context=tls) for tls in (None, tuple(sys.argv[1:]))]
for server in servers:
    threading.Thread(target=server.serve_forever, daemon=True).start()
listener = socket.create_server(("127.0.0.1", 0))
ports = [*(server.port for server in servers), listener.getsockname()[1]]
print(*(f"127.0.0.1:{port}" for port in ports), flush=True)
uvicorn.Server(uvicorn.Config(asgi, log_level="error")).run([listener])
