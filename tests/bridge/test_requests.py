"""What an upstream is sent for each client's request, what is reported, and what is refused."""

import json
from pathlib import Path

import pytest

from agents import refusals
from tests.bridge.talk import (
    ANTHROPIC,
    CHAT,
    GEMINI,
    GO,
    MODELS,
    PATHS,
    RESPONSES,
    TRANSLATED,
    ask,
    losses,
    past_turn,
    sent,
)
from tests.support.tools import LS, READ, TOOLS
from toolmend import Mender
from toolmend.bridge.exchange import route
from toolmend.bridge.routes import Refused
from toolmend.bridge.tokens import count_tokens
from toolmend.bridge.translation import Translation
from toolmend.report import Report

pairs = pytest.mark.parametrize(("client", "upstream"), TRANSLATED)
PNG = "data:image/png;base64,aW1n"
IMAGES = {
    CHAT: {"type": "image_url", "image_url": {"url": PNG}},
    ANTHROPIC: {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aW1n"}},
    RESPONSES: {"type": "input_image", "image_url": PNG},
    GEMINI: {"inlineData": {"mimeType": "image/png", "data": "aW1n"}},
}
SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}}


def user(*parts):
    return {"role": "user", "content": list(parts)}


def accepted(crossing):
    request = sent(crossing)
    assert list((refusals.gemini if crossing.protocol == GEMINI else refusals.chat)(request)) == []
    return request


@pairs
def test_a_plain_request_loses_nothing(client, upstream):
    system = {
        CHAT: {"history": [{"role": "developer", "content": "Be brief."}, GO]},
        ANTHROPIC: {"system": "Be brief."},
        RESPONSES: {"instructions": "Be brief."},
    }
    request = accepted(crossing := ask(client, upstream, **system[client]))
    declared = [{"name": each["name"], "parametersJsonSchema": each["parameters"]} for each in TOOLS]
    assert (
        request
        == {
            CHAT: {
                "model": "qwen3-coder-plus",
                "messages": [{"role": "system", "content": "Be brief."}, GO],
                "tools": [{"type": "function", "function": each} for each in TOOLS],
            },
            GEMINI: {
                "systemInstruction": {"parts": [{"text": "Be brief."}]},
                "contents": [{"role": "user", "parts": [{"text": "Go."}]}],
                "tools": [{"functionDeclarations": declared}],
            },
        }[upstream]
    )
    assert crossing.report.warnings == []


@pairs
def test_a_later_system_message_keeps_its_place(client, upstream):
    crossing = ask(
        client, upstream, [GO, {"role": "assistant", "content": "Yes."}, {"role": "system", "content": "Stop."}]
    )
    last = accepted(crossing)["contents" if upstream == GEMINI else "messages"][-1]
    assert (last["role"], "<system>\\nStop.\\n</system>" in str(last)) == ("user", True)
    assert "a later system message" in losses(crossing)


def test_claude_codes_billing_line_is_left_out():
    system = [{"type": "text", "text": each} for each in ("x-anthropic-billing-header: cch=1;", "One.", "Two.")]
    crossing = ask(ANTHROPIC, CHAT, system=system)
    assert (sent(crossing)["messages"][0]["content"], "billing line" in losses(crossing)) == ("One.\n\nTwo.", True)


@pairs
def test_an_image(client, upstream):
    request = accepted(ask(client, upstream, [user({"type": "text", "text": "See."}, IMAGES[client])]))
    parts = request["contents"][0]["parts"] if upstream == GEMINI else request["messages"][0]["content"]
    assert (parts[0]["text"], parts[1:]) == ("See.", [IMAGES[upstream]])


