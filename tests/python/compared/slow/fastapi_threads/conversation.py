def talk(client):
    responses = [client.post("/work", content="é"), *map(client.get, ["/steps", "/lines", "/meet"])]
    return [one.raise_for_status().text for one in responses]
