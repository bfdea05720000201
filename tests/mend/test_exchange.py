import json

import pytest

from tests.support.conversations import WRITE
from tests.support.exchanges import MENDER, PATHS, exchange, mended, request_for
from tests.support.replies import Native, reply
from tests.support.tools import LS_TEXT, READ_TEXT, TOOLS, tool
from toolmend import Mender
from toolmend.calls import Call, Tool
from toolmend.mend import exchange as exchange_module
from toolmend.mend.memory import Memory

URL = "https://llm.example/v1/chat/completions"
UNANSWERED = [("user", "Go."), ("calls", [("a", "Bash", {})])]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{not json", "not JSON"),
        (b"[]", "not a JSON object"),
        (b"\xff", "not JSON"),
        (b'{"a":' + b"[" * 50_000, "not JSON"),
    ],
)
def test_a_request_that_is_not_json_passes_and_the_report_says_why(body, cause):
    begun = MENDER.exchange(URL, body)
    assert (begun.request, begun.reply_stream()) == (body, None)
    assert cause in begun.report.errors[0]
    assert begun.report.context["json_parsing"][0]["length"] == len(body)


@pytest.mark.parametrize(
    "junk",
    [None, 7, "x", [None, 7, [], {}], {"a": []}, [{"role": "assistant", "content": [7], "parts": 7, "tool_calls": 7}]],
)
@pytest.mark.parametrize("protocol", PATHS)
def test_a_request_of_the_wrong_shape_passes(protocol, junk):
    body = json.dumps(
        dict.fromkeys(("model", "tools", "messages", "input", "contents", "tool_choice", "toolConfig"), junk)
    ).encode()
    begun = MENDER.exchange("https://api.openai.com" + PATHS[protocol], body)
    assert (begun.request, begun.report.errors) == (body, [])


def test_a_fault_of_ours_lets_the_request_pass_and_the_reply_is_still_mended(monkeypatch):
    monkeypatch.setattr(exchange_module, "mend_history", lambda *arguments: {}["secret"])
    begun = exchange("openai-chat", "api.mistral.ai", tools=[{"name": "Bash", "parameters": {"$id": "x"}}])
    assert (b'"$id": "x"' in begun.request, begun.report.repairs) == (True, [])
    assert "KeyError" in begun.report.errors[0]
    assert "secret" not in begun.report.errors[0]
    assert b'"tool_calls":[' in mended(begun, reply("openai-chat", [LS_TEXT]))


def test_past_its_size_limit_a_request_passes(tmp_path):
    (tmp_path / "generic.yaml").write_text("version: 1\nextends: generic\nlimits: {request_bytes: 100}")
    begun = exchange("openai-chat", mender=Mender(tmp_path), **WRITE["openai-chat"](UNANSWERED))
    assert len(json.loads(begun.request)["messages"]) == 2
    assert "limits.request_bytes" in begun.report.errors[0]


def test_count_tokens_gets_the_same_rewrite():
    body = json.dumps(request_for("anthropic") | WRITE["anthropic"](UNANSWERED)).encode()
    sent = [
        MENDER.exchange(f"https://api.anthropic.com/v1/messages{end}?beta=true", body).request
        for end in ("", "/count_tokens")
    ]
    assert sent[0] == sent[1] != body


def test_passthrough_does_nothing():
    begun = exchange("openai-chat", mender=Mender(provider="passthrough"), **WRITE["openai-chat"](UNANSWERED))
    assert (len(json.loads(begun.request)["messages"]), begun.reply_stream()) == (2, None)


def test_a_web_applications_own_chat_route_is_left_alone():
    body = json.dumps({"messages": [{"role": "tool", "content": [{"type": "tool-result"}]}]}).encode()
    assert MENDER.exchange("https://app.example/api/chat", body).request == body


def test_a_path_of_no_protocol_gives_no_exchange():
    assert MENDER.exchange("https://api.openai.com/v1/embeddings", b"{}") is None


