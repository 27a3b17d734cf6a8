"""Three kinds of function. Each sends four bytes, with the status and the Content-Length that the query gives.

With `stream`, each sends them in two pieces, and repeats each piece so many times.
"""

from urllib.parse import parse_qs

from flask import make_response, request


def pieces(count):
    return iter([b"ab" * int(count), b"cd" * int(count)])


def main():
    body = pieces(request.args["stream"]) if "stream" in request.args else "abcd"
    response = make_response(body, int(request.args.get("status", 200)))
    response.headers["Content-Length"] = request.args["length"]
    return response


def wsgi(environ, start_response):
    query = parse_qs(environ["QUERY_STRING"])
    start_response(f"{query.get('status', [200])[0]} Status", [("Content-Length", query["length"][0])])
    return pieces(query["stream"][0]) if "stream" in query else [b"ab", b"cd"]


async def asgi(scope, receive, send):
    query = parse_qs(scope["query_string"].decode())
    headers = [(b"content-length", query["length"][0].encode())]
    await send({"type": "http.response.start", "status": int(query.get("status", [200])[0]), "headers": headers})
    for piece in pieces(query["stream"][0]) if "stream" in query else []:
        await send({"type": "http.response.body", "body": piece, "more_body": True})
    await send({"type": "http.response.body", "body": b"" if "stream" in query else b"abcd"})
