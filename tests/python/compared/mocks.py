"""Replies that several cases share. They run only natively, so a case imports this inside its `reply`."""

import hashlib
from xml.sax.saxutils import escape

_objects = {}


def echo(request):
    probes = {name: request.headers.get(name) for name in ("Authorization", "Cookie", "X-Probe")}
    files = {name: [file.filename, file.read().decode()] for name, file in request.files.items()}
    seen = {"query": request.args, "form": request.form, "files": files, "json": request.get_json(silent=True)}
    if request.path == "/redirect":
        return "", 307, {"Location": "/echo", "Set-Cookie": "visited=1"}
    if request.path == "/lines":
        return (f"line {number}\n" for number in range(3))
    return {"method": request.method, **probes, **seen}, 503 if request.path == "/unavailable" else 200


def s3(request):
    """One bucket of any name, addressed by path."""
    key = request.path.split("/", 2)[2:]
    if not any(key):
        if request.method == "POST":
            _objects.clear()
            return "<DeleteResult/>"
        listed = {name: body for name, body in _objects.items() if name.startswith(request.args.get("prefix", ""))}
        entries = (f"<Key>{escape(name)}</Key><Size>{len(body)}</Size>" for name, body in sorted(listed.items()))
        return f"<ListBucketResult>{''.join(f'<Contents>{one}</Contents>' for one in entries)}</ListBucketResult>"
    if request.method == "PUT":
        _objects[key[0]] = _without_chunks(request)
    if key[0] not in _objects:
        return "<Error><Code>NoSuchKey</Code><Message>There is no such key.</Message></Error>", 404
    if request.method == "DELETE":
        del _objects[key[0]]
        return "", 204
    body = _objects[key[0]]
    headers = {"ETag": f'"{hashlib.md5(body).hexdigest()}"'}
    if request.range:
        start, stop = request.range.range_for_length(len(body))
        return body[start:stop], 206, headers | {"Content-Range": f"bytes {start}-{stop - 1}/{len(body)}"}
    return b"" if request.method == "PUT" else body, headers


def _without_chunks(request):
    rest, body = request.get_data(), b""
    if "aws-chunked" not in request.headers.get("Content-Encoding", ""):
        return rest
    while True:
        line, _, rest = rest.partition(b"\r\n")
        if not (size := int(line, 16)):
            return body
        body, rest = body + rest[:size], rest[size + 2 :]


def entra(request):
    """Microsoft's identity platform, which gives a token that tells what it was asked for."""
    if request.path.endswith("/openid-configuration"):
        base = f"{request.host_url}tenant"
        return {"issuer": f"{base}/v2.0", "authorization_endpoint": f"{base}/auth", "token_endpoint": f"{base}/token"}
    asked = [request.form[name] for name in ("client_id", "client_secret", "grant_type", "scope")]
    if asked[1] != "secret":
        return {"error": "invalid_client", "error_description": "The secret is wrong."}, 401
    return {"access_token": " ".join(asked), "token_type": "Bearer", "expires_in": 3600}
