"""Fission's contract: a function with no arguments, which is the one view of a Flask application."""

import contextvars
import inspect
import logging
from collections.abc import Callable
from typing import Any

import flask
import jinja2
from flask.json.provider import DefaultJSONProvider
from werkzeug.routing import Rule

from scission_runtime import asgi, deferred, wsgi
from scission_runtime.exchange import Exchange
from scission_runtime.system import PACKAGE

_HTML = b"text/html; charset=utf-8"
_JSON = b"application/json"


class Host:
    def __init__(self) -> None:
        self.app = flask.Flask("function", static_folder=None, root_path=PACKAGE, instance_path="/tmp")
        self.app.config["PROPAGATE_EXCEPTIONS"] = True
        self.app.logger.setLevel(logging.DEBUG)
        self.app.logger.propagate = False
        self.app.url_map.merge_slashes = False
        # A rule that lists no methods matches all of them.
        self.app.url_map.add(Rule("/", endpoint="function"))
        self.app.url_map.add(Rule("/<path:path>", endpoint="function"))
        self._function: Callable[[], Any] = str

    def adopt(self, function: Callable[[], Any]) -> None:
        def to_the_end() -> Any:
            return asgi.event_loop().run_until_complete(function())

        self._function = to_the_end if inspect.iscoroutinefunction(function) else function
        self.app.view_functions["function"] = lambda **_: self._function()

    def serve(self, exchange: Exchange) -> None:
        """Does what `app.wsgi_app` does, but skips the steps that this request does not need."""
        contextvars.copy_context().run(self._serve, exchange)

    def _serve(self, exchange: Exchange) -> None:
        app = self.app
        contexts = deferred.Contexts(app, exchange)
        try:
            try:
                result = app.preprocess_request() if app.before_request_funcs else None
                result = self._function() if result is None else result
            except Exception as error:
                result = app.handle_user_exception(error)
            if contexts.may_alter_response() or not self._send_plainly(exchange, result):
                wsgi.run(app.finalize_request(result), contexts.request.environ, exchange)
        finally:
            contexts.tear_down()

    def _send_plainly(self, exchange: Exchange, result: Any) -> bool:
        status = 200
        if type(result) is tuple and len(result) == 2 and type(result[1]) is int:
            result, status = result
        kind = type(result)
        if status in (204, 304):
            return False
        if kind is str or kind is bytes:
            body, media_type = result.encode() if kind is str else result, _HTML
        elif (kind is dict or kind is list) and self._has_usual_json():
            body, media_type = f"{self.app.json.dumps(result, separators=(',', ':'))}\n".encode(), _JSON
        else:
            return False
        exchange.send(status, media_type, body)
        return True

    def _has_usual_json(self) -> bool:
        json = self.app.json
        return type(json) is DefaultJSONProvider and vars(json).keys() == {"_app"} and not self.app.debug


_host = Host()


def host_in(directory: str) -> Host:
    _host.app.root_path = directory
    places = [f"{directory}/templates", directory, f"{PACKAGE}/templates", PACKAGE]
    _host.app.jinja_loader = jinja2.FileSystemLoader(places)
    return _host


def warm_up() -> None:
    """Makes Flask do the importing and compiling that it would otherwise do on the first request."""
    host = Host()
    host.adopt(lambda: flask.jsonify(flask.request.form, flask.render_template_string("{{ 1 }}")))
    host.app.test_client().post("/a?b=c", data={"d": "e"})
    _host.app.url_map.update()