@pytest.mark.parametrize(
    ("client", "part", "expected"),
    [
        (CHAT, {"type": "image_url", "image_url": "https://a.example/b.JPG?c"}, {"fileData": {"mimeType": "image/jpeg", "fileUri": "https://a.example/b.JPG?c"}}),
        (CHAT, {"type": "image_url", "image_url": {"url": "data:image/svg+xml,%3Ca%3E"}}, {"inlineData": {"mimeType": "image/svg+xml", "data": "PGE+"}}),
        (CHAT, {"type": "input_audio", "input_audio": {"format": "wav", "data": "d2F2"}}, {"inlineData": {"mimeType": "audio/wav", "data": "d2F2"}}),
        (ANTHROPIC, {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "cGRm"}}, {"inlineData": {"mimeType": "application/pdf", "data": "cGRm"}}),
        (ANTHROPIC, {"type": "document", "source": {"type": "text", "data": "Plain."}}, {"text": "Plain."}),
        (RESPONSES, {"type": "input_file", "file_url": "https://a.example/b.pdf"}, {"fileData": {"mimeType": "application/pdf", "fileUri": "https://a.example/b.pdf"}}),
    ],
)  # fmt: skip
def test_other_media(client, part, expected):
    assert accepted(ask(client, GEMINI, [user(part)]))["contents"][0]["parts"] == [expected]


@pairs
def test_parallel_results_go_to_their_own_calls(client, upstream):
    other = {**READ, "arguments": {"path": "b.txt"}}
    turn = past_turn(client, {"a": READ, "b": other, "c": LS}, {"c": "C", "b": "B", "a": "A"})
    request = accepted(crossing := ask(client, upstream, [GO, *turn]))
    if upstream == GEMINI:
        _, calls, results = (each["parts"] for each in request["contents"])
        assert [each["functionCall"]["args"] for each in calls] == [each["arguments"] for each in (READ, other, LS)]
        assert [each["functionResponse"]["response"] for each in results] == [{"output": each} for each in "ABC"]
    else:
        assert [each["id"] for each in request["messages"][1]["tool_calls"]] == ["a", "b", "c"]
        assert [each["tool_call_id"] + each["content"] for each in request["messages"][2:]] == ["aA", "bB", "cC"]
    assert losses(crossing) == ""


@pytest.mark.parametrize("client", PATHS)
def test_gemini_does_not_take_a_later_result_for_a_missing_one(client):
    turn = past_turn(client, {"a": READ, "b": READ}, {"b": "B"})
    results = accepted(ask(client, GEMINI, [GO, *turn]))["contents"][2]["parts"]
    assert [each["functionResponse"]["response"].get("output") for each in results] == [None, "B"]


@pairs
def test_an_image_in_a_result_follows_all_the_results(client, upstream):
    turn = past_turn(client, {"a": READ, "b": LS}, {"a": [IMAGES[client]], "b": "B"})
    request = accepted(ask(client, upstream, [GO, *turn]))
    label, image = request["contents"][-1]["parts"] if upstream == GEMINI else request["messages"][-1]["content"]
    assert (label["text"], image) == ("[Attached to the result of the tool call a]", IMAGES[upstream])


def test_a_failed_result_says_so():
    turn = past_turn(ANTHROPIC, {"a": LS}, {"a": "No such file"})
    turn[1]["content"][0]["is_error"] = True
    assert sent(ask(ANTHROPIC, CHAT, [GO, *turn]))["messages"][2]["content"] == "Error: No such file"
    (result,) = sent(ask(ANTHROPIC, GEMINI, [GO, *turn]))["contents"][2]["parts"]
    assert result["functionResponse"]["response"] == {"error": "No such file"}


def test_a_number_keeps_every_digit():
    turn = past_turn(ANTHROPIC, {"a": {"name": "Bash", "arguments": {"timeout": 10**30 + 1}}}, {"a": "A"})
    assert all(str(10**30 + 1).encode() in ask(ANTHROPIC, each, [GO, *turn]).request for each in (CHAT, GEMINI))


NAMED = {"type": "function", "function": {"name": "Bash"}}
CHOICES = {
    "none": {CHAT: "none", ANTHROPIC: {"type": "none"}, RESPONSES: "none", GEMINI: {"mode": "NONE"}},
    "any": {CHAT: "required", ANTHROPIC: {"type": "any"}, RESPONSES: "required", GEMINI: {"mode": "ANY"}},
    "named": {
        CHAT: NAMED,
        ANTHROPIC: {"type": "tool", "name": "Bash"},
        RESPONSES: {"type": "function", "name": "Bash"},
        GEMINI: {"mode": "ANY", "allowedFunctionNames": ["Bash"]},
    },
}


@pairs
@pytest.mark.parametrize("choice", CHOICES.values(), ids=CHOICES)
def test_tool_choice(client, upstream, choice):
    request = accepted(ask(client, upstream, tool_choice=choice[client]))
    assert (request.get("tool_choice") or request["toolConfig"]["functionCallingConfig"]) == choice[upstream]


