"""An error that says "no tools here" points to `tools: prompt`."""

import json

import pytest

from tests.support.exchanges import MENDER, exchange
from toolmend import Mender
from toolmend.mend.refusals import POINTER

REFUSALS = [
    (400, "registry.ollama.ai/library/gemma3:4b does not support tools"),
    (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
    (500, "tools param requires --jinja flag"),
    (500, "Unsupported param: tools"),
    (404, "No endpoints found that support tool use. To learn more about provider routing, see the docs."),
    (400, "Function calling is not enabled for models/gemma-3-27b-it"),
    (400, "'tools' is not supported with this model."),
]
SHAPES = {
    "openai": lambda message: {"error": {"message": message, "type": "api_error", "param": None}},
    "anthropic": lambda message: {"type": "error", "error": {"type": "invalid_request_error", "message": message}},
    "gemini": lambda message: [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}],
    "ollama": lambda message: {"error": message},
    "vllm": lambda message: {"object": "error", "message": message, "code": 400},
    "fastapi": lambda message: {"detail": message},
}
REFUSAL = json.dumps({"error": REFUSALS[0][1]}).encode()


def for_client(status, body, mender=MENDER, **fields):
    return exchange("openai-chat", mender=mender, **fields).mend_error(status, {}, body).body


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_the_message_gains_the_pointer_once(shape):
    for status, message in REFUSALS:
        pointed = for_client(status, json.dumps(shape(message)).encode())
        assert json.loads(pointed) == shape(f"{message} {POINTER}")
        assert for_client(status, pointed) == pointed


def test_plain_text_gains_it_too():
    assert for_client(500, b"Unsupported param: tools\n").decode() == f"Unsupported param: tools {POINTER}"


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large",
        "This model does not support tool_choice",
        "Parallel tool calling is not supported",
        "Tool use with function calling is not supported",
        "This model does not support tools with response_format",
        "Invalid schema for tools[0]: 'oneOf' is not supported",
    ],
)
def test_other_errors_keep_their_bytes(message):
    body = json.dumps({"error": message}, indent=1).encode()
    assert for_client(400, body) == body


def test_there_is_no_pointer_where_it_would_not_help():
    assert for_client(429, REFUSAL) == REFUSAL
    assert for_client(400, REFUSAL, tools=[]) == REFUSAL
    assert for_client(400, REFUSAL, Mender(provider="prompt")) == REFUSAL
