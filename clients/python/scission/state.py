"""The function's keyspace, which `--state` gives it. Lengths of time are seconds, or a `timedelta`."""

import json
import os
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from scission import _http
from scission._errors import Error, InvalidError, NoKeyspaceError, NotANumberError, VersionConflictError

__all__ = ["Entry", "delete", "get", "increment", "keys", "put", "update"]

_VERSION, _METADATA = "X-Fission-State-Version", "X-Fission-State-Metadata"
_ERRORS: dict[int, type[Error]] = {
    400: InvalidError,
    403: NoKeyspaceError,
    409: NotANumberError,
    412: VersionConflictError,
}
#: The most that the API allows.
_PAGE_KEYS = 1000
#: `update` waits about 6 s in all before it gives up, which lets hundreds of writers of one key take turns.
_ATTEMPTS, _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 32, 0.004, 0.5


@dataclass(frozen=True, slots=True)
class Entry:
    """A key's value, and what is stored with it."""

    value: bytes
    #: Pass this as `if_version` to write only if nobody else has since.
    version: int
    expires: datetime | None = None
    metadata: str | None = None

    @property
    def text(self) -> str:
        """The value, decoded as UTF-8."""
        return self.value.decode()

    def json(self) -> Any:
        """Parses the value as JSON."""
        return json.loads(self.value)


def get(key: str) -> Entry | None:
    """Returns the key's entry, or None if it is missing or has expired."""
    answer = _send("read a key", "GET", _path_of(key), {}, may_be_missing=True)
    if answer.status == 404:
        return None
    expires, metadata = answer.headers["X-Fission-State-Expires"], answer.headers[_METADATA]
    return Entry(
        answer.body,
        int(answer.headers[_VERSION]),
        None if expires is None else datetime.fromtimestamp(int(expires) / 1000, UTC),
        None if metadata is None else unquote(metadata),
    )


def put(
    key: str,
    value: bytes | str,
    *,
    ttl: float | timedelta | None = None,
    if_version: int | None = None,
    metadata: str | None = None,
) -> int:
    """Stores a value, and returns its version.

    The key expires after `ttl`, or never if that is 0. The default is the function's `--state-ttl`. With `if_version`,
    this raises `VersionConflictError` unless the key has that version; a missing key has version 0.
    """
    headers = _headers(ttl, if_version)
    if metadata is not None:
        headers[_METADATA] = quote(metadata, safe="")
    return int(_send("write a key", "PUT", _path_of(key), headers, _http.to_bytes(value)).headers[_VERSION])


def delete(key: str, *, if_version: int | None = None) -> None:
    """Removes the key if it exists. `if_version` is as for `put`."""
    _send("delete a key", "DELETE", _path_of(key), _headers(None, if_version))


def keys(prefix: str = "") -> Iterator[str]:
    """Yields the keys that start with `prefix`, in the order of their bytes. It fetches them a page at a time."""
    cursor = ""
    while True:
        page, cursor = _page(prefix, cursor)
        yield from page
        if not cursor:
            return


def increment(key: str, by: int = 1, *, ttl: float | timedelta | None = None) -> int:
    """Atomically adds to a number that is stored as decimal text, and returns the sum.

    A missing key counts as 0, and `ttl` applies only to such a key.
    """
    path, body = f"{_path_of(key)}/increment", json.dumps({"by": by}).encode()
    return int(_send("increment a key", "POST", path, _headers(ttl, None), body).fields()["value"])


def update(key: str, change: Callable[[bytes | None], bytes | str], *, ttl: float | timedelta | None = None) -> bytes:
    """Stores and returns what `change` makes of the key's value, which is None if the key is missing.

    If another writer comes between, `change` is called again, so it should have no other effect. After many such
    conflicts, this raises `VersionConflictError`. The expiry is set as by `put`, and the metadata is kept.
    """
    for attempt in range(_ATTEMPTS):
        if attempt:
            time.sleep(_pause(attempt))
        old = get(key)
        value = _http.to_bytes(change(old.value if old else None))
        if _replace(key, old, value, ttl):
            return value
    raise _contended()


def _replace(key: str, old: Entry | None, value: bytes, ttl: float | timedelta | None) -> bool:
    """Returns false if the key has changed since `old` was read."""
    try:
        put(key, value, ttl=ttl, if_version=old.version if old else 0, metadata=old.metadata if old else None)
    except VersionConflictError:
        return False
    return True


def _pause(attempt: int) -> float:
    return random.uniform(0, min(_FIRST_PAUSE_SECONDS * 2**attempt, _LONGEST_PAUSE_SECONDS))


def _contended() -> VersionConflictError:
    message = f"cannot update a key: other writers changed it {_ATTEMPTS} times; spread the writes over more keys"
    return VersionConflictError(message, 412, "version_conflict")


def _page(prefix: str, cursor: str) -> tuple[list[str], str]:
    """Returns some keys, and the next page's cursor, which is empty after the last page."""
    query = f"?prefix={quote(prefix, safe='')}&cursor={quote(cursor, safe='')}&limit={_PAGE_KEYS}"
    fields = _send("list keys", "GET", query, {}).fields()
    return fields["keys"], fields["cursor"]


def _path_of(key: str) -> str:
    # In a URL, these would name something other than a key.
    if key in ("", ".", ".."):
        raise InvalidError(f'{key!r} is not a key; a key has 1 to 1024 bytes, and is not "." or ".."')
    return "/" + quote(key, safe="")


def _headers(ttl: float | timedelta | None, if_version: int | None) -> dict[str, str]:
    headers = {} if ttl is None else {"X-Fission-State-TTL": _http.duration("ttl", ttl)}
    return headers if if_version is None else headers | {"If-Match": str(if_version)}


def _send(
    action: str,
    method: str,
    path: str,
    headers: dict[str, str],
    body: bytes | None = None,
    *,
    may_be_missing: bool = False,
) -> _http.Answer:
    url = urlsplit(os.environ.get("FISSION_STATE_URL", ""))
    if not url.netloc:
        fix = "give it one with `scission function update --state`"
        raise NoKeyspaceError(f"the function has no keyspace, as FISSION_STATE_URL is not set; {fix}")
    answer = _http.send(action, url.netloc, method, f"/v1/state{path}", headers, body)
    if answer.status in (200, 204) or (may_be_missing and answer.fields().get("code") == "not_found"):
        return answer
    raise answer.error(action, _ERRORS.get(answer.status, Error))
