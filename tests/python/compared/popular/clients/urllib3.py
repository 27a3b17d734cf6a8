import urllib3


def reply(request):
    from mocks import echo

    return echo(request)


def call(given):
    pool = urllib3.PoolManager(ca_certs=given.ca_file)
    try:
        pool.request("GET", f"{given.url}/unavailable", retries=urllib3.Retry(2, status_forcelist=[503]))
    except urllib3.exceptions.MaxRetryError as error:
        reason = str(error.reason)
    upload = pool.request("POST", f"{given.url}/echo", fields={"a": "é", "f": ("a.txt", "text")})
    return upload.json(), pool.request("PUT", f"{given.url}/redirect", json=[1]).json(), reason
