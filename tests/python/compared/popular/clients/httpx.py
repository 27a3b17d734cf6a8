import asyncio

import httpx


def reply(request):
    from mocks import echo

    return echo(request)


async def call_async(url):
    async with httpx.AsyncClient(base_url=url, timeout=300) as client:
        responses = await asyncio.gather(*(client.post("/echo", data={"n": number}) for number in range(3)))
        return [response.json() for response in responses]


def call(given):
    with httpx.Client(base_url=given.url, follow_redirects=True, timeout=300) as client:
        with client.stream("GET", "/lines") as response:
            lines = list(response.iter_lines())
        return lines, client.put("/redirect", json=["é"]).json(), asyncio.run(call_async(given.url))
