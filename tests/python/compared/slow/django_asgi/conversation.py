def talk(client):
    responses = [client.post("/plain", data={"name": "zoë"}), *map(client.get, ["/awaiting", "/stream", "/unsafe"])]
    assert [one.status_code for one in responses] == [200, 200, 200, 500]
    return [[one.headers["x-path"], one.text] for one in responses]
