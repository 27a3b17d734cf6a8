from langsmith import Client, traceable, tracing_context

_runs = []


def reply(request):
    if request.path == "/info":
        return {
            "version": "1",
            "batch_ingest_config": {
                "use_multipart_endpoint": False,
                "size_limit": 100,
                "scale_up_qsize_trigger": 200,
                "scale_up_nthreads_limit": 1,
                "scale_down_nempty_trigger": 4,
            },
        }
    if request.path == "/received":
        received, _runs[:] = list(_runs), []
        return received
    _runs.append({name: request.json.get(name) for name in ("name", "run_type", "inputs", "outputs")})
    return {}


@traceable
def double(number):
    return number * 2


@traceable(run_type="chain")
def total(numbers):
    return sum(map(double, numbers))


def call(given):
    # In batches, the number of requests would depend on timing.
    client = Client(given.url, api_key="key", auto_batch_tracing=False)
    with tracing_context(enabled=True, client=client, project_name="shop"):
        result = total([1, 2])
    return result, client.session.get(f"{given.url}/received").json()
