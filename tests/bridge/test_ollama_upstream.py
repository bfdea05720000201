"""Translation to Ollama's own API, which a long request gets."""

import json

import pytest

from tests.bridge.talk import ANTHROPIC, CHAT, DECLARED, cross, hear, losses, past_turn, sent
from tests.support.replies import Native, Thought, reply

LONG = {"role": "user", "content": "Keep the rules. " * 1200}
LS = {"name": "Bash", "arguments": {"command": "ls"}}


def ask(client, history=(), model="ollama/m", **fields):
    return cross(client, {"model": model, "messages": [LONG, *history], "tools": DECLARED[client], **fields})


def test_settings_go_where_ollama_reads_them():
    wanted = {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "object"}}}
    crossing = ask(CHAT, tools=[], max_tokens=9, temperature=0, top_k=3, stop="END", response_format=wanted)
    assert crossing.url == "http://127.0.0.1:11434/api/chat"
    assert sent(crossing) == {
        "model": "m",
        "messages": [LONG],
        "stream": False,
        "options": {"top_k": 3, "temperature": 0, "stop": ["END"], "num_predict": 9},
        "format": {"type": "object"},
        "truncate": False,
    }
    assert not losses(crossing)


def test_a_past_call_has_an_object_and_its_result_names_the_tool():
    assert sent(ask(ANTHROPIC, past_turn(ANTHROPIC, {"c1": LS}, {"c1": "a.txt"})))["messages"][1:] == [
        {"role": "assistant", "content": "", "tool_calls": [{"id": "c1", "function": LS}]},
        {"role": "tool", "content": "a.txt", "tool_call_id": "c1", "tool_name": "Bash"},
    ]


def test_past_arguments_that_are_no_object_are_mended():
    made = {"id": "c1", "type": "function", "function": {"name": "Bash", "arguments": '{"command": "l'}}
    history = [{"role": "assistant", "tool_calls": [made]}, {"role": "tool", "tool_call_id": "c1", "content": "no"}]
    assert isinstance(sent(ask(CHAT, history))["messages"][1]["tool_calls"][0]["function"]["arguments"], dict)


def test_an_image_goes_along_and_a_file_becomes_a_note():
    source = {"type": "base64", "data": "QUJD"}
    parts = [
        {"type": "image", "source": source | {"media_type": "image/png"}},
        {"type": "document", "source": source | {"media_type": "application/pdf"}},
    ]
    crossing = ask(ANTHROPIC, [{"role": "user", "content": parts}])
    (message,) = sent(crossing)["messages"]
    assert (message["images"], "A file was left out" in message["content"]) == (["QUJD"], True)
    assert "a file, which Ollama does not take" in losses(crossing)


@pytest.mark.parametrize(
    ("choice", "shown"), [({"type": "tool", "name": "Bash"}, ["Bash"]), ({"type": "none"}, [])], ids=["named", "none"]
)
def test_the_model_sees_only_the_tools_that_it_may_call(choice, shown):
    tools = sent(ask(ANTHROPIC, tool_choice=choice)).get("tools", [])
    assert [each["function"]["name"] for each in tools] == shown


@pytest.mark.parametrize(
    ("model", "thinking", "think", "effort"),
    [
        ("qwen3", {"type": "disabled"}, False, "none"),
        ("qwen3", {"type": "enabled", "budget_tokens": 1024}, None, None),
        ("gpt-oss:20b", {"type": "enabled", "budget_tokens": 1024}, "low", "low"),
    ],
)
def test_thinking_can_be_turned_off_on_both_paths(model, thinking, think, effort):
    assert sent(ask(ANTHROPIC, model=f"ollama/{model}", thinking=thinking)).get("think") == think
    short = ask(ANTHROPIC, model=f"ollama/{model}", thinking=thinking, messages=[{"role": "user", "content": "Hi"}])
    assert sent(short).get("reasoning_effort") == effort


@pytest.mark.parametrize("size", [0, 3])
def test_a_reply_with_reasoning_text_and_a_call_goes_there_and_back(size):
    thinking = {"type": "enabled", "budget_tokens": 1024}
    parts = [Thought("Hm."), "Looking.", Native("Bash", json.dumps(LS["arguments"]))]
    heard = hear(ask(ANTHROPIC, stream=bool(size), thinking=thinking), reply("ollama", parts, size))
    assert (heard.thought, heard.text, heard.calls, heard.ending) == ("Hm.", "Looking.", [LS], "tool_use")
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": heard.ids[0], "content": "a"}]}
    again = ask(ANTHROPIC, [{"role": "assistant", "content": heard.items}, result])
    assert sent(again)["messages"][1]["thinking"] == "Hm."


def test_a_stream_with_no_last_line_is_an_error():
    answer = reply("ollama", ["So far"], 3)
    answer.body.pop()
    assert "ended before it was complete" in hear(ask(ANTHROPIC, stream=True), answer).error["message"]
