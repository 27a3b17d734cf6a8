import requests
from requests_aws4auth import AWS4Auth


def reply(request):
    from mocks import echo

    return echo(request)


def call(given):
    auth = AWS4Auth("id", "secret", "eu-west-1", "es", session_token="token")
    headers = {"X-Amz-Date": "20260102T030405Z"}
    return requests.post(f"{given.url}/_search?q=a b", json={"size": 1}, auth=auth, headers=headers).json()
