import itertools
import os
import random
from pathlib import Path

from flask import request

drawn_while_loading = random.random()
counter = itertools.count()


def main():
    body = request.get_data(as_text=True)
    if request.headers["x-do"] == "echo":
        return body, 201, {"x-seen": f"{request.method} {request.query_string.decode()}"}
    actions = {
        "variable": lambda: os.environ[body],
        "read": lambda: Path(body).read_text(),
        "log": lambda: print(body),
        "count": lambda: next(counter),
        "random": random.random,
        "loaded": lambda: drawn_while_loading,
    }
    return str(actions[request.headers["x-do"]]())
