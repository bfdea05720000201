"""Any client reaches an upstream that speaks Anthropic's Messages."""

import json

import pytest

from tests.bridge.talk import ANTHROPIC, CHAT, GEMINI, GO, RESPONSES, answers, ask, echoed, read, relay, sent
from tests.support.replies import sse

THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
REDACTED = {"type": "redacted_thinking", "data": "AAAA"}
CALL = {"type": "tool_use", "id": "toolu_1", "name": "get_time", "input": {}}
USAGE = {"input_tokens": 6, "cache_read_input_tokens": 4, "output_tokens": 3}
MESSAGE = {"type": "message", "content": [THINKING, REDACTED, CALL], "stop_reason": "tool_use", "usage": USAGE}
EVENTS = [
    {"type": "message_start", "message": {"id": "msg_1", "content": [], "usage": USAGE | {"output_tokens": 1}}},
    {"type": "content_block_start", "index": 0, "content_block": THINKING | {"thinking": "", "signature": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Hm."}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "c2ln"}},
    {"type": "content_block_stop", "index": 0},
    {"type": "content_block_start", "index": 1, "content_block": REDACTED},
    {"type": "content_block_stop", "index": 1},
    {"type": "content_block_start", "index": 2, "content_block": CALL},
    {"type": "content_block_stop", "index": 2},
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 3}},
    {"type": "message_stop"},
]


@pytest.mark.parametrize("client", [CHAT, RESPONSES, GEMINI])
@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_loop_keeps_its_signed_thinking(client, stream):
    fields = {"reasoning": {"effort": "low"}} if client == RESPONSES else {}
    first = ask(client, ANTHROPIC, **fields)
    heard = read(first, relay(first, sse(EVENTS) if stream else [json.dumps(MESSAGE).encode()]))
    assert (heard.thought, heard.calls) == ("Hm.", [{"name": "get_time", "arguments": {}}])
    assert 13 in heard.usage.values()
    history = [GO, *echoed(client, heard), *answers(client, {"toolu_1": "Noon."})]
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": [{"type": "text", "text": "Noon."}]}
    assert sent(ask(client, ANTHROPIC, history, **fields))["messages"][1:] == [
        {"role": "assistant", "content": MESSAGE["content"]},
        {"role": "user", "content": [result]},
    ]
    elsewhere = ask(client, RESPONSES if client == GEMINI else GEMINI, history).request
    assert (b"blocks:" in elsewhere, b"c2ln" in elsewhere) == (False, False)


@pytest.mark.parametrize(
    ("model", "fields", "expected"),
    [
        ("opus-5", {"temperature": 0}, {}),
        ("haiku-4-5", {"temperature": 1.5, "top_p": 0.9, "stop": "x"}, {"temperature": 1, "stop_sequences": ["x"]}),
        (
            "opus-5",
            {"reasoning_effort": "minimal"},
            {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": "low"}},
        ),
        ("opus-5", {"reasoning_effort": "none"}, {"thinking": {"type": "disabled"}}),
        (
            "fable-5",
            {"reasoning_effort": "none"},
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}},
        ),
        (
            "haiku-4-5",
            {"reasoning_effort": "high", "max_tokens": 4000, "temperature": 0},
            {"thinking": {"type": "enabled", "budget_tokens": 2000}, "max_tokens": 4000},
        ),
        (
            "opus-5",
            {"response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "string"}}}},
            {"output_config": {"format": {"type": "json_schema", "schema": {"type": "string"}}}},
        ),
    ],
)
def test_settings_fit_the_model(model, fields, expected):
    request = sent(ask(CHAT, ANTHROPIC, model=f"anthropic/claude-{model}", tools=[], **fields))
    del request["model"], request["messages"]
    assert request == {"max_tokens": 64000} | expected


def test_tools_and_media():
    parts = [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
        {"type": "file", "file": {"file_data": "https://example.org/a.pdf"}},
    ]
    fields = {"tools": [{"function": {"name": "f"}}], "tool_choice": "required", "parallel_tool_calls": False}
    request = sent(ask(CHAT, ANTHROPIC, [{"role": "user", "content": parts}], **fields))
    assert request["messages"][0]["content"] == [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
        {"type": "document", "source": {"type": "url", "url": "https://example.org/a.pdf"}},
    ]
    assert request["tools"] == [{"name": "f", "input_schema": {"type": "object", "properties": {}}}]
    assert request["tool_choice"] == {"type": "any", "disable_parallel_tool_use": True}


def test_a_call_that_the_limit_cut_before_its_arguments_is_left_out():
    crossing = ask(CHAT, ANTHROPIC)
    ending = {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}}
    heard = read(crossing, relay(crossing, sse([*EVENTS[:-2], ending, EVENTS[-1]])))
    assert (heard.calls, heard.ending) == ([], "length")
