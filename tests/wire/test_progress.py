"""A waiting Responses client gets events that it counts as progress, and that change nothing else."""

import json

import httpx2
import openai
import pytest

from tests.bridge.talk import CHAT, DECLARED, GEMINI, RESPONSES, ask
from toolmend.mend.mender import Mender
from toolmend.mend.stages import End
from toolmend.wire.responses.events import item_events, text_part

PIECES = ["Let me look. ", '<tool_call>{"name": "lookup", ', '"arguments": {}}', "</tool_call>"]
TOOL = {"type": "function", "name": "lookup", "parameters": {"type": "object"}}


def sse(events):
    return [f"data: {json.dumps(each)}\n\n".encode() for each in events]


def through_the_proxy():
    item = {"id": "m", "type": "message", "role": "assistant", "content": [text_part("".join(PIECES))]}
    events = [{"type": "response.created", "response": {"id": "r", "status": "in_progress", "output": []}}]
    for event in item_events(item, 0):
        events += [event | {"delta": each} for each in PIECES] if "delta" in event else [event]
    events.append({"type": "response.completed", "response": {"id": "r", "status": "completed", "output": [item]}})
    body = json.dumps({"model": "m", "input": "Go.", "tools": [TOOL], "stream": True}).encode()
    stream = Mender().exchange("http://localhost/v1/responses", body).reply_stream("text/event-stream")
    return stream, sse(each | {"sequence_number": at} for at, each in enumerate(events))


def from_chat():
    choices = [*({"delta": {"content": each}} for each in PIECES), {"delta": {}, "finish_reason": "stop"}]
    stream = ask(RESPONSES, CHAT, stream=True, tools=[TOOL, *DECLARED[RESPONSES]]).reply_stream("text/event-stream")
    return stream, sse({"choices": [each]} for each in choices)


def from_gemini_held_from_the_start():
    candidates = [{"content": {"parts": [{"text": each}]}} for each in PIECES[1:]]
    candidates[-1]["finishReason"] = "STOP"
    stream = ask(RESPONSES, GEMINI, stream=True, tools=[TOOL]).reply_stream("text/event-stream")
    return stream, sse({"candidates": [each]} for each in candidates)


@pytest.mark.parametrize("start", [through_the_proxy, from_chat, from_gemini_held_from_the_start])
def test_the_sdk_takes_the_keep_alives_and_the_reply_is_the_same_without_them(start):
    stream, chunks = start()
    unhurried = b"".join(map(stream.feed, chunks)) + stream.end(End.COMPLETE, "")
    stream, chunks = start()
    out = [each for chunk in chunks[:-1] for each in (stream.feed(chunk), stream.keep_alive())]
    out.append(stream.feed(chunks[-1]) + stream.end(End.COMPLETE, ""))
    assert b"".join(out[::2]) == unhurried
    assert out[-2].startswith(b"event: response.in_progress\n")

    reply = httpx2.Response(200, content=b"".join(out), headers={"content-type": "text/event-stream"})
    client = openai.OpenAI(api_key="k", http_client=httpx2.Client(transport=httpx2.MockTransport(lambda _: reply)))
    with client.responses.stream(model="m", input="Go.") as events:
        seen = list(events)
        assert events.get_final_response().output[-1].name == "lookup"
    numbers = [each.sequence_number for each in seen]
    assert numbers == sorted(numbers)
    said = ""
    for event in seen:
        if event.type == "response.output_text.delta":
            said += event.delta
        elif event.type == "response.in_progress":
            assert event.response.output_text == said
