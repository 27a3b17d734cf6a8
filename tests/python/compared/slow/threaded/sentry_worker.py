import requests
import sentry_sdk

received = []


def reply(request):
    if request.method == "POST":
        received.append(request.path)
        return {}
    return [received.pop() for _ in received[:]]


def call(given):
    sentry_sdk.init(f"https://key@localhost:{given.port}/1", ca_certs=given.ca_file, send_client_reports=False)
    sentry_sdk.capture_exception(ValueError("lost?"))
    sentry_sdk.flush(60)
    return requests.get(given.url).json()
