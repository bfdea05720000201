"""Item ids that OpenAI would refuse, and custom tools for a server that takes only functions."""

import json

import pytest

from tests.support.exchanges import MENDER, events_in
from toolmend.wire.responses.events import item_events

ASK = {"role": "user", "content": "Go."}
CALL = {"type": "function_call", "call_id": "c1", "name": "f", "arguments": "{}"}
RESULT = {"type": "function_call_output", "call_id": "c1", "output": "ok"}
REPLY = {"type": "message", "role": "assistant", "content": "Done."}
THOUGHT = {"type": "reasoning", "summary": []}
SEALED = {**THOUGHT, "encrypted_content": "abc"}
CUSTOM = {"type": "custom", "name": "edit.file", "format": {"type": "grammar", "syntax": "lark", "definition": "a: b"}}


def begin(model, **fields):
    return MENDER.exchange("https://llm.example/v1/responses", json.dumps({"model": model, **fields}))


def named(item, item_id):
    return {**item, "id": item_id}


@pytest.mark.parametrize(
    ("model", "store", "before", "after"),
    [
        ("gpt-4o", True, [named(CALL, "call_1"), RESULT], [CALL, RESULT]),
        ("gpt-4o", True, [named(REPLY, "msg_" + "a" * 61)], [REPLY]),
        ("gpt-4o", True, [named(REPLY, ""), named(REPLY, "msg_1"), named(REPLY, "msg_1")], [REPLY, named(REPLY, "msg_1"), REPLY]),
        ("gpt-4o", True, [named(CALL, "fc_1"), RESULT], None),
        ("gpt-5", True, [named(CALL, "fc_1"), RESULT], [CALL, RESULT]),
        ("gpt-5", True, [named(THOUGHT, "rs_1"), named(CALL, "fc_1"), RESULT], None),
        ("gpt-5", True, [{"type": "item_reference", "id": "rs_1"}, named(REPLY, "msg_1")], None),
        ("gpt-5", False, [named(THOUGHT, "rs_1"), named(CALL, "fc_1"), RESULT], [CALL, RESULT]),
        ("gpt-5", False, [named(SEALED, "rs_1"), CALL, RESULT], None),
        ("gpt-5", False, [named(SEALED, "x" * 400), CALL, RESULT], [SEALED, CALL, RESULT]),
        ("gpt-5", True, [named(THOUGHT, "rs_1"), named(THOUGHT, "rs_2"), ASK], [ASK]),
        ("gpt-5", True, [named(THOUGHT, "rs_1"), named(REPLY, "item_1")], [REPLY]),
        ("grok-4", True, [named(CALL, "call_1"), RESULT], None),
    ],
)  # fmt: skip
def test_item_ids(model, store, before, after):
    begun = begin(model, store=store, input=[ASK, *before])
    assert json.loads(begun.request)["input"] == [ASK, *(after or before)]
    assert bool(begun.report.repairs) == bool(after)


def test_a_custom_tool_goes_out_as_a_function_with_its_past():
    past = [
        {"type": "custom_tool_call", "id": "ctc_1", "call_id": "c1", "name": "edit.file", "input": "a\nb"},
        {"type": "custom_tool_call_output", "call_id": "c1", "output": "ok"},
    ]
    fields = {"tools": [CUSTOM], "input": [ASK, *past], "tool_choice": {"type": "custom", "name": "edit.file"}}
    body = json.loads(begin("deepseek-v4-flash", **fields).request)
    (tool,) = body["tools"]
    assert (tool["type"], tool["parameters"]["required"], "format" in tool) == ("function", ["input"], False)
    assert "a: b" in tool["description"]
    assert body["tool_choice"] == {"type": "function", "name": tool["name"]}
    assert body["input"][1:] == [{**CALL, "name": tool["name"], "arguments": '{"input":"a\\nb"}'}, RESULT]
    assert not begin("gpt-5", tools=[CUSTOM], input=[ASK]).report.repairs


def answered(arguments, streams):
    begun = begin("deepseek-v4-flash", tools=[CUSTOM], input=[ASK], tool_choice={"type": "custom", "name": "edit.file"})
    body = json.loads(begun.request)
    call = {**CALL, "id": "fc_1", "name": body["tools"][0]["name"], "arguments": arguments}
    response = {
        "id": "r",
        "status": "completed",
        "output": [call],
        **{key: body[key] for key in ("tools", "tool_choice")},
    }
    if not streams:
        return begun, json.loads(begun.mend_reply(json.dumps(response))), []
    events = [*item_events(call, 0), {"type": "response.completed", "response": response}]
    text = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
    *events, last = events_in(begun.mend_reply(text.encode(), "text/event-stream"))
    return begun, last["response"], events


@pytest.mark.parametrize("streams", [False, True])
def test_its_call_is_changed_back(streams):
    begun, response, events = answered('{"input": "x\\ny"}', streams)
    item = {"type": "custom_tool_call", "id": "ctc_1", "call_id": "c1", "name": "edit.file", "input": "x\ny"}
    assert response["output"] == [item]
    assert (response["tools"], response["tool_choice"]) == ([CUSTOM], {"type": "custom", "name": "edit.file"})
    assert events == (list(item_events(item, 0)) if streams else [])
    assert not begun.report.errors


@pytest.mark.parametrize("arguments", ["{}", '{"input": "x', '{"input": "x", "path": "y"}', '{"input": 1}'])
def test_no_input_is_guessed(arguments):
    begun, response, _ = answered(arguments, streams=False)
    assert [(each["type"], each["arguments"]) for each in response["output"]] == [("function_call", arguments)]
    assert begun.report.errors
