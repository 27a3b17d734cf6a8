"""Three kinds of function. Each sends four bytes, with the status and the Content-Length that the query gives."""

from urllib.parse import parse_qs

from flask import make_response, request


def main():
    response = make_response("abcd", int(request.args.get("status", 200)))
    response.headers["Content-Length"] = request.args["length"]
    return response


def wsgi(environ, start_response):
    query = parse_qs(environ["QUERY_STRING"])
    start_response(f"{query.get('status', [200])[0]} Status", [("Content-Length", query["length"][0])])
    return iter([b"ab", b"cd"]) if "stream" in query else [b"ab", b"cd"]


async def asgi(scope, receive, send):
    query = parse_qs(scope["query_string"].decode())
    headers = [(b"content-length", query["length"][0].encode())]
    await send({"type": "http.response.start", "status": int(query.get("status", [200])[0]), "headers": headers})
    await send({"type": "http.response.body", "body": b"abcd"})
