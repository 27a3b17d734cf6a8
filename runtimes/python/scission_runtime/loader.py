"""The two things that an instance does: load its function, and serve it."""

import importlib
import sys
from collections.abc import Callable
from functools import partial

from wit_world.exports.loader import Diagnostic
from wit_world.imports.types import IncomingRequest, ResponseOutparam

from scission_runtime import asgi, entry, failures, interface, package, system, wsgi
from scission_runtime.exchange import CallerGoneError, Exchange
from scission_runtime.interface import Interface
from scission_runtime.wasi import tracing

_handler: Callable[[Exchange], None]


def load(entry_point: str) -> Diagnostic | None:
    global _handler
    replaced = package.replaced_versions()
    try:
        package.add_to_path(replaced)
        _handler = _handler_of(entry.choose(entry_point), has_own_flask="flask" in replaced)
    except BaseException as error:
        return failures.diagnostic(error, replaced)
    finally:
        system.flush_output()
    return None


def _handler_of(chosen: entry.Entry, has_own_flask: bool) -> Callable[[Exchange], None]:
    # Looked up now, since the function may have brought its own Flask.
    host = importlib.import_module("scission_runtime.fission").host_in(chosen.directory)
    with host.app.app_context():
        function = chosen.load()
    match interface.of(function, chosen.file):
        case Interface.ASGI:
            return asgi.Application(function).serve
        case Interface.WSGI:
            return partial(wsgi.serve, function)
        case Interface.VIEW:
            host.adopt(function)
            return host.serve_in_full if has_own_flask or host.is_customised() else host.serve  # type: ignore[no-any-return]


def serve(request: IncomingRequest, response: ResponseOutparam) -> None:
    exchange = Exchange(request, response)
    tracing.incoming = exchange.headers
    cause = "the function ended without finishing its response"
    try:
        _handler(exchange)
    except CallerGoneError:
        pass
    except BaseException as error:
        print(failures.trace(error), end="", file=sys.stderr)
        cause = f"the function raised {failures.headline(error)}"
    system.flush_output()
    tracing.incoming = list
    exchange.close(cause)
