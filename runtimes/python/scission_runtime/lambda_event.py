"""A request as the event that Amazon API Gateway gives a Lambda function, in payload format 2.0 or 1.0."""

import base64
import contextlib
import re
import time
from collections.abc import Callable, Iterable
from email.utils import formatdate
from operator import itemgetter
from typing import Any
from urllib.parse import parse_qsl, unquote

from scission_runtime.exchange import Exchange

type Event = dict[str, Any]
type _Groups = dict[str, list[str]]

_PARAMETER_PREFIX = "x-fission-params-"
#: A body of any other type is given in Base64.
_TEXT_TYPE = r"(?i)text/|application/([\w.-]+\+)?(json|xml|javascript|yaml)\b"
#: The REST APIs that most 1.0 handlers were written for pass everything but these as text.
_BINARY_TYPE = r"(?i)^(multipart|image|audio|video)/|octet-stream"
_joined, _last = ",".join, itemgetter(-1)


class _AnyCase(dict[str, Any]):
    """Headers have lost their case by now, while a handler asks for `Content-Type` or `userId`."""

    def _key(self, key: Any) -> Any:
        return key.lower() if isinstance(key, str) and not super().__contains__(key) else key

    def __getitem__(self, key: str) -> Any:
        return super().__getitem__(self._key(key))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._key(key))

    def get(self, key: str, default: Any = None, /) -> Any:
        return super().get(self._key(key), default)


def _grouped(pairs: Iterable[tuple[str, str]]) -> _Groups:
    groups: _Groups = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return groups


def _combined(groups: _Groups, combine: Callable[[list[str]], object]) -> dict[str, Any]:
    return {name: combine(values) for name, values in groups.items()}


def _body(content: bytes, headers: dict[str, str], is_first_version: bool) -> Event:
    media_type = headers.get("content-type", "")
    may_be_text = re.match(_TEXT_TYPE, media_type) or (is_first_version and not re.search(_BINARY_TYPE, media_type))
    if not content or (may_be_text and not headers.get("content-encoding")):
        with contextlib.suppress(UnicodeDecodeError):
            return {"body": content.decode() or None, "isBase64Encoded": False}
    return {"body": base64.b64encode(content).decode(), "isBase64Encoded": True}


def of(exchange: Exchange, is_first_version: bool) -> Event:
    method, (path, raw_query), host = exchange.method(), exchange.target(), exchange.host()
    query = _grouped(parse_qsl(raw_query, keep_blank_values=True))
    fields = _grouped([("host", host), *((name, value.decode("latin-1")) for name, value in exchange.headers())])
    headers = _combined(fields, _last if is_first_version else _joined)
    variables = [name for name in fields if name.startswith(_PARAMETER_PREFIX)]
    parameters = _AnyCase({name.removeprefix(_PARAMETER_PREFIX): fields[name][-1] for name in variables}) or None
    body = _body(exchange.body().readall(), headers, is_first_version)

    now = time.time()
    _, day, month, year, clock, _ = formatdate(now).split()
    log_time, milliseconds = f"{day}/{month}/{year}:{clock} +0000", int(now * 1000)
    caller = {
        "sourceIp": headers.get("x-forwarded-for", "").rpartition(", ")[2],
        "userAgent": headers.get("user-agent", ""),
    }
    domain = re.sub(r":\d+$", "", host)
    common = {
        "accountId": "anonymous",
        "apiId": headers.get("x-fission-function-name"),
        "domainName": domain,
        "domainPrefix": domain.partition(".")[0],
        "requestId": headers.get("x-fission-request-id"),
        "stage": "$default",
    }
    if is_first_version:
        return {
            "version": "1.0",
            "resource": path,
            "path": path,
            "httpMethod": method,
            "headers": _AnyCase(headers),
            "multiValueHeaders": _AnyCase(fields),
            "queryStringParameters": _combined(query, _last) or None,
            "multiValueQueryStringParameters": query or None,
            "requestContext": {
                **common,
                "httpMethod": method,
                "identity": caller,
                "path": path,
                "protocol": "HTTP/1.1",
                "requestTime": log_time,
                "requestTimeEpoch": milliseconds,
                "resourcePath": path,
            },
            "pathParameters": parameters,
            "stageVariables": None,
            **body,
        }
    headers.pop("cookie", None)
    event = {
        "version": "2.0",
        "routeKey": "$default",
        "rawPath": path,
        "rawQueryString": raw_query,
        "cookies": [one for line in fields.get("cookie", []) for one in re.split(r";\s*", line) if one] or None,
        "headers": headers,
        "queryStringParameters": _combined(query, _joined) or None,
        "requestContext": {
            **common,
            "http": {"method": method, "path": unquote(path), "protocol": "HTTP/1.1", **caller},
            "routeKey": "$default",
            "time": log_time,
            "timeEpoch": milliseconds,
        },
        "pathParameters": parameters,
        **body,
    }
    # This format leaves out what the request lacks.
    return {name: value for name, value in event.items() if value is not None}