@pytest.mark.parametrize(
    ("client", "choice"),
    [
        (CHAT, {"allowed_tools": {"mode": "auto", "tools": [NAMED]}}),
        (RESPONSES, {"mode": "auto", "tools": [{"type": "function", "name": "Bash"}]}),
    ],
)
def test_only_the_allowed_tools_are_shown(client, choice):
    request = sent(ask(client, GEMINI, tool_choice={"type": "allowed_tools", **choice}))
    assert ([each["name"] for each in request["tools"][0]["functionDeclarations"]], "toolConfig" in request) == (
        ["Bash"],
        False,
    )


def test_one_call_at_a_time():
    choice = {"type": "auto", "disable_parallel_tool_use": True}
    assert accepted(ask(ANTHROPIC, CHAT, tool_choice=choice))["parallel_tool_calls"] is False
    assert accepted(ask(RESPONSES, CHAT, parallel_tool_calls=False))["parallel_tool_calls"] is False
    assert "parallel_tool_calls" not in accepted(ask(RESPONSES, CHAT, parallel_tool_calls=False, tools=[]))


@pytest.mark.parametrize(
    ("client", "fields", "chat", "gemini"),
    [
        (ANTHROPIC, {"max_tokens": 9, "temperature": 0, "top_p": 0.5, "stop_sequences": ["X"]}, {"max_tokens": 9, "temperature": 0, "top_p": 0.5, "stop": ["X"]}, {"maxOutputTokens": 9, "temperature": 0, "topP": 0.5, "stopSequences": ["X"]}),
        (ANTHROPIC, {"top_k": 4}, {}, {"topK": 4}),
        (ANTHROPIC, {"max_tokens": 128000}, {"max_tokens": 65536}, {"maxOutputTokens": 65536}),
        (ANTHROPIC, {"thinking": {"type": "enabled", "budget_tokens": 2000}}, {"reasoning_effort": "medium"}, {"thinkingConfig": {"thinkingLevel": "HIGH", "includeThoughts": True}}),
        (ANTHROPIC, {"thinking": {"type": "adaptive", "display": "omitted"}, "output_config": {"effort": "max"}}, {"reasoning_effort": "high"}, {"thinkingConfig": {"thinkingLevel": "HIGH"}}),
        (ANTHROPIC, {"thinking": {"type": "disabled"}, "output_config": {"effort": "high"}}, {}, {"thinkingConfig": {"thinkingLevel": "LOW"}}),
        (ANTHROPIC, {"output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}}, {"response_format": {"type": "json_schema", "json_schema": {"name": "output", "schema": SCHEMA}}}, {"responseMimeType": "application/json", "responseJsonSchema": SCHEMA}),
        (RESPONSES, {"max_output_tokens": 9, "temperature": 1, "top_p": 1}, {"max_tokens": 9, "temperature": 1, "top_p": 1}, {"maxOutputTokens": 9, "temperature": 1, "topP": 1}),
        (RESPONSES, {"reasoning": {"effort": "low", "summary": "auto"}}, {"reasoning_effort": "low"}, {"thinkingConfig": {"thinkingLevel": "LOW", "includeThoughts": True}}),
        (RESPONSES, {"text": {"format": {"type": "json_object"}}}, {"response_format": {"type": "json_object"}}, {"responseMimeType": "application/json"}),
        (RESPONSES, {"text": {"format": {"type": "json_schema", "name": "n", "strict": True, "schema": SCHEMA}}}, {"response_format": {"type": "json_schema", "json_schema": {"name": "n", "strict": True, "schema": SCHEMA}}}, {"responseMimeType": "application/json", "responseJsonSchema": SCHEMA}),
        (RESPONSES, {"stream": True}, {"stream": True, "stream_options": {"include_usage": True}}, None),
        (CHAT, {"max_completion_tokens": 9, "stop": "X", "seed": 0, "presence_penalty": 0, "frequency_penalty": 1}, None, {"maxOutputTokens": 9, "stopSequences": ["X"], "seed": 0, "frequencyPenalty": 1}),
    ],
)  # fmt: skip
def test_settings(client, fields, chat, gemini):
    assert accepted(ask(client, GEMINI, tools=[], **fields)).get("generationConfig") == gemini
    if client != CHAT:
        assert accepted(ask(client, CHAT, tools=[], **fields)) == {
            "model": "qwen3-coder-plus",
            "messages": [GO],
            **chat,
        }


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("qwen/Qwen-Max", {"max_tokens": 8192, "reasoning_effort": "low"}),
        ("ollama/qwen3-coder", {"max_tokens": 128000}),
        ("ollama/gpt-oss:20b", {"max_tokens": 128000, "reasoning_effort": "low"}),
        ("openai/gpt-4.1", {"max_tokens": 32768}),
        ("openai/gpt-5", {"max_completion_tokens": 128000, "reasoning_effort": "low"}),
        ("gemini/gemini-2.0-flash", {"generationConfig": {"maxOutputTokens": 8192}}),
    ],
)
def test_settings_are_fitted_to_the_model(model, expected):
    crossing = ask(
        ANTHROPIC, CHAT, model=model, tools=[], max_tokens=128000, thinking={"type": "enabled", "budget_tokens": 1024}
    )
    assert {
        key: value for key, value in sent(crossing).items() if key not in ("model", "messages", "contents")
    } == expected
    assert ("lowered" in losses(crossing)) == ("128000" not in str(expected))
    assert "thinking" in losses(crossing)


