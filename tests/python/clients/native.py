"""Serves main.py under native Python, and prints its address."""

import logging

from main import app
from werkzeug.serving import make_server

logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", 0, app)
print(f"127.0.0.1:{server.port}", flush=True)
server.serve_forever()
