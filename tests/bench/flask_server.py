"""Usage: flask_server.py FUNCTION.py ADDRESS:PORT

A pod of Fission's Python environment, once it has been specialized: Flask under bjoern.
"""

import runpy
import sys

import bjoern
from flask import Flask

app = Flask(__name__)
main = runpy.run_path(sys.argv[1])["main"]
app.add_url_rule("/", "function", main)
host, port = sys.argv[2].split(":")
bjoern.run(app, host, int(port))
