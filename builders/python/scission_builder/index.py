"""The operator's package index, in the simple API's JSON (PEP 691) or HTML (PEP 503)."""

import gzip
import html.parser
import http.client
import json
import os
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from packaging.utils import canonicalize_name

from scission_builder import hashes
from scission_builder.problem import BuildError

_ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
_RETRY_PAUSES = (0.2, 1.0, 3.0)
#: The most of a `Retry-After` that is obeyed.
_LONGEST_PAUSE = 30


class NotThereError(BuildError):
    pass


@dataclass(frozen=True)
class File:
    name: str
    #: Or the path of a wheel in the package.
    url: str
    #: The index's hashes, separated by spaces. The file must match them all.
    hash: str = ""
    requires_python: str = ""
    is_yanked: bool = False
    #: The hashes of the metadata, or `None` if that cannot be downloaded by itself.
    metadata_hash: str | None = None
    #: The URL of the listing that links to the file.
    listing: str = ""


def indexes() -> list[tuple[str, str]]:
    """Returns each index with its scope: a package name, a prefix of one, or empty for the general index."""
    lines = (f"{line} ".split(" ") for line in os.environ.get("SCISSION_REGISTRIES", "").splitlines())
    return [(url, canonicalize_name(scope)) for kind, url, scope, *_ in lines if kind == "pypi"]


def url_for(name: str) -> str:
    """Returns the index for a package. A scope with its own index never falls back to the general one."""
    fitting = [(len(scope), url) for url, scope in indexes() if not scope or f"{name}-".startswith(f"{scope}-")]
    if not fitting:
        raise BuildError(f"there is no index to get {name} from; ask the operator for --registry pypi=URL")
    return max(fitting)[1]


def download(url: str, headers: dict[str, str] | None = None) -> tuple[bytes, http.client.HTTPMessage]:
    """Downloads a URL, and retries transient failures."""
    for pause in (*_RETRY_PAUSES, None):
        try:
            with urllib.request.urlopen(urllib.request.Request(url, headers=headers or {})) as response:
                return response.read(), response.headers
        except urllib.error.HTTPError as error:
            error.close()
            why = f"the index answered {error.code}"
            if error.code in (401, 403):
                raise BuildError(f"{url}: {why}; the operator sets its credentials with --registries") from None
            if error.code < 500 and error.code not in (408, 429):
                raise (NotThereError if error.code in (404, 410) else BuildError)(f"{url}: {why}") from None
            asked = error.headers.get("retry-after", "")
            pause = min(int(asked), _LONGEST_PAUSE) if pause and asked.isdecimal() else pause
        except urllib.error.URLError as error:
            if isinstance(error.reason, PermissionError):
                fix = "ask the operator to add it to downloadUrls"
                raise BuildError(f"{url} is outside the operator's index; {fix}") from None
            why = str(error.reason)
        except OSError, http.client.HTTPException:
            why = "the download was cut short"
        if pause is not None:
            print(f"Trying {url} again: {why}")
            time.sleep(pause)
    raise BuildError(f"{url}: {why} (tried {len(_RETRY_PAUSES) + 1} times)")


def download_file(file: File) -> bytes:
    """The host allows a file beside the index only if it finds the link in the listing that `Referer` names."""
    return download(file.url, {"Referer": file.listing, "Accept": f"{_ACCEPT}, */*;q=0.01"})[0]


def download_metadata(file: File) -> bytes | None:
    is_beside = file.url.startswith(urljoin(file.listing, "/")) and not file.url.startswith(urljoin(file.listing, ".."))
    # No listing links to the metadata itself, so the host would refuse it beside the index.
    if file.metadata_hash is None or is_beside:
        return None
    try:
        content, _ = download(f"{file.url}.metadata")
    except NotThereError:
        return None
    hashes.check(f"{file.name}.metadata", content, file.metadata_hash)
    return content


def files_of(name: str) -> list[File]:
    url = f"{url_for(name)}{name}/"
    content, headers = download(url, {"Accept": _ACCEPT, "Accept-Encoding": "gzip"})
    base = headers.get("content-location", url)
    try:
        content = gzip.decompress(content) if headers.get("content-encoding") == "gzip" else content
        if "json" in headers.get_content_type():
            return [_of_json(entry, base, url) for entry in json.loads(content)["files"]]
        links = _Links(base, url)
        links.feed(content.decode(errors="replace"))
    except (ValueError, LookupError, TypeError, AttributeError, OSError, EOFError) as error:
        raise BuildError(f"{url} is not a listing of the simple API ({error!r})") from None
    return links.files


def _absolute(base: str, url: str) -> str:
    # A listing can have thousands of links, and joining is slow.
    return url if url.startswith(("https://", "http://")) else urljoin(base, url)


def _of_json(entry: dict[str, Any], base: str, listing: str) -> File:
    url, _, fragment = entry["url"].partition("#")
    metadata = entry.get("core-metadata")
    return File(
        entry["filename"],
        _absolute(base, url),
        hashes.from_pairs([*(entry.get("hashes") or {}).items(), *hashes.in_fragment(fragment)]),
        entry.get("requires-python") or "",
        bool(entry.get("yanked")),
        hashes.from_pairs(metadata.items()) if isinstance(metadata, dict) else "" if metadata else None,
        listing,
    )


class _Links(html.parser.HTMLParser):
    def __init__(self, base: str, listing: str) -> None:
        super().__init__()
        self._base = base
        self._listing = listing
        self.files: list[File] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        fields = {name: value or "" for name, value in attrs}
        if tag == "a" and (href := fields.get("href")):
            url, _, fragment = href.partition("#")
            metadata = fields.get("data-core-metadata")
            file = File(
                urllib.parse.unquote(url.partition("?")[0].rpartition("/")[2]),
                _absolute(self._base, url),
                hashes.from_pairs(hashes.in_fragment(fragment)),
                fields.get("data-requires-python", ""),
                "data-yanked" in fields,
                metadata and hashes.from_pairs(hashes.in_fragment(metadata)),
                self._listing,
            )
            self.files.append(file)
