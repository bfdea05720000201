"""Responses histories that one provider takes and another refuses, and clouds that serve several makers."""

import json

import pytest

from toolmend.mend.mender import Mender

MENDER = Mender()
GO = {"role": "user", "content": "Go."}
SAID = {"role": "assistant", "content": "And one more."}
SEARCH = {"type": "tool_search_call", "call_id": "s", "execution": "client", "arguments": {}}
NOTICE = {"type": "function_call_output", "name": "timer", "output": "Time is up."}


def call(call_id):
    return {"type": "function_call", "call_id": call_id, "name": "f", "arguments": "{}"}


def result(call_id):
    return {"type": "function_call_output", "call_id": call_id, "output": "done"}


def mended(host, items):
    body = json.dumps({"model": "m", "input": items}).encode()
    return json.loads(MENDER.exchange(f"https://{host}/v1/responses", body).request)["input"]


@pytest.mark.parametrize(
    "items",
    [
        [GO, SEARCH, result("s")],
        [GO, NOTICE],
        [GO, call("a"), NOTICE, result("a")],
        [GO, call("a"), SAID, call("b"), result("a"), result("b")],
    ],
)
def test_what_openai_takes_is_left(items):
    assert mended("api.openai.com", items) == items


def test_nothing_stands_between_deepseeks_calls_and_results():
    items = mended("api.deepseek.com", [GO, call("a"), SAID, call("b"), result("a"), NOTICE, result("b")])
    assert items[:-1] == [GO, SAID, call("a"), call("b"), result("a"), result("b")]
    assert items[-1]["role"] == "user"


@pytest.mark.parametrize(
    ("host", "model", "longest_name", "markerless"),
    [
        ("r.services.ai.azure.com", "claude-opus-5", 128, False),
        ("r.services.ai.azure.com", "Llama-4-Maverick", None, True),
        ("r.services.ai.azure.com", "my-deployment", 64, False),
        ("claude.googleapis.com", "claude-opus-5", 128, False),
        ("aws-external-anthropic.us-east-1.api.aws", "claude-opus-5", 128, False),
        ("bedrock-mantle.us-east-1.api.aws", "anthropic.claude-opus-5", 128, False),
        ("bedrock-mantle.us-east-1.api.aws", "openai.gpt-oss-120b", None, True),
    ],
)
def test_a_cloud_gives_each_model_its_makers_rules(host, model, longest_name, markerless):
    rules = MENDER.book.for_host(host).rules(model)
    assert (rules.tool_names and rules.tool_names.longest, rules.markerless) == (longest_name, markerless)