def test_only_flash_models_stop_thinking():
    off = {"reasoning_effort": "none", "tools": []}
    assert sent(ask(CHAT, GEMINI, model="gemini/gemini-2.5-flash", **off))["generationConfig"] == {
        "thinkingConfig": {"thinkingBudget": 0}
    }
    assert "turning thinking off" in losses(ask(CHAT, GEMINI, model="gemini/gemini-2.5-pro", **off))


@pytest.mark.parametrize(
    ("client", "upstream", "fields", "loss"),
    [
        (CHAT, GEMINI, {"logit_bias": {"1": 1}}, "logit_bias"),
        (CHAT, GEMINI, {"history": [{**GO, "name": "Ann"}]}, "messages.name"),
        (CHAT, GEMINI, {"history": [GO, user({"type": "video_url"})]}, "a part of type video_url"),
        (CHAT, GEMINI, {"tools": [{"type": "function", "function": {"name": "f", "strict": True}}]}, "tools.strict"),
        (CHAT, GEMINI, {"tools": [{"type": "function", "function": {"name": "f", "examples": [1]}}]}, "tools.function.examples"),
        (CHAT, GEMINI, {"response_format": {"type": "json_schema", "json_schema": {"description": "d"}}}, "json_schema.description"),
        (ANTHROPIC, CHAT, {"top_k": 4}, "top_k"),
        (ANTHROPIC, CHAT, {"mcp_servers": [{}]}, "mcp_servers"),
        (ANTHROPIC, CHAT, {"history": [user({"type": "text", "text": "Go.", "cache_control": {"type": "ephemeral"}})]}, "text.cache_control"),
        (ANTHROPIC, CHAT, {"history": [GO, {"role": "assistant", "content": "{"}]}, "a prefill"),
        (ANTHROPIC, CHAT, {"history": [GO, {"role": "assistant", "content": [{"type": "redacted_thinking"}]}]}, "a block of type redacted_thinking"),
        (ANTHROPIC, GEMINI, {"tools": [{"name": "f"}, {"type": "web_search_20250305", "name": "s"}]}, "the built-in tool web_search_20250305"),
        (RESPONSES, CHAT, {"store": True}, "store"),
        (RESPONSES, CHAT, {"text": {"verbosity": "low"}}, "text.verbosity"),
        (RESPONSES, CHAT, {"history": [user({**IMAGES[RESPONSES], "detail": "original"})]}, "an image's detail"),
        (RESPONSES, CHAT, {"history": [GO, {"type": "web_search_call"}]}, "an input item of type web_search_call"),
    ],
)  # fmt: skip
def test_what_cannot_be_carried_is_reported(client, upstream, fields, loss):
    assert losses(ask(client, upstream, **fields)).startswith(f"not translated: {loss}")


