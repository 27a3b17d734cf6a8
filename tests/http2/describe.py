from flask import request


def main():
    headers = {name.lower(): value for name, value in request.headers}
    protocol = request.environ["SERVER_PROTOCOL"]
    return {"url": request.url, "protocol": protocol, "headers": headers, "body": request.get_data(as_text=True)}
