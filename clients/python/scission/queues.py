"""Asynchronous calls and built-in topics, in the function's own namespace."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from json import dumps
from typing import Literal
from urllib.parse import quote

from scission import _http
from scission._errors import Error, InvalidError, NotAcceptedError

__all__ = ["Status", "call", "publish", "status"]

_ROUTER = "router.fission"
#: A container reaches every internal name through its sidecar. The sandbox knows those names itself.
_SIDECAR = None if sys.platform == "wasi" else "127.0.0.1:8879"
_NO_JSON = object()
_FUNCTION_NAME = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
_TOPIC_NAME = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")
_INVOCATION_ID = re.compile(r"[0-9a-fA-F]{32}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_MESSAGE_HEADER = re.compile(r"content-type|x-(?!fission-|forwarded-).*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Status:
    """What has become of a call, or of one trigger's copy of a message."""

    id: str
    #: A message that went to its trigger's error topic is "failed". A dead letter is "dead".
    state: Literal["queued", "running", "succeeded", "failed", "dead"]
    #: How many attempts have begun.
    attempts: int
    #: How many attempts the function has failed, since it was accepted or redriven.
    failures: int
    #: Why it was given up.
    reason: str | None
    #: The HTTP status of the last attempt, if that had a whole response.
    last_status: int | None
    #: The start of the last attempt's response, if that failed.
    last_detail: str


def call(
    function: str,
    body: bytes | str = b"",
    *,
    json: object = _NO_JSON,
    path: str = "/",
    method: str = "POST",
    headers: Mapping[str, str] | None = None,
    delay: float | timedelta | None = None,
    dedup_key: str | None = None,
) -> str:
    """Queues a request to a function that has `--async`, and returns the invocation's id once it is stored.

    `json` is a value to send in place of `body`. `path` may have a query. The first attempt begins after `delay`, in
    seconds. While a call with the same `dedup_key` is queued or running, this returns its id and queues nothing.
    """
    if not _FUNCTION_NAME.fullmatch(function):
        raise InvalidError(f"{function!r} is not a function's name, which has lower-case letters, digits and hyphens")
    if not path.startswith("/"):
        raise InvalidError(f"the path {path!r} must start with a slash")
    content, sent = _message(body, json, headers)
    sent["x-fission-invoke-mode"] = "async"
    # With a delay, even of zero, a function that lacks --async is refused. With none, it would run at once.
    sent["x-fission-invoke-delay"] = _http.duration("delay", 0 if delay is None else delay)
    if dedup_key is not None:
        sent["x-fission-dedup-key"] = dedup_key
    action, target = f"queue a call to {function}", quote(path, safe="!$%&'()*+,/:;=?@")
    answer = _send(action, f"{function}.function.internal", method.upper(), target, sent, content)
    if answer.status == 202 and (invocation_id := answer.headers["X-Fission-Invocation-Id"]):
        return invocation_id
    if answer.status < 400:
        cause = f"it ran at once and answered {answer.status}, with no invocation id; give it --async"
        raise NotAcceptedError(f"cannot {action}: {cause}", answer.status)
    raise answer.error(action, NotAcceptedError)


def publish(
    topic: str, body: bytes | str = b"", *, json: object = _NO_JSON, headers: Mapping[str, str] | None = None
) -> list[str]:
    """Stores a message for each of a built-in topic's triggers, and returns their invocations' ids.

    `json` is a value to send in place of `body`. A message can have `Content-Type`, and headers that start with `X-`.
    """
    if not _TOPIC_NAME.fullmatch(topic):
        raise InvalidError(f"{topic!r} is not a topic's name, which has letters, digits, dots, hyphens and underscores")
    for name in headers or ():
        if not _MESSAGE_HEADER.fullmatch(name):
            allowed = "Content-Type, or a name that starts with X- but not X-Fission- or X-Forwarded-"
            raise InvalidError(f"a message cannot have the header {name!r}; use {allowed}")
    action, (content, sent) = f"publish to {topic}", _message(body, json, headers)
    answer = _send(action, _ROUTER, "POST", f"/fission-topic/{topic}", sent, content)
    if answer.status == 202 and isinstance(ids := answer.fields().get("invocations"), list):
        return ids
    raise answer.error(action, NotAcceptedError)


def status(invocation_id: str) -> Status | None:
    """Returns an invocation's status, or None if the namespace has no record of it."""
    if not _INVOCATION_ID.fullmatch(invocation_id):
        raise InvalidError(f"{invocation_id!r} is not an invocation's id, which has 32 hexadecimal digits")
    action = "read an invocation's status"
    answer = _send(action, _ROUTER, "GET", f"/fission-invocation/{invocation_id}", {}, None)
    if answer.status == 404:
        return None
    if answer.status != 200 or "state" not in (fields := answer.fields()):
        raise answer.error(action, Error)
    last = fields.get("lastAttempt", {})
    return Status(
        id=fields["id"],
        state=fields["state"],
        attempts=fields["attempts"],
        failures=fields["failures"],
        reason=fields.get("reason"),
        last_status=last.get("status"),
        last_detail=last.get("detail", ""),
    )


def _message(body: bytes | str, json: object, headers: Mapping[str, str] | None) -> tuple[bytes, dict[str, str]]:
    """Returns a request's body, and its headers with their names in lower case."""
    sent = {name.lower(): value for name, value in (headers or {}).items()}
    for name in sent:
        if not _HEADER_NAME.fullmatch(name):
            raise InvalidError(f"{name!r} is not a header's name")
    # Headers that were copied from another request describe that request's body.
    for name in ("content-length", "transfer-encoding"):
        sent.pop(name, None)
    if json is _NO_JSON:
        return _http.to_bytes(body), sent
    if body:
        raise InvalidError("give either body or json, not both")
    return dumps(json, allow_nan=False).encode(), {"content-type": "application/json"} | sent


def _send(
    action: str, host: str, method: str, target: str, headers: dict[str, str], body: bytes | None
) -> _http.Answer:
    return _http.send(action, _SIDECAR or host, method, target, headers | {"host": host}, body)
