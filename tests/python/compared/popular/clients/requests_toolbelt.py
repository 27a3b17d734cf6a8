import io

from requests_toolbelt import MultipartDecoder, MultipartEncoder, MultipartEncoderMonitor
from requests_toolbelt.sessions import BaseUrlSession


def reply(request):
    from mocks import echo

    return echo(request)


def call(given):
    form = MultipartEncoder({"a": "é", "f": ("a.txt", io.BytesIO(b"text"), "text/plain")}, boundary="b")
    monitor = MultipartEncoderMonitor(form)
    response = BaseUrlSession(given.url).post("/echo", data=monitor, headers={"Content-Type": form.content_type})
    parts = MultipartDecoder(MultipartEncoder({"x": "1"}, boundary="b").to_string(), form.content_type).parts
    return response.json(), monitor.bytes_read, [part.text for part in parts]
