import base64

import google_crc32c
from google.api_core.exceptions import NotFound
from google.cloud import storage
from google.oauth2.credentials import Credentials

_stored = {}


def reply(request):
    if request.path.endswith("/b/bucket"):
        return {"name": "bucket"}
    if request.method == "POST":
        _stored["a.txt"] = request.data.rpartition(b"\r\n--")[0].rpartition(b"\r\n\r\n")[2]
    if request.path.endswith("/missing"):
        return {"error": {"message": "There is no such object."}}, 404
    checksum = base64.b64encode(google_crc32c.Checksum(_stored["a.txt"]).digest()).decode()
    if request.args.get("alt") == "media":
        return _stored["a.txt"], {"X-Goog-Hash": f"crc32c={checksum}"}
    described = {"name": "a.txt", "size": len(_stored["a.txt"]), "crc32c": checksum}
    return described if request.method == "POST" else {"items": [described]}


def call(given):
    client = storage.Client("shop", Credentials("token"), client_options={"api_endpoint": given.url})
    blob = client.bucket("bucket").blob("a.txt")
    blob.upload_from_string("café")
    try:
        client.bucket("bucket").blob("missing").reload()
    except NotFound as error:
        missing = error.code
    return blob.download_as_text(), [[one.name, one.size, one.crc32c] for one in client.list_blobs("bucket")], missing
