import asyncio
import json

import anthropic

QUESTION = {"model": "small", "max_tokens": 50, "messages": [{"role": "user", "content": "Bonjour, ça va ?"}]}
MESSAGE = {"id": "m1", "type": "message", "role": "assistant", "model": "small"}
MESSAGE["usage"] = {"input_tokens": 4, "output_tokens": 1}


def events_of(words):
    yield "message_start", {"message": {**MESSAGE, "content": []}}
    yield "content_block_start", {"index": 0, "content_block": {"type": "text", "text": ""}}
    for word in words:
        yield "content_block_delta", {"index": 0, "delta": {"type": "text_delta", "text": f"{word} "}}
    yield "content_block_stop", {"index": 0}
    tool = {"type": "tool_use", "id": "t1", "name": "weather", "input": {}}
    yield "content_block_start", {"index": 1, "content_block": tool}
    # The SDK parses each unfinished prefix of this with jiter.
    for part in ('{"city": "Zü', 'rich", "days": [1,', " 2.5]}"):
        yield "content_block_delta", {"index": 1, "delta": {"type": "input_json_delta", "partial_json": part}}
    yield "content_block_stop", {"index": 1}
    yield "message_delta", {"delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9}}
    yield "message_stop", {}


def reply(request):
    if request.headers.get("X-Api-Key") != "key" and request.headers.get("Authorization") != "Bearer key":
        return {"type": "error", "error": {"type": "authentication_error", "message": "invalid key"}}, 401
    if not request.json.get("stream"):
        return {**MESSAGE, "stop_reason": "end_turn", "content": [{"type": "text", "text": json.dumps(request.json)}]}
    events = events_of(request.json["messages"][0]["content"].split())
    lines = (f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n" for kind, fields in events)
    return lines, {"Content-Type": "text/event-stream"}


async def call_async(url):
    async with anthropic.AsyncAnthropic(api_key="key", base_url=url) as client:
        whole = await client.messages.create(**QUESTION)
        async with client.messages.stream(**QUESTION) as stream:
            parts = [text async for text in stream.text_stream]
            return whole.model_dump(), parts, (await stream.get_final_message()).model_dump()


def call(given):
    client = anthropic.Anthropic(api_key="key", base_url=given.url)
    with client.messages.stream(**QUESTION) as stream:
        events = [event.model_dump() for event in stream]
    try:
        client.with_options(api_key="wrong").messages.create(**QUESTION)
    except anthropic.AuthenticationError as error:
        refusal = [error.status_code, error.body]
    return {
        "whole": client.messages.create(**QUESTION, system="Be brief.").model_dump(),
        "events": events,
        "async": asyncio.run(call_async(given.url)),
        "refusal": refusal,
    }
