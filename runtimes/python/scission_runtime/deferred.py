"""Creates Flask's contexts lazily, because they cost more than the rest of a request.

This relies on the internals of the bundled Flask. It is not used for a function that brings its own Flask.
"""

from functools import cached_property
from typing import Any

import flask
from flask import globals as flask_globals

from scission_runtime import wsgi
from scission_runtime.exchange import Exchange


class _Deferred:
    """A placeholder for a Flask context, which creates the real one on first use."""

    real: Any = None

    def __init__(self, app: flask.Flask) -> None:
        self.app = app

    def _make(self) -> Any:
        return self.app.app_context()

    def __getattr__(self, name: str) -> Any:
        if self.real is None:
            self.real = self._make()
            # The context is never popped: the request's own copy of the context variables is dropped instead.
            self.real.push()
        return getattr(self.real, name)

    def __enter__(self) -> Any:
        return self.__getattr__("__enter__")()

    def __exit__(self, *details: object) -> Any:
        return self.real.__exit__(*details)


class Contexts(_Deferred):
    """The request context. Reading `request` does not trigger routing or open the session."""

    def __init__(self, app: flask.Flask, exchange: Exchange) -> None:
        self.app = app
        self._exchange = exchange
        flask_globals._cv_app.set(_Deferred(app))  # type: ignore[arg-type]
        flask_globals._cv_request.set(self)  # type: ignore[arg-type]

    @cached_property
    def request(self) -> flask.Request:
        request = self.app.request_class(wsgi.environ_of(self._exchange))
        request.json_module = self.app.json
        rules, path = self.app.url_map._rules_by_endpoint["function"], request.path[1:]
        # Flask puts the rule with an argument first.
        request.url_rule, request.view_args = (rules[0], {"path": path}) if path else (rules[1], {})
        return request

    def _make(self) -> Any:
        return flask.ctx.RequestContext(self.app, self.request.environ, self.request)

    def may_alter_response(self) -> bool:
        app, real = self.app, self.real
        return bool(app.after_request_funcs or (real and (real._after_request_functions or app.secret_key)))

    def tear_down(self) -> None:
        if self.app.teardown_request_funcs:
            self.app.do_teardown_request()
        if "request" in self.__dict__:
            self.request.close()
            # The request and its environ refer to each other. Breaking the cycle saves the garbage collector work.
            self.request.environ["werkzeug.request"] = None
        if self.app.teardown_appcontext_funcs:
            self.app.do_teardown_appcontext()
