import requests


def reply(request):
    from mocks import echo

    return echo(request)


def call(given):
    with requests.Session() as session:
        moved = session.post(f"{given.url}/redirect", json={"é": 1}, auth=("user", "password"), timeout=300)
        lines = list(session.get(f"{given.url}/lines", stream=True).iter_lines())
        return moved.json(), moved.history, lines, session.get(f"{given.url}/unavailable", params={"a": "b c"}).ok
