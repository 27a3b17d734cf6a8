import asyncio
import json

import openai
from pydantic import BaseModel

QUESTION = {"model": "small", "messages": [{"role": "user", "content": "Bonjour, ça va ?"}]}


class City(BaseModel):
    name: str
    people: int


def reply(request):
    if request.headers["Authorization"] != "Bearer key":
        return {"error": {"message": "Incorrect API key", "code": "invalid_api_key"}}, 401
    asked, common = request.json, {"id": "c1", "created": 1, "model": "small"}
    if asked.get("stream"):
        deltas = [({"role": "assistant", "content": ""}, None)]
        deltas += [({"content": f"{word} "}, None) for word in asked["messages"][0]["content"].split()]
        choices = [{"index": 0, "delta": delta, "finish_reason": end} for delta, end in [*deltas, ({}, "stop")]]
        events = [json.dumps({**common, "object": "chat.completion.chunk", "choices": [one]}) for one in choices]
        return (f"data: {event}\n\n" for event in [*events, "[DONE]"]), {"Content-Type": "text/event-stream"}
    content = json.dumps({"name": "Zürich", "people": 443_000} if "response_format" in asked else asked)
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": content}}
    return {**common, "object": "chat.completion", "choices": [choice], "asked": asked}


async def call_async(url):
    async with openai.AsyncOpenAI(api_key="key", base_url=url) as client:
        whole = await client.chat.completions.create(**QUESTION)
        chunks = [chunk.model_dump() async for chunk in await client.chat.completions.create(**QUESTION, stream=True)]
        return whole.model_dump(), chunks


def call(given):
    client = openai.OpenAI(api_key="key", base_url=f"{given.url}/v1")
    with client.chat.completions.stream(**QUESTION) as stream:
        gathered = [event.type for event in stream], stream.get_final_completion().choices[0].message.content
    try:
        client.with_options(api_key="wrong").chat.completions.create(**QUESTION)
    except openai.AuthenticationError as error:
        refusal = [error.status_code, error.code]
    return {
        "whole": client.chat.completions.create(**QUESTION, temperature=0.2).model_dump(),
        "chunks": [chunk.model_dump() for chunk in client.chat.completions.create(**QUESTION, stream=True)],
        "gathered": gathered,
        "parsed": client.chat.completions.parse(**QUESTION, response_format=City).model_dump(),
        "async": asyncio.run(call_async(f"{given.url}/v1")),
        "refusal": refusal,
    }
