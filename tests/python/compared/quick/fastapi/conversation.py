ORDER = {
    "id": "12345678123456781234567812345678",
    "placed": "2026-02-03T04:05:06.789+05:30",
    "within": "P1DT2H",
    "callbackUrl": "https://BÜCHER.example/a b",
    "lines": [{"name": "crème brûlée", "price": "4.50", "count": "3"}, {"name": "tea", "price": 2, "count": 2**70}],
    "payment": {"kind": "invoice", "due": "2026-03-01"},
}
INVALID = {
    "id": "x",
    "placed": "2026-02-30T00:00",
    "callbackUrl": "ftp://a",
    "lines": [{"name": "12", "price": "1.234", "count": 1.5, "size": "huge"}, None],
    "payment": {"kind": "card", "number": "12345"},
}
HEADERS = ("content-type", "location", "set-cookie", "www-authenticate", "access-control-allow-origin", "x-path")


def talk(client):
    responses = [
        client.get("/items/9007199254740993?tag=a&tag=%C3%A9&size=large"),
        client.get("/items/x?tag=1&tag=2&tag=3&size=tiny"),
        client.post("/orders", json=ORDER),
        client.post("/orders", json=INVALID),
        client.post("/orders", content="{", headers={"content-type": "application/json"}),
        client.options("/orders", headers={"origin": "https://shop.example", "access-control-request-method": "POST"}),
        client.get("/orders"),
        client.get("/me"),
        client.get("/me", headers={"authorization": "Bearer wrong"}),
        client.get("/me", headers={"authorization": "Bearer secret"}),
        client.get("/visit", headers={"x-probe": "1e-7"}),
        client.get("/visit", headers={"x-probe": "0.1"}),
        client.post("/token", data={"username": "zoë", "age": "18"}),
        client.post("/token", data={"age": "17"}),
        # Starlette moves an upload of over 1 MiB to a file.
        client.post("/files", data={"note": "é"}, files={"file": ("a.txt", b"0123456789" * 150_000)}),
        client.get("/lines"),
        client.get("/lines/"),
        client.get("/nowhere"),
        client.get("/docs"),
        client.get("/openapi.json"),
    ]
    assert {response.status_code for response in responses} == {200, 201, 307, 401, 403, 404, 405, 422}
    seen = [[one.url.path, one.status_code, *map(one.headers.get, HEADERS), one.text] for one in responses]
    return {"responses": seen, "is loaded once": client.get("/loaded").json() == client.get("/loaded").json()}
