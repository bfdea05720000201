"""The forms in which Codex declares and calls its tools."""

import pytest

from tests.bridge.talk import CHAT, GEMINI, GO, RESPONSES, ask, hear, losses, sent
from tests.support.replies import Native, reply
from toolmend.bridge.routes import Refused

OBJECT = {"type": "object", "properties": {"q": {"type": "string"}}}
EXEC = {"type": "custom", "name": "exec", "format": {"type": "grammar", "syntax": "lark", "definition": "start: /.+/"}}
SEARCH = {"type": "tool_search", "execution": "client", "description": "Find tools.", "parameters": OBJECT}


def group(name, *tools, **more):
    listed = [
        {"type": "function", "name": each, "parameters": OBJECT} if isinstance(each, str) else each for each in tools
    ]
    return {"type": "namespace", "name": name, "tools": listed, **more}


ADDED = {
    "type": "additional_tools",
    "tools": [
        group("functions", EXEC),
        group("mail", "find", "send", description="For letters."),
        group("files", "find"),
    ],
}


def codex(upstream, *later, **fields):
    return ask(RESPONSES, upstream, [ADDED, GO, *later], **{"tools": None, **fields})


def declared(crossing):
    return {each["function"]["name"]: each["function"] for each in sent(crossing)["tools"]}


def test_tools_become_plain_functions():
    functions = declared(crossing := codex(CHAT))
    assert {name: each["description"] for name, each in functions.items()} == {
        "exec": "`input` must match this lark grammar:\nstart: /.+/",
        "mail__find": "It is in the namespace mail.\n\nFor letters.",
        "send": "It is in the namespace mail.",
        "files__find": "It is in the namespace files.",
    }
    assert functions["exec"]["parameters"]["required"] == ["input"]
    assert "a custom tool's grammar" in losses(crossing)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("upstream", [CHAT, GEMINI])
@pytest.mark.parametrize(
    ("part", "item", "flat"),
    [
        (Native("files__find", '{"q":"a"}'), {"type": "function_call", "namespace": "files", "name": "find", "arguments": '{"q":"a"}'}, "files__find"),
        (Native("mail.send", "{}"), {"type": "function_call", "namespace": "mail", "name": "send"}, "send"),
        (Native("exec", '{"input":"a(\\"b\\")\\n"}'), {"type": "custom_tool_call", "namespace": "functions", "name": "exec", "input": 'a("b")\n'}, "exec"),
        (Native("exec", '{"code":"a()"}'), {"type": "custom_tool_call", "input": "a()"}, "exec"),
        ('<tool_call>{"name": "exec", "arguments": {"input": "a()"}}</tool_call>', {"type": "custom_tool_call", "input": "a()"}, "exec"),
    ],
)  # fmt: skip
def test_a_call_goes_to_the_clients_tool_and_back(upstream, stream, part, item, flat):
    (made,) = hear(codex(upstream, stream=stream), reply(upstream, [part], 3 * stream)).items
    assert made == made | item
    result = {"type": f"{made['type']}_output", "call_id": made["call_id"], "output": "Done."}
    _, call, answer = sent(codex(CHAT, made, result))["messages"]
    assert (call["tool_calls"][0]["function"]["name"], answer["content"]) == (flat, "Done.")


def test_no_input_is_guessed_for_a_custom_tool():
    heard = hear(crossing := codex(CHAT), reply(CHAT, [Native("exec", '{"a":"x","b":"y"}')]))
    assert ([each["type"] for each in heard.items], heard.text) == (
        ["message"],
        '[Unreadable call to exec: {"a":"x","b":"y"}]',
    )
    assert "became text" in crossing.report.errors[-1]


def test_a_name_that_is_taken_is_not_taken_again():
    assert {"files__find", "files__find_"} < declared(
        codex(CHAT, tools=[{"type": "function", "name": "files__find"}])
    ).keys()


@pytest.mark.parametrize("stream", [False, True])
def test_a_search_for_tools_that_the_client_runs(stream):
    first = ask(RESPONSES, CHAT, tools=[SEARCH], stream=stream)
    (made,) = hear(first, reply(CHAT, [Native("tool_search", '{"q":"mail"}')], 3 * stream)).items
    assert made == made | {"type": "tool_search_call", "execution": "client", "arguments": {"q": "mail"}}

    found = {
        "type": "tool_search_output",
        "execution": "client",
        "call_id": made["call_id"],
        "tools": [group("mail", "send")],
    }
    second = ask(RESPONSES, CHAT, [GO, made, found], tools=[SEARCH])
    assert list(declared(second)) == ["tool_search", "send"]
    assert sent(second)["messages"][2] == {
        "role": "tool",
        "tool_call_id": "call_1",
        "content": "These tools are now available: send.",
    }


def test_a_sub_agent_gets_its_task():
    def task(content):
        parts = [
            {"type": "input_text", "text": "Payload:"},
            {"type": "encrypted_content", "encrypted_content": content},
        ]
        return ask(RESPONSES, CHAT, [{"type": "agent_message", "author": "/root", "content": parts}])

    assert sent(task("List the files."))["messages"] == [{"role": "user", "content": "Payload:\n\nList the files."}]
    with pytest.raises(Refused, match="encrypted for OpenAI's models"):
        task("gAAAAABo")
