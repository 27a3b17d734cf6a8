import json

from langsmith import Client, traceable, tracing_context

_runs = {}


def reply(request):
    """The client sends its runs in batches, from a thread."""
    if request.path == "/received":
        received = sorted(json.dumps([run["name"], run["inputs"], run["outputs"]]) for run in _runs.values())
        _runs.clear()
        return received
    for name, text in request.form.items():
        _, run, *field = name.split(".")
        if value := json.loads(text):
            fields = {field[0]: value} if field else value
            _runs.setdefault(run, {}).update({key: one for key, one in fields.items() if one})
    return {}


@traceable
def double(number):
    return number * 2


@traceable(run_type="chain")
def total(numbers):
    return sum(map(double, numbers))


def call(given):
    client = Client(given.url, api_key="key")
    with tracing_context(enabled=True, client=client, project_name="shop"):
        result = total([1, 2])
    client.flush()
    received = client.session.get(f"{given.url}/received").json()
    assert len(received) == 3
    return result, received
