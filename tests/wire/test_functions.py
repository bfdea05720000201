"""Chat's older `functions`, with the openai SDK against a loopback upstream."""

import json

import openai
import pytest

import toolmend
from tests.support.exchanges import MENDER, body_of, mended
from tests.support.replies import Native, chat, reply, sse
from tests.support.tools import LS_TEXT, READ_TEXT, TOOLS, tool
from tests.support.upstream import Answer

SIZES = pytest.mark.parametrize("size", [0, 1, 6])
LS = Native("Bash", '{"command": "ls"}')
GO = {"role": "user", "content": "Go."}
CALLED = {"role": "assistant", "content": None, "function_call": {"name": "Bash", "arguments": '{"command": "ls"}'}}
RESULT = {"role": "function", "name": "Bash", "content": "a.txt"}


def older(parts, size, finish="function_call"):
    """As `reply`, in the older form."""
    whole, events = chat(parts, size or 1, False)
    for choice in [*whole["choices"], *(choice for each in events[:-1] for choice in each["choices"])]:
        message = choice.get("message") or choice["delta"]
        if "tool_calls" in message:
            message["function_call"] = message.pop("tool_calls")[0]["function"]
        if choice["finish_reason"] == "tool_calls":
            choice["finish_reason"] = finish
    return Answer(sse(events), "text/event-stream") if size else Answer(json.dumps(whole).encode())


def exchange(*messages, host="llm.example", mender=MENDER, **fields):
    body = {"model": "m", "messages": list(messages), "functions": TOOLS, **fields}
    return mender.exchange(f"https://{host}/v1/chat/completions", json.dumps(body))


@pytest.fixture(scope="module")
def sdk(upstream):
    with openai.OpenAI(base_url=f"{upstream.url}/v1", api_key="none", http_client=toolmend.http_client()) as client:
        yield client


def ask(sdk, size):
    asked = {"model": "m", "messages": [GO], "functions": TOOLS}
    if not size:
        return sdk.chat.completions.create(**asked).choices[0]
    with sdk.chat.completions.stream(**asked) as stream:
        return stream.get_final_completion().choices[0]


@SIZES
@pytest.mark.parametrize(
    ("make", "parts", "text"),
    [
        (older, [f"Look.\n{LS_TEXT}"], "Look.\n"),
        (older, [f"{LS_TEXT}\n{READ_TEXT}"], READ_TEXT),
        (older, [READ_TEXT, LS], READ_TEXT),
        (older, [Native("bash", "{'command': 'ls',}")], ""),
        (older, [Native("Bash", '{"command": "ls"}{"command": "pwd"}')], ""),
        (lambda parts, size: older(parts, size, "stop"), [LS], ""),
        (lambda parts, size: reply("openai-chat", parts, size), [LS, Native("get_time", "{}", "call_2")], ""),
    ],
)
def test_the_client_gets_one_function_call(sdk, upstream, make, parts, text, size):
    upstream.answer = make(parts, size)
    choice = ask(sdk, size)
    call = choice.message.function_call
    assert (call.name, json.loads(call.arguments)) == ("Bash", {"command": "ls"})
    assert (choice.finish_reason, choice.message.tool_calls) == ("function_call", None)
    assert (choice.message.content or "").strip() == text.strip()


@SIZES
@pytest.mark.parametrize("parts", [["Plain words."], ["Look.", LS]])
def test_what_needs_no_repair_passes_byte_for_byte(parts, size):
    begun = exchange(GO, CALLED, RESULT)
    answer = older(parts, size)
    assert mended(begun, answer) == body_of(answer)
    assert (begun.report.repairs, begun.report.errors, begun.report.warnings) == ([], [], [])


@pytest.mark.parametrize(
    ("choice", "lifted"), [("none", False), ({"name": "get_time"}, False), ({"name": "Bash"}, True)]
)
def test_the_choice_of_function_is_kept_to(choice, lifted):
    assert (b'"function_call"' in mended(exchange(GO, function_call=choice), older([LS_TEXT], 0))) == lifted


def test_a_call_that_is_left_out_is_reported():
    begun = exchange(GO)
    mended(begun, older([Native("Bash", '{"command": "ls"}{"command": "pwd"}')], 4))
    assert any("left out" in each for each in begun.report.warnings)


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([GO, CALLED, GO], [GO, CALLED, RESULT | {"content": "No result was recorded for this call."}, GO]),
        ([GO, CALLED, GO, RESULT], [GO, CALLED, RESULT, GO]),
        ([RESULT], [{"role": "user", "content": "[Result of the tool call Bash]\na.txt"}]),
        (
            [GO, CALLED | {"function_call": {"name": "Bash", "arguments": ""}}, RESULT],
            [GO, CALLED | {"function_call": {"name": "Bash", "arguments": "{}"}}, RESULT],
        ),
    ],
)
def test_a_history_is_mended_in_its_own_form(messages, expected):
    assert json.loads(exchange(*messages).request)["messages"] == expected


@SIZES
def test_names_and_schemas_are_fitted_and_changed_back(size):
    past = [GO, CALLED | {"function_call": {"name": "a.b", "arguments": "{}"}}, RESULT | {"name": "a.b"}]
    functions = [tool("a.b", tags={"type": "array"})]
    begun = exchange(*past, host="api.openai.com", model="gpt-4o", functions=functions, function_call={"name": "a.b"})
    sent = json.loads(begun.request)
    assert "items" in sent["functions"][0]["parameters"]["properties"]["tags"]
    assert (begun.request.count(b'"a_b"'), begun.request.count(b'"a.b"')) == (4, 0)
    out = mended(begun, older([Native("a_b", "{}")], size))
    assert b'"function_call":{"name":"a.b"' in out


def test_tools_by_prompt_leave_nothing_of_functions():
    begun = exchange(GO, CALLED, RESULT, mender=toolmend.Mender(provider="prompt"), function_call={"name": "Bash"})
    sent = json.loads(begun.request)
    assert list(sent) == ["model", "messages"]
    assert [(each["role"], len(each)) for each in sent["messages"]] == [
        ("system", 2),
        ("user", 2),
        ("assistant", 2),
        ("user", 2),
    ]
    assert b'"function_call":{"name":"Bash"' in mended(begun, older([LS_TEXT], 0))


@pytest.mark.parametrize("size", [0, 6])
def test_the_model_is_asked_again(sdk, upstream, size):
    script = iter([older([Native("Bash", "{}")], size), older([LS], size)])
    upstream.answer = lambda _: next(script)
    message = ask(sdk, size).message
    assert (json.loads(message.function_call.arguments), message.tool_calls) == ({"command": "ls"}, None)