@pytest.mark.parametrize(
    ("client", "fields", "words"),
    [
        (CHAT, {"n": 2}, "n must be 1"),
        (CHAT, {"data_sources": [{"type": "azure_search"}]}, "data_sources refers to"),
        (CHAT, {"functions": [{}]}, "declare them in tools"),
        (CHAT, {"tools": [{"type": "custom"}]}, 'Tools of type "custom"'),
        (CHAT, {"tool_choice": "required", "tools": []}, "has no tools"),
        (CHAT, {"history": [{"role": "function", "content": "x"}]}, 'The role "function"'),
        (CHAT, {"history": [{"role": "system", "content": "x"}]}, "besides the system prompt"),
        (CHAT, {"response_format": {"type": "grammar"}}, 'format "grammar"'),
        (ANTHROPIC, {"history": []}, "no message"),
        (ANTHROPIC, {"history": ["Go."]}, "messages must be a list of objects"),
        (ANTHROPIC, {"stop_sequences": 1}, "stop_sequences must be a list"),
        (ANTHROPIC, {"tool_choice": {"type": "tool", "name": "gone"}}, "names 'gone'"),
        (ANTHROPIC, {"tools": [{"type": "web_search_20250305", "name": "s"}]}, "None of the request's tools"),
        (ANTHROPIC, {"history": [user({"type": "image", "source": {"type": "file"}})]}, "toolmend stores nothing"),
        (RESPONSES, {"previous_response_id": "resp_1"}, "previous_response_id refers to"),
        (RESPONSES, {"background": True}, "background needs"),
        (RESPONSES, {"history": [{"id": "msg_1"}]}, "store: false"),
        (RESPONSES, {"history": [GO, {"type": "compaction", "encrypted_content": "gAAAAA"}]}, "another provider"),
        (RESPONSES, {"tool_choice": {"type": "web_search"}}, "is not known"),
    ],
)
def test_what_would_change_the_answer_is_refused(client, fields, words):
    with pytest.raises(Refused, match=words) as raised:
        ask(client, GEMINI, **fields)
    assert raised.value.status == 400


def test_tokens_are_estimated_from_all_that_the_model_reads():
    base = count_tokens({"messages": [GO]})
    assert count_tokens({"messages": [GO], "system": "x" * 3997}) == base + 1000
    assert count_tokens({"messages": [GO], "tools": TOOLS}) > base + 100
    large = {"type": "image", "source": {"type": "base64", "data": "x" * 10**6}}
    assert 1600 < count_tokens({"messages": [user(large)]}) < 1620


def test_the_documented_rule_fits_settings(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "reference/translation.md").read_text()
    (tmp_path / "vllm.yaml").write_text(page.partition("```yaml\n")[2].partition("```")[0])
    request = {
        "model": "vllm/llama-4",
        "input": "Go.",
        "stream": True,
        "max_output_tokens": 9000,
        "reasoning": {"effort": "low"},
    }
    crossing = route(Mender(tmp_path), PATHS[RESPONSES], json.dumps(request).encode())
    assert sent(crossing) == {"model": "llama-4", "messages": [GO], "stream": True, "max_tokens": 8192}
    assert all(each in losses(crossing) for each in ("8192", "reasoning_effort", "stream_options"))


@pytest.mark.parametrize("upstream", [CHAT, GEMINI])
def test_the_scripted_providers_refuse_a_history_that_was_not_mended(upstream):
    body = {"model": MODELS[upstream], "messages": [GO, past_turn(ANTHROPIC, {"a": LS}, {})[0], GO]}
    unmended = Translation(ANTHROPIC, upstream, body, "m", Report()).request
    assert list((refusals.gemini if upstream == GEMINI else refusals.chat)(json.loads(unmended)))


@pytest.mark.parametrize(("client", "path"), [(CHAT, "/v1/chat/completions"), (ANTHROPIC, "/v1/messages")])
def test_a_request_that_is_nested_too_deeply_gets_a_400(client, path):
    deep = b"[" * 5000 + b"]" * 5000
    tool = {CHAT: b'{"function": {"name": "f", "parameters": %s}}', ANTHROPIC: b'{"name": "f", "input_schema": %s}'}
    body = b'{"model": "qwen/m", "messages": [{"role": "user", "content": "Go."}], "tools": [%s]}' % tool[client] % deep
    with pytest.raises(Refused, match="nested too deeply") as refusal:
        route(Mender(), path, body)
    assert refusal.value.status == 400
