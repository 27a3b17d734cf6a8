"""Fits ASGI frameworks to a route's prefix: their links have it, and the path that the function sees does not.

Frameworks disagree on whether a scope's `path` begins with its `root_path`.
"""

import sys
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from scission_runtime.wasi.imports import after_import

Scope = dict[str, Any]
Headers = Iterable[tuple[str, bytes]]

#: These remove `root_path` from the path themselves.
_STRIPPING_MODULES = ("django.core.handlers.asgi", "litestar")
#: The scope's key for the prefix, if its path lacks it.
_KEY = "scission.prefix"


def add_to(scope: Scope, prefix: bytes) -> None:
    scope["root_path"] = root = unquote(prefix)
    if any(name in sys.modules for name in _STRIPPING_MODULES):
        scope.update(path=root + scope["path"], raw_path=prefix + scope["raw_path"])
    else:
        scope[_KEY] = prefix


def add_to_redirect(scope: Scope, headers: Headers) -> Headers:
    """A router that redirects to add or remove a final slash makes the URL from the path alone."""
    prefix, path = scope.get(_KEY), scope["path"]
    for name, value in headers:
        if prefix and name.lower() == "location":
            url = urlsplit(value.decode("latin-1"))
            target, is_here = unquote(url.path), (b"host", url.netloc.encode()) in scope["headers"]
            if is_here and target != path and target.rstrip("/") == path.rstrip("/"):
                value = url._replace(path=prefix.decode("latin-1") + url.path).geturl().encode("latin-1")
        yield name, value


def _adapt_starlette(module: Any) -> None:
    """Since 0.33, Starlette finds the path within a mount by removing `root_path`, which has the prefix too."""
    if route_path := getattr(module, "get_route_path", None):
        module.get_route_path = lambda scope: route_path(
            {**scope, "path": unquote(scope[_KEY]) + scope["path"]} if _KEY in scope else scope
        )


after_import("starlette._utils", _adapt_starlette)
