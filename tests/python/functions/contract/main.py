import pathlib

import flask
from flask import current_app, request

current_app.config["LOADED_IN_CONTEXT"] = True
DATA = pathlib.Path(__file__).with_name("data.txt")


def streamed():
    yield "a"
    yield request.args["form"]


def with_cookie():
    flask.after_this_request(lambda response: response.set_cookie("a", "1") or response)
    return "cookie"


FORMS = {
    "text": lambda: "é",
    "bytes": lambda: b"\x00",
    "dict": lambda: {"b": "é", "a": current_app.config["LOADED_IN_CONTEXT"]},
    "list": lambda: [1],
    "status": lambda: ("made", 201),
    "empty": lambda: ("", 204),
    "headers": lambda: ("a", {"Content-Type": "text/csv"}),
    "all": lambda: ({}, "202 ACCEPTED", [("Set-Cookie", "a=1")]),
    "response": lambda: flask.Response("a", 418, mimetype="text/plain"),
    "generator": lambda: (word for word in "ab"),
    "context": lambda: flask.stream_with_context(streamed()),
    "after": with_cookie,
    "abort": lambda: flask.abort(403),
    "redirect": lambda: flask.redirect("/elsewhere"),
    "file": lambda: flask.send_file(DATA),
    "template": lambda: flask.render_template("page.html", name="<é>"),
    "g": lambda: {"seen": flask.g.get("seen"), "now": flask.g.setdefault("seen", 1)},
    "request": lambda: [
        request.method,
        request.get_json(silent=True),
        request.form,
        request.cookies,
        request.headers.get("X-Probe"),
    ],
    "upload": lambda: {name: [file.filename, file.read().decode()] for name, file in request.files.items()},
}


def main():
    return FORMS[request.args["form"]]()
