"""Sends requests to the platform. It uses `http.client`, which ignores proxy variables and follows no redirect."""

import contextlib
import http.client
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from scission._errors import Error, InvalidError, QuotaError, UnavailableError

_ERRORS: dict[int, type[Error]] = {413: QuotaError, 429: QuotaError, 503: UnavailableError}
#: An answer that is not one of the platform's errors is quoted up to this length.
_MOST_QUOTED_BYTES = 200


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def fields(self) -> dict[str, Any]:
        """Returns the body's JSON object, or an empty one if the body is something else."""
        try:
            fields = json.loads(self.body)
        except ValueError:
            return {}
        return fields if isinstance(fields, dict) else {}

    def error(self, action: str, otherwise: type[Error] = Error) -> Error:
        """Describes an answer that the caller did not expect. The state API and the router name fields differently."""
        fields = self.fields()
        quoted = self.body[:_MOST_QUOTED_BYTES].decode(errors="replace")
        cause = fields.get("error") or fields.get("message") or f"the answer was {self.status} {quoted!r}"
        kind = _ERRORS.get(self.status, otherwise)
        return kind(f"cannot {action}: {cause}", self.status, fields.get("code") or fields.get("reason"))


def send(action: str, address: str, method: str, target: str, headers: Mapping[str, str], body: bytes | None) -> Answer:
    encoded = {name: value.encode() for name, value in headers.items()}
    try:
        with contextlib.closing(http.client.HTTPConnection(address)) as connection:
            # A body that is too large is refused before all of it has been sent, and the answer says why.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, target, body, encoded)
            with connection.getresponse() as response:
                return Answer(response.status, response.headers, response.read())
    except ValueError as error:
        raise InvalidError(f"cannot {action}: {error}") from None
    except (OSError, http.client.HTTPException) as error:
        raise UnavailableError(f"cannot {action}: {address} did not answer: {error}") from error


def to_bytes(value: bytes | str) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    raise TypeError(f"expected bytes or str, not {type(value).__name__}; encode it first, as with json.dumps")


def duration(name: str, length: float | timedelta) -> str:
    """Rounds up, because a TTL that was rounded to zero would never expire."""
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    if not 0 <= seconds < math.inf:
        raise InvalidError(f"{name} must be zero or more seconds, not {seconds}")
    return f"{math.ceil(seconds * 1000)}ms"
