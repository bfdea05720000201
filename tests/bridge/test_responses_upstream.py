"""An Anthropic client reaches the models that take tools and reasoning together only over Responses."""

import json

import pytest

from tests.bridge.talk import ANTHROPIC, CHAT, GO, answers, ask, echoed, read, relay, sent

FIELDS = {"model": "openai/gpt-6-astra", "tools": [{"name": "f", "input_schema": {"type": "object", "properties": {}}}]}
REASONING = {"type": "reasoning", "summary": [], "encrypted_content": "gAAAAA"}
CALL = {"type": "function_call", "call_id": "call_1", "name": "f", "arguments": "{}"}
MESSAGE = {
    "id": "msg_1",
    "type": "message",
    "role": "assistant",
    "content": [{"type": "output_text", "text": "On it."}],
}
OUTPUT = [{"id": "rs_1", **REASONING}, MESSAGE, {"id": "fc_1", **CALL}]
USAGE = {"input_tokens": 10, "output_tokens": 3, "input_tokens_details": {"cached_tokens": 4}}
RESPONSE = {"id": "resp_1", "status": "completed", "error": None, "output": OUTPUT, "usage": USAGE}
EVENTS = [
    {"type": "response.created", "response": {"id": "resp_1", "output": []}},
    {"type": "response.output_item.done", "output_index": 0, "item": OUTPUT[0]},
    {"type": "response.output_text.delta", "output_index": 1, "content_index": 0, "delta": "On it."},
    {"type": "response.output_item.done", "output_index": 1, "item": OUTPUT[1]},
    {"type": "response.output_item.done", "output_index": 2, "item": OUTPUT[2]},
    {"type": "response.completed", "response": RESPONSE},
]


def streamed(events):
    return [f"event: {each['type']}\ndata: {json.dumps(each)}\n\n".encode() for each in events]


@pytest.mark.parametrize(
    ("model", "path"),
    [
        *((each, "/responses") for each in ("gpt-5.4-mini", "gpt-6-astra", "gpt-next", "gpt-5.1-codex", "gpt-5-pro")),
        *((each, "/chat/completions") for each in ("gpt-4o", "gpt-5", "gpt-5.2", "o3")),
    ],
)
def test_the_rules_choose_the_protocol(model, path):
    assert ask(ANTHROPIC, CHAT, model=f"openai/{model}").url == f"https://api.openai.com/v1{path}"


def test_settings_fit_a_model_that_always_reasons():
    choice = {"type": "tool", "name": "f"}
    fields = {"max_tokens": 1, "temperature": 0, "system": "Be brief.", "thinking": {"type": "disabled"}}
    assert sent(ask(ANTHROPIC, CHAT, **FIELDS, **fields, tool_choice=choice)) == {
        "model": "gpt-6-astra",
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "instructions": "Be brief.",
        "input": [{"role": "user", "content": [{"type": "input_text", "text": "Go."}]}],
        "tools": [
            {"type": "function", "strict": False, "name": "f", "parameters": {"type": "object", "properties": {}}}
        ],
        "tool_choice": {"type": "function", "name": "f"},
        "max_output_tokens": 16,
        "reasoning": {"effort": "low"},
    }


@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_loop_keeps_its_reasoning(stream):
    fields = {**FIELDS, "stream": stream, "thinking": {"type": "adaptive"}}
    first = ask(ANTHROPIC, CHAT, **fields)
    heard = read(first, relay(first, streamed(EVENTS) if stream else [json.dumps(RESPONSE).encode()]))
    assert (heard.text, heard.calls, heard.ending) == ("On it.", [{"name": "f", "arguments": {}}], "tool_use")
    assert (heard.usage["input_tokens"], heard.usage["cache_read_input_tokens"]) == (6, 4)
    history = [GO, *echoed(ANTHROPIC, heard), *answers(ANTHROPIC, {"call_1": "done"})]
    assert sent(ask(ANTHROPIC, CHAT, history, **fields))["input"][1:] == [
        REASONING,
        {"role": "assistant", "content": "On it."},
        CALL,
        {"type": "function_call_output", "call_id": "call_1", "output": "done"},
    ]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ([], "ended before it was complete"),
        ([{"type": "error", "code": "server_error", "message": "Oh no."}], "Oh no."),
        (
            [{"type": "response.failed", "response": {"error": {"code": "context_length_exceeded", "message": "."}}}],
            "prompt is too long",
        ),
    ],
)
def test_a_reply_that_fails_has_no_calls(last, message):
    crossing = ask(ANTHROPIC, CHAT, **FIELDS, stream=True)
    heard = read(crossing, relay(crossing, streamed([*EVENTS[:-1], *last])))
    assert message in heard.error["message"]
    assert heard.calls == []
