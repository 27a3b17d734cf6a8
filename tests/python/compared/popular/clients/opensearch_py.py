from opensearchpy import NotFoundError, OpenSearch, helpers


def reply(request):
    if request.path == "/_bulk":
        return {"errors": False, "items": [{"index": {"status": 201}}] * (request.data.count(b"\n") // 2)}
    if request.path.endswith("/_search"):
        return {"hits": {"hits": [{"_source": request.json}]}, "user": request.authorization.username}
    return {"error": "there is no such document"}, 404


def call(given):
    client = OpenSearch(given.url, http_auth=("user", "password"), ca_certs=given.ca_file, timeout=300)
    stored = helpers.bulk(client, ({"_index": "books", "_id": number, "title": "é"} for number in range(3)))
    try:
        client.get(index="books", id="9")
    except NotFoundError as error:
        missing = str(error)
    return stored, client.search(index="books", body={"query": {"match": {"title": "é"}}}), missing
