import asyncio

import aiohttp


def reply(request):
    from mocks import echo

    return echo(request)


async def call(given):
    async with aiohttp.ClientSession(given.url) as session:

        async def post(number):
            async with session.post("/echo", json={"number": number}, params={"q": "é"}) as response:
                return response.status, await response.json()

        async with session.get("/lines") as response:
            lines = [line async for line in response.content]
        return lines, await asyncio.gather(*map(post, range(3)))