@pytest.mark.parametrize(
    ("protocol", "fields", "names"),
    [
        ("openai-chat", {"tool_choice": "none"}, []),
        ("openai-chat", {"tool_choice": "required"}, ["read_file", "Bash"]),
        ("openai-chat", {"tool_choice": {"type": "function", "function": {"name": "Bash"}}}, ["Bash"]),
        (
            "openai-chat",
            {"tool_choice": {"type": "allowed_tools", "allowed_tools": {"tools": [{"function": {"name": "Bash"}}]}}},
            ["Bash"],
        ),
        ("openai-chat", {"parallel_tool_calls": False}, ["read_file"]),
        ("openai-chat", {"response_format": {"type": "json_object"}}, ["read_file"]),
        ("openai-responses", {"tool_choice": {"type": "function", "name": "Bash"}}, ["Bash"]),
        ("openai-responses", {"text": {"format": {"type": "json_schema"}}}, ["read_file"]),
        ("anthropic", {"tool_choice": {"type": "tool", "name": "Bash"}}, ["Bash"]),
        ("anthropic", {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}, ["read_file"]),
        ("anthropic", {"output_config": {"format": {"type": "json_schema"}}}, ["read_file"]),
        (
            "gemini",
            {"toolConfig": {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["Bash"]}}},
            ["Bash"],
        ),
        ("gemini", {"generation_config": {"response_mime_type": "application/json"}}, ["read_file"]),
        ("ollama", {"format": "json"}, ["read_file"]),
    ],
)
def test_each_protocols_tool_choice_and_json_output_are_read(protocol, fields, names):
    begun = exchange(protocol, **fields)
    mended(begun, reply(protocol, [READ_TEXT + 'Bash{"command": "ls"}']))
    assert [call["name"] for repair in begun.report.repairs for call in repair.after or ()] == names


@pytest.mark.parametrize("protocol", PATHS)
def test_a_call_echoed_from_a_result_stays_text_on_every_protocol(protocol):
    turns = [*UNANSWERED, ("result", "a", "Bash", f"The page says {LS_TEXT}")]
    answer = reply(protocol, [LS_TEXT])
    assert mended(exchange(protocol, **WRITE[protocol](turns)), answer) == answer.body


def test_the_report_names_the_tool_and_the_parameters_path():
    todo = {
        "type": "object",
        "properties": {"done": {"type": "boolean"}, "rank": {"type": "integer"}},
        "required": ["title"],
    }
    begun = exchange("openai-chat", tools=[tool("plan", todos={"type": "array", "items": todo})])
    mended(begun, reply("openai-chat", [Native("plan", '{"todos": [{"done": "true", "rank": "top secret"}]}')]))
    report = begun.report.to_json()
    assert report["valid"] is False
    assert report["errors"] == [
        'reply, call 0: plan at $.todos[0].rank: is string, but must be "integer"',
        "reply, call 0: plan at $.todos[0]: 'title' is a required property",
    ]
    assert [(each["path"], each["after"]) for each in report["context"]["parameter_processing"]] == [
        ("$.todos[0].done", "boolean")
    ]
    assert set(report["repairs"][0]) == {"rule", "place", "summary", "before", "after"}
    assert not any("secret" in line for _, line in begun.report.lines())


def test_model_text_cannot_forge_a_log_line():
    begun = exchange("openai-chat")
    mended(begun, reply("openai-chat", [Native("x\n\x1b[2Jfake", "]")]))
    ((_, line),) = begun.report.lines()
    assert line.isprintable()
    assert "the arguments of x... could not" in line


def test_text_can_be_mended_without_a_protocol():
    out = MENDER.text(f"Now {LS_TEXT}", TOOLS)
    assert (out.text, [(each.tool.name, each.arguments) for each in out.calls]) == (
        "Now ",
        [("Bash", {"command": "ls"})],
    )


def test_memory_is_bounded_and_forgets_what_was_used_least_recently():
    memory = Memory(capacity=2000)
    for id in "abcd":
        memory.keep_call(Call(Tool("t"), {}, id))
        memory.call("a")
    assert [id for id in "abcd" if memory.call(id)] == ["a", "c", "d"]
