"""Rules that follow a model to any host, and the repairs of settings, roles and tool lists."""

import json

import pytest

from tests.support.exchanges import MENDER, PATHS, exchange
from tests.support.tools import TOOLS
from toolmend import Mender
from toolmend.rules.source import RuleError

CALL = {"id": "call.1", "type": "function", "function": {"name": TOOLS[0]["name"], "arguments": "{}"}}
ASK = {"role": "user", "content": "Go."}
STEP = [ASK, {"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "tool_call_id": "call.1", "content": "ok"}]


def sent(protocol="openai-chat", host="llm.example", **fields):
    begun = exchange(protocol, host, **fields)
    assert not begun.report.errors
    return json.loads(begun.request)


def repairs(host="llm.example", **fields):
    return {each.rule for each in exchange("openai-chat", host, **fields).report.repairs}


def own(tmp_path, text):
    (tmp_path / "own.yaml").write_text(f"version: 1\nextends: generic\n{text}")
    return Mender(tmp_path, "own")


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("anthropic/claude-sonnet-4", {"id_pattern"}),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", {"id_pattern"}),
        ("moonshotai/Kimi-K2-Instruct", {"id_form"}),
        ("moonshotai/Kimi-K2.5", {"id_form", "fill_reasoning"}),
        ("kimi-for-coding", {"fill_reasoning"}),
        ("ds/deepseek-v4-pro", {"fill_reasoning"}),
        ("DeepSeek-R1-Distill-Qwen-7B", set()),
        ("unsloth/Devstral-Small-2-24B-GGUF:Q4", {"id_pattern", "reply_after_results"}),
        ("gemini-3-pro-preview", {"sign_calls"}),
        ("gpt-5", set()),
        ("llama3.1:8b", set()),
    ],
)
def test_a_history_is_mended_for_the_model_at_any_host(model, expected):
    assert repairs(model=model, messages=[*STEP, ASK]) == expected


@pytest.mark.parametrize(
    ("host", "model", "expected"),
    [
        ("api.kimi.com", "k3", {"fill_reasoning"}),
        ("api.deepseek.com", "claude-sonnet-4", {"fill_reasoning"}),
        ("api.groq.com", "moonshotai/kimi-k2-thinking", {"id_form"}),
        ("a.services.ai.azure.com", "claude-sonnet-4", {"id_pattern"}),
        ("openrouter.ai", "google/gemini-3-pro-preview", set()),
    ],
)
def test_a_host_has_the_last_word(host, model, expected):
    assert repairs(host, model=model, messages=STEP) - {"schemas"} == expected


def test_a_file_gives_and_takes_a_family(tmp_path):
    mender = own(tmp_path, "models: {house: {family: deepseek}, deepseek-x: {family: false}}")
    assert repairs(mender=mender, model="house", messages=STEP) == {"fill_reasoning"}
    assert repairs(mender=mender, model="deepseek-x", messages=STEP) == set()
    with pytest.raises(RuleError, match=r"own\.yaml:3: unknown family 'cloude'; did you mean 'claude'"):
        own(tmp_path, "family: cloude")


def test_roles_alternate_for_a_strict_template():
    turns = [
        ("developer", "a"),
        ("system", "b"),
        ("assistant", "c"),
        ("user", "d"),
        ("system", "e"),
        ("assistant", "f"),
    ]
    messages = [{"role": role, "content": text} for role, text in turns] + STEP[1:]
    mended = sent(model="devstral-small-2", messages=messages)["messages"]
    assert [each["role"] for each in mended] == ["system", "user", "assistant", "user", "assistant", "tool"]
    assert [mended[at]["content"] for at in (0, 2, 3, 4)] == ["a\n\nb", "c", "d\n\ne", "f"]
    assert mended[4]["tool_calls"][0]["id"] == mended[5]["tool_call_id"]


def test_joined_messages_keep_their_images():
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    (joined,) = sent(model="gemma-3-12b-it", messages=[ASK, {"role": "user", "content": [image]}])["messages"]
    assert joined["content"] == [{"type": "text", "text": "Go."}, image]


