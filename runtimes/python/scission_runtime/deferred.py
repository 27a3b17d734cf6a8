"""Flask's contexts, made only as far as the function looks at them: they cost more than the rest of a request.

This stands on the internals of the bundled Flask. A function that brings its own does not use it.
"""

from functools import cached_property
from typing import Any

import flask
from flask import globals as flask_globals

from scission_runtime import wsgi
from scission_runtime.exchange import Exchange


class _Deferred:
    """Stands where Flask keeps a context, and makes the real one when anything is asked of it."""

    real: Any = None

    def __init__(self, app: flask.Flask) -> None:
        self.app = app

    def _make(self) -> Any:
        return self.app.app_context()

    def __getattr__(self, name: str) -> Any:
        if self.real is None:
            self.real = self._make()
            # It is never popped: the request's own copy of the context variables is dropped instead.
            self.real.push()
        return getattr(self.real, name)

    def __enter__(self) -> Any:
        return self.__getattr__("__enter__")()

    def __exit__(self, *details: object) -> Any:
        return self.real.__exit__(*details)


class Contexts(_Deferred):
    """The request's context. Its `request` comes without the rest, which is routing and the session."""

    def __init__(self, app: flask.Flask, exchange: Exchange) -> None:
        self.app = app
        self._exchange = exchange
        flask_globals._cv_app.set(_Deferred(app))  # type: ignore[arg-type]
        flask_globals._cv_request.set(self)  # type: ignore[arg-type]

    @cached_property
    def request(self) -> flask.Request:
        request = self.app.request_class(wsgi.environ_of(self._exchange))
        request.json_module = self.app.json
        request.url_rule, request.view_args = self.app.url_map._rules_by_endpoint["function"][0], {}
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
            # It refers to its environ, which refers back; this saves the collector the work.
            self.request.environ["werkzeug.request"] = None
        if self.app.teardown_appcontext_funcs:
            self.app.do_teardown_appcontext()
