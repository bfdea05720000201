"""Finish reasons, usage and errors, as each provider spells them."""

import json

import pytest

from tests.bridge.talk import ANTHROPIC, CHAT, GEMINI, RESPONSES, ask, read, relay

COUNTS = {"prompt_tokens": 100, "completion_tokens": 5}


def heard(upstream, body):
    crossing = ask(ANTHROPIC, upstream, tools=[])
    return read(crossing, relay(crossing, [json.dumps(body).encode()], "application/json"))


@pytest.mark.parametrize(
    ("reason", "part", "ending"),
    [
        ("CONTINUATION", {"text": "So far"}, "max_tokens"),
        ("UNEXPECTED_TOOL_CALL", {"functionCall": {"name": "f", "args": {}}}, "tool_use"),
        ("UNEXPECTED_TOOL_CALL", {"text": "No call"}, None),
    ],
)
def test_geminis_finish_reasons(reason, part, ending):
    assert heard(GEMINI, {"candidates": [{"content": {"parts": [part]}, "finishReason": reason}]}).ending == ending


@pytest.mark.parametrize(
    ("fields", "counts"),
    [
        ({"usage": COUNTS | {"num_cached_tokens": 60}}, [40, 0, 60, 5]),
        ({"usage": COUNTS | {"prompt_cache_hit_tokens": 60}}, [40, 0, 60, 5]),
        (
            {"usage": COUNTS | {"prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}}},
            [10, 30, 60, 5],
        ),
        ({"x_groq": {"usage": COUNTS}}, [100, 0, 0, 5]),
    ],
)
def test_usage(fields, counts):
    usage = heard(CHAT, {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}], **fields}).usage
    keys = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
    assert [usage[key] for key in keys] == counts


@pytest.mark.parametrize("relayed", [False, True])
@pytest.mark.parametrize(
    ("message", "is_overflow"),
    [
        ("This model's maximum prompt length is 131072 but the request contains 140000 tokens.", True),
        ("Invalid request: Your request exceeded model token limit: 262144", True),
        ("the prompt is longer than the context length currently available to the model", True),
        ("prompt is too long: 213462 tokens > 200000 maximum", True),
        ("Input is too long for requested model.", True),
        ("Please reduce the length of the messages or completion.", True),
        ("The input (9000 tokens) is longer than the model's context length (8192 tokens).", True),
        ("Too many tokens, please wait before trying again.", False),
        ("Invalid 'tools[0].function.name': string too long.", False),
    ],
)
def test_a_full_context_is_named_as_codex_expects(message, is_overflow, relayed):
    error = {"error": {"message": message}}
    if relayed:
        error = {"error": {"message": "Provider returned error", "metadata": {"raw": json.dumps(error)}}}
    shaped = json.loads(ask(RESPONSES, CHAT).mend_error(400, {}, json.dumps(error).encode()).body)["error"]
    assert message in shaped["message"]
    assert (shaped["code"] == "context_length_exceeded") == is_overflow
