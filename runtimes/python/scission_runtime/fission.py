"""Fission's contract: a function with no arguments, which is the one view of a Flask application."""

import contextvars
import inspect
import logging
import os
from collections.abc import Callable
from typing import Any

import flask
import jinja2
from flask.json.provider import DefaultJSONProvider
from werkzeug.routing import Rule

from scission_runtime import deferred, event_loop, wsgi
from scission_runtime.exchange import Exchange
from scission_runtime.system import PACKAGE

_HTML = b"text/html; charset=utf-8"
_JSON = b"application/json"
#: `Host.serve` does not send these signals, nor call these methods of the application.
_SIGNALS = ["appcontext_popped", "appcontext_pushed", "appcontext_tearing_down", "got_request_exception"]
_SIGNALS += ["request_finished", "request_started", "request_tearing_down"]
_METHODS = {"dispatch_request", "full_dispatch_request", "make_response", "response_class", "wsgi_app"}


class Host:
    def __init__(self) -> None:
        self.app = flask.Flask("function", root_path=PACKAGE, instance_path="/tmp")
        self.app.config["PROPAGATE_EXCEPTIONS"] = True
        self.app.logger.setLevel(logging.DEBUG)
        self.app.logger.propagate = False
        self.app.url_map.merge_slashes = False
        # A rule that lists no methods matches all of them.
        self.app.url_map.add(Rule("/", endpoint="function"))
        self.app.url_map.add(Rule("/<path:path>", endpoint="function"))
        self._function: Callable[[], Any] = str
        self._has_static_files = False
        self._exchange: Exchange | None = None

    def adopt(self, function: Callable[[], Any]) -> None:
        def to_the_end() -> Any:
            return event_loop.run(function(), self._exchange)

        self._function = to_the_end if inspect.iscoroutinefunction(function) else function
        self.app.view_functions["function"] = lambda **_: self._function()
        self._has_static_files = os.path.isdir(self.app.static_folder or "")
        if not self._has_static_files:
            self.app.view_functions["static"] = self.app.view_functions["function"]
        # Flask calls a handler for 500 only if it does not pass the exception on.
        if self.app.error_handler_spec.get(None, {}).get(500):
            self.app.config["PROPAGATE_EXCEPTIONS"] = False

    def is_customised(self) -> bool:
        """Whether the function has given the application routes, middleware or hooks that `serve` would skip."""
        app = self.app
        return bool(
            app.view_functions.keys() != {"function", "static"}
            or vars(app).keys() & _METHODS
            or any(app.url_value_preprocessors.values())
            or not app.config["PROPAGATE_EXCEPTIONS"]
            or app.config["TRUSTED_HOSTS"]
            or any(getattr(flask, name).receivers for name in _SIGNALS)
        )

    def serve_in_full(self, exchange: Exchange) -> None:
        self._exchange = exchange
        wsgi.serve(self.app, exchange)

    def serve(self, exchange: Exchange) -> None:
        """Does what `app.wsgi_app` does, but skips the steps that this request does not need."""
        self._exchange = exchange
        if self._has_static_files and exchange.target()[0].startswith("/static/"):
            wsgi.serve(self.app, exchange)
        else:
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
    if not os.path.isdir(f"{directory}/static"):
        _host.app.static_folder = f"{PACKAGE}/static"
    places = [f"{directory}/templates", directory, f"{PACKAGE}/templates", PACKAGE]
    _host.app.jinja_loader = jinja2.FileSystemLoader(places)
    return _host


def warm_up() -> None:
    """Makes Flask do the importing and compiling that it would otherwise do on the first request."""
    host = Host()
    host.adopt(lambda: flask.jsonify(flask.request.form, flask.render_template_string("{{ 1 }}")))
    host.app.test_client().post("/a?b=c", data={"d": "e"})
    _host.app.url_map.update()