@pytest.mark.parametrize(
    ("model", "before", "after"),
    [
        ("o4-mini", {"parallel_tool_calls": True, "max_tokens": 5}, {"max_completion_tokens": 5}),
        ("gpt-5.4", {"reasoning_effort": "low"}, {"reasoning_effort": "low"}),
        ("gpt-5.6-luna", {}, {}),
        ("gpt-5.6", {"tools": [], "tool_choice": "auto", "reasoning_effort": "low"}, {"reasoning_effort": "low"}),
        ("openai/gpt-5.6", {"reasoning_effort": "low"}, {"reasoning_effort": "low"}),
        ("deepseek-v4-pro", {"tool_choice": "required"}, {}),
        ("claude-fable-5-1", {"tool_choice": "required"}, {}),
        ("deepseek-v4-pro", {"tool_choice": "auto"}, {"tool_choice": "auto"}),
    ],
)
def test_shipped_settings(model, before, after):
    body = sent(model=model, **before)
    assert {key: body[key] for key in body.keys() - {"model", "messages", "tools"}} == after
    assert body.get("tools") != []


@pytest.mark.parametrize(
    ("protocol", "before", "after"),
    [
        ("openai-chat", {"max_completion_tokens": 99, "top_p": 1}, {"max_completion_tokens": 8, "temperature": 0}),
        ("openai-responses", {"max_output_tokens": 99, "top_p": 1}, {"max_output_tokens": 8, "temperature": 0}),
        ("anthropic", {"max_tokens": 7, "temperature": 1}, {"max_tokens": 7, "temperature": 0}),
        ("gemini", {"generation_config": {"max_output_tokens": 99, "topP": 1}}, {"generation_config": {"max_output_tokens": 8, "temperature": 0}}),
        ("ollama", {}, {"options": {"temperature": 0}}),
    ],
)  # fmt: skip
def test_one_rule_fits_every_protocol(tmp_path, protocol, before, after):
    mender = own(tmp_path, "request: {settings: {mine: {omit: [top_p], set: {temperature: 0}, cap: {max_tokens: 8}}}}")
    assert sent(protocol, mender=mender, **before) == sent(protocol) | after
    assert not exchange(protocol, mender=mender, **after).report.repairs


@pytest.mark.parametrize("protocol", PATHS)
def test_the_first_tool_of_a_name_stays(protocol):
    other = {**TOOLS[0], "parameters": {"type": "object"}}
    begun = exchange(protocol, tools=[*TOOLS, TOOLS[1], other])
    assert json.loads(begun.request) == sent(protocol)
    assert len(begun.report.warnings) == 1


@pytest.mark.parametrize("host", ["llm.example", "api.openai.com", "api.x.ai", "api.mistral.ai"])
def test_required_is_taken_from_among_the_properties(host):
    properties = {"a": {"type": "string"}}
    tool = {"name": "t", "parameters": {"type": "object", "properties": {**properties, "required": ["a"]}}}
    schema = sent(host=host, tools=[tool])["tools"][0]["function"]["parameters"]
    assert schema == {"type": "object", "properties": properties, "required": ["a"]}
    tool["parameters"]["properties"]["required"] = {"type": "boolean"}
    assert repairs(host, tools=[tool]) == set()


def test_a_set_of_tools_that_needed_nothing_is_not_taken_for_one_that_does():
    plain = [{"name": "a", "parameters": {"type": "object", "properties": {"x": {"type": "string"}}}}]
    strict = [plain[0] | {"strict": True}]
    turns = [("llm.example", strict), ("api.openai.com", plain), ("api.openai.com", strict)] * 2
    mender = MENDER.anew()
    remembering = [exchange("openai-chat", host, tools=tools, mender=mender).request for host, tools in turns]
    fresh = [exchange("openai-chat", host, tools=tools, mender=MENDER.anew()).request for host, tools in turns]
    assert remembering == fresh
    assert [b"additionalProperties" in each for each in fresh] == [False, False, True] * 2
