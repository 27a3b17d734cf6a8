"""The two things that an instance does: load its function, and serve it."""

import importlib
import inspect
import os
from collections.abc import Callable
from functools import partial

from wit_world.exports.loader import Diagnostic
from wit_world.exports.server import Abilities
from wit_world.imports.types import IncomingRequest, ResponseOutparam

from scission_runtime import asgi, entry, failures, interface, package, system, wsgi
from scission_runtime.exchange import CallerGoneError, Exchange
from scission_runtime.interface import Interface
from scission_runtime.threads import scheduler, telemetry
from scission_runtime.wasi import tracing

#: Threads give up this long before the host would stop the instance, so that they can say so.
_MARGIN_SECONDS = 0.5
_SERIAL_FORMS = {Interface.VIEW: "a Flask view", Interface.WSGI: "a WSGI application"}

_kind: Interface
_handler: Callable[[Exchange], None]
_application: asgi.Application
_timeout_seconds = 60


def load(entry_point: str) -> Diagnostic | None:
    global _handler, _timeout_seconds
    _timeout_seconds = int(os.environ.pop("SCISSION_TIMEOUT_SECONDS", _timeout_seconds))
    signature = os.environ.pop("SCISSION_SIGNATURE", None)
    replaced = package.replaced_versions()
    try:
        package.add_to_path(replaced)
        _handler = _handler_of(entry.choose(entry_point), signature, has_own_flask="flask" in replaced)
    except BaseException as error:
        return failures.diagnostic(error, replaced)
    finally:
        system.flush_output()
    return None


def _handler_of(chosen: entry.Entry, signature: str | None, has_own_flask: bool) -> Callable[[Exchange], None]:
    global _kind, _application
    # Looked up now, since the function may have brought its own Flask.
    host = importlib.import_module("scission_runtime.fission").host_in(chosen.directory)
    with host.app.app_context():
        function = chosen.load()
    _kind = kind = Interface(signature) if signature else interface.of(function, chosen.file)
    # An object named `app` or `main` is often only what a handler wraps, as with Powertools' resolver.
    is_lambda = kind in (Interface.LAMBDA, Interface.LAMBDA_V1)
    if is_lambda and not (inspect.isfunction(function) and interface.accepts(function, kind)):
        function = chosen.handler or function
    if signature:
        interface.check(function, kind, chosen.file)
    match kind:
        case Interface.ASGI:
            _application = asgi.Application(function)
            return _application.serve
        case Interface.WSGI:
            return partial(wsgi.serve, function)
        case Interface.LAMBDA | Interface.LAMBDA_V1:
            # Few functions need this, so it is kept out of the image.
            from scission_runtime import lambda_handler

            return lambda_handler.Handler(function, kind is Interface.LAMBDA_V1, _timeout_seconds).serve
        case Interface.VIEW:
            host.adopt(function)
            return host.serve_in_full if has_own_flask or host.is_customised() else host.serve  # type: ignore[no-any-return]


def describe() -> Abilities:
    if _kind is Interface.ASGI:
        return Abilities(default_requests=1, serial_reason=None, websockets=True)
    form = _SERIAL_FORMS.get(_kind, "a Lambda handler")
    reason = f"it is {form}, and only an ASGI application, such as FastAPI or Django's asgi.py, takes more"
    return Abilities(default_requests=1, serial_reason=reason, websockets=False)


def prepare_snapshot() -> None:
    """Imports what `serve_many` needs, which would otherwise delay the first requests of each instance."""
    if _kind is Interface.ASGI:
        importlib.import_module("scission_runtime.concurrent.server")


def serve_many() -> None:
    # Few functions need this, so it is kept out of the image.
    from scission_runtime.concurrent import server

    server.run(_application)


def serve(request: IncomingRequest, response: ResponseOutparam) -> None:
    exchange = Exchange(request, response)
    scheduler.run(lambda: _answer(exchange), _timeout_seconds - _MARGIN_SECONDS, is_request=True)
    tracing.incoming = list
    exchange.release()
    system.flush_output()


def _answer(exchange: Exchange) -> None:
    tracing.incoming = exchange.headers
    cause = failures.UNFINISHED
    try:
        _handler(exchange)
    except CallerGoneError:
        pass
    except BaseException as error:
        cause = failures.report(error)
    system.flush_output()
    exchange.close(cause)
    telemetry.flush()
