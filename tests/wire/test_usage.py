"""Token counts and forced calls each have one reader, so everything that uses them agrees."""

import json

import pytest

from tests.support.exchanges import body_of, exchange
from tests.support.replies import TOKENS, gemini, reply
from toolmend import Mender
from toolmend.mend.reply_ends import ReplyEnds
from toolmend.proxy.reporting.metrics import metrics_page
from toolmend.report import Attempt
from toolmend.tally import Tally
from toolmend.wire.protocols import PROTOCOLS
from toolmend.wire.usage import Usage

THOUGHTFUL = {"promptTokenCount": 7, "candidatesTokenCount": 5, "thoughtsTokenCount": 900, "totalTokenCount": 912}
CACHED = {"inputTokens": 2, "cacheReadInputTokens": 5, "outputTokens": 3, "totalTokens": 10}
EVENTS = [
    ("gemini", {"response": {"usageMetadata": THOUGHTFUL}}, Usage(7, 905, reasoning=900)),
    ("openai-chat", {"usage": {"prompt_tokens": 7, "completion_tokens": 5, "total_tokens": 30}}, Usage(7, 23)),
    ("openai-chat", {"x_groq": {"usage": {"prompt_tokens": 7, "completion_tokens": 5}}}, Usage(7, 5)),
    ("openai-responses", {"response": {"usage": {"input_tokens": 7, "output_tokens": 5}}}, Usage(7, 5)),
    ("anthropic", {"usage": {"input_tokens": 2, "cache_read_input_tokens": 5, "output_tokens": 3}}, Usage(7, 3, 5)),
    ("bedrock", {"metadata": {"usage": CACHED}}, Usage(7, 3, 5)),
    ("ollama", {"prompt_eval_count": 7, "eval_count": 5}, Usage(7, 5)),
]


def counted(protocol, body):
    ends, attempt = ReplyEnds(), Attempt("")
    ends.feed(body)
    ends.count_tokens(attempt, PROTOCOLS[protocol])
    return attempt


@pytest.mark.parametrize(("protocol", "event", "usage"), EVENTS)
def test_an_event_and_the_end_of_a_reply_count_alike(protocol, event, usage):
    assert PROTOCOLS[protocol].usage(event) == usage
    attempt = counted(protocol, json.dumps(event).encode())
    assert (attempt.input_tokens, attempt.output_tokens) == (usage.input, usage.output)


@pytest.mark.parametrize(("protocol", "event", "usage"), EVENTS)
def test_the_output_of_a_retry_is_added(protocol, event, usage):
    event = json.loads(json.dumps(event))
    PROTOCOLS[protocol].usage_keys.add_output(event, usage)
    summed = PROTOCOLS[protocol].usage(event)
    assert (summed.input, summed.output, summed.reasoning) == (usage.input, 2 * usage.output, 2 * usage.reasoning)


def test_a_count_that_the_server_left_out_is_not_zero():
    attempt = counted("gemini", body_of(reply("gemini", ["Hello. " * 900], 50)))
    assert (attempt.input_tokens, attempt.output_tokens) == (None, TOKENS)


def test_thoughts_count_as_output_in_the_metrics():
    whole, _ = gemini(["Hello."], 9, False)
    report = exchange("gemini").report
    report.attempts.append(counted("gemini", json.dumps(whole | {"usageMetadata": THOUGHTFUL}).encode()))
    tally = Tally()
    tally.add_traffic(report.to_json(), 0)
    lines = metrics_page(tally).text.splitlines()
    assert [each.split()[-1] for each in lines if each.startswith("toolmend_tokens_total{")] == ["7.0", "905.0"]


@pytest.mark.parametrize(
    ("protocol", "fields", "required"),
    [
        ("openai-chat", {"functions": [{"name": "f"}], "function_call": {"name": "f"}}, True),
        ("openai-chat", {"functions": [{"name": "f"}], "function_call": "auto"}, False),
        ("openai-chat", {"tool_choice": {"function": {"name": "f"}}}, True),
        ("openai-chat", {"tool_choice": {}}, False),
        ("openai-responses", {"tool_choice": {"type": "allowed_tools", "mode": "auto"}}, False),
        ("anthropic", {"tool_choice": {"type": "any"}}, True),
        ("gemini", {"tool_config": {"function_calling_config": {"mode": "any"}}}, True),
        ("bedrock", {"toolConfig": {"toolChoice": {"any": {}}}}, True),
    ],
)
def test_whether_a_call_is_forced(protocol, fields, required):
    assert PROTOCOLS[protocol].variant(fields).tool_config(fields).required is required


def test_a_named_function_is_forced_for_the_rules_and_for_the_reply(tmp_path):
    fitting = "request: {settings: {cool: {when: {tools: forced}, omit: [temperature]}}}"
    (tmp_path / "generic.yaml").write_text(f"version: 1\nextends: generic\n{fitting}")
    fields = {"functions": [{"name": "f"}], "function_call": {"name": "f"}, "temperature": 1}
    begun = exchange("openai-chat", mender=Mender(tmp_path), tools=[], **fields)
    assert "temperature" not in json.loads(begun.request)
    assert begun.plan.tool_config.required
