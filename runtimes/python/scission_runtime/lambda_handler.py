"""Calls an AWS Lambda handler, and sends its result as Amazon API Gateway would."""

import base64
import inspect
import json
import sys
import time
from collections.abc import Callable, Mapping
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

from scission_runtime import event_loop, lambda_event
from scission_runtime.exchange import Exchange

_JSON = b"application/json"


class LambdaContext:
    function_version = "$LATEST"
    #: A placeholder, as the account is. This is the least that Lambda gives.
    memory_limit_in_mb = "128"
    client_context = tenant_id = None

    def __init__(self, event: lambda_event.Event, deadline: float) -> None:
        self.function_name = event["requestContext"]["apiId"]
        self.invoked_function_arn = f"arn:aws:lambda:local:000000000000:function:{self.function_name}"
        self.aws_request_id = self.log_stream_name = event["requestContext"]["requestId"]
        self.log_group_name = f"/aws/lambda/{self.function_name}"
        self.identity = SimpleNamespace(cognito_identity_id=None, cognito_identity_pool_id=None)
        self._deadline = deadline

    def get_remaining_time_in_millis(self) -> int:
        return max(int((self._deadline - time.monotonic()) * 1000), 0)

    def log(self, message: object) -> None:
        sys.stdout.write(str(message))


class Handler:
    def __init__(self, function: Callable[..., Any], is_first_version: bool, timeout_seconds: float) -> None:
        self._function = function
        self._is_first_version = is_first_version
        self._timeout_seconds = timeout_seconds
        self._is_checked = is_first_version

    def serve(self, exchange: Exchange) -> None:
        deadline = time.monotonic() + self._timeout_seconds
        if not self._is_checked:
            self._is_checked = True
            _warn_of_first_version(self._function)
        event = lambda_event.of(exchange, self._is_first_version)
        try:
            result = self._function(event, LambdaContext(event, deadline))
            if inspect.iscoroutine(result):
                result = event_loop.run(result, exchange)
        except KeyError as error:
            if not self._is_first_version and error.args in (("httpMethod",), ("path",), ("resource",)):
                error.add_note("The event is in payload format 2.0; for format 1.0, set --signature lambda-v1.")
            raise
        if isinstance(result, dict) and "statusCode" in result:
            _send(exchange, result, self._is_first_version)
        elif self._is_first_version:
            raise TypeError("the Lambda handler's result has no statusCode, which payload format 1.0 requires")
        else:
            text = result if isinstance(result, str) else json.dumps(result, default=_plain, separators=(",", ":"))
            exchange.send(200, _JSON, text.encode())


def _warn_of_first_version(function: Callable[..., Any]) -> None:
    constants = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_consts", ())
    texts = {one for one in constants if isinstance(one, str)}
    if "httpMethod" in texts and not texts & {"http", "rawPath", "routeKey"}:
        fix = "for format 1.0, set --signature lambda-v1"
        print(f"the Lambda handler reads httpMethod, which payload format 2.0 lacks; {fix}", file=sys.stderr)


def _plain(value: object) -> object:
    """Lambda's own runtime accepts these, and DynamoDB's numbers are decimals."""
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, bytes):
        return value.decode()
    raise TypeError(f"the Lambda handler's result cannot be sent as JSON, because it has a {type(value).__name__}")


def _pairs(fields: Any) -> list[tuple[str, bytes]]:
    if fields and not isinstance(fields, Mapping):
        raise TypeError(f"the headers in the Lambda handler's result are a {type(fields).__name__}; use a dict")
    return [
        (name.lower(), (json.dumps(value) if isinstance(value, bool) else str(value)).encode())
        for name, values in (fields or {}).items()
        for value in (values if isinstance(values, list | tuple) else [values])
        if value is not None
    ]


def _send(exchange: Exchange, result: dict[str, Any], is_first_version: bool) -> None:
    body = "" if result.get("body") is None else result["body"]
    if not isinstance(body, str | bytes):
        fix = "use json.dumps, or Base64 with isBase64Encoded"
        raise TypeError(f"the body in the Lambda handler's result is not a string; {fix}")
    content = body.encode() if isinstance(body, str) else body
    if result.get("isBase64Encoded"):
        content = base64.b64decode(content + b"==")
    lists = _pairs(result.get("multiValueHeaders") if is_first_version else {"set-cookie": result.get("cookies")})
    # A value that both of 1.0's fields have is sent once.
    headers = [pair for pair in _pairs(result.get("headers")) if pair not in lists] + lists
    if content and "content-type" not in dict(headers):
        headers.append(("content-type", _JSON if is_first_version else b"text/plain; charset=utf-8"))
    try:
        status = int(result["statusCode"])
    except TypeError, ValueError:
        raise TypeError(f"the Lambda handler's statusCode, {result['statusCode']!r}, is not a number") from None
    if status not in (204, 304) and (content or exchange.method() != "HEAD"):
        headers = [pair for pair in headers if pair[0] != "content-length"]
        headers.append(("content-length", b"%d" % len(content)))
    exchange.start(status, headers)
    exchange.finish(content)
