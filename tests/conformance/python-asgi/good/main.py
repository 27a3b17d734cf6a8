import itertools
import os
import random
from pathlib import Path

drawn_while_loading = random.random()
counter = itertools.count()


async def main(scope, receive, send):
    if scope["type"] != "http":
        return
    body, message = b"", {"more_body": True}
    while message.get("more_body"):
        message = await receive()
        body += message.get("body", b"")
    text, word = body.decode(), dict(scope["headers"])[b"x-do"].decode()
    actions = {
        "echo": lambda: text,
        "variable": lambda: os.environ[text],
        "read": lambda: Path(text).read_text(),
        "log": lambda: print(text),
        "count": lambda: next(counter),
        "random": random.random,
        "loaded": lambda: drawn_while_loading,
    }
    answer, seen = str(actions[word]()), scope["method"].encode() + b" " + scope["query_string"]
    await send(
        {"type": "http.response.start", "status": 201 if word == "echo" else 200, "headers": [(b"x-seen", seen)]}
    )
    await send({"type": "http.response.body", "body": answer.encode()})
