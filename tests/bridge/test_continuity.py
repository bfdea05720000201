"""What a client or an upstream gave on one turn is understood on the next."""

import json

import pytest

from tests.bridge.talk import ANTHROPIC, CHAT, GEMINI, GO, MENDER, RESPONSES, answers, ask, echoed, read, relay, sent
from toolmend.bridge.routes import Refused

CALL = {"index": 0, "id": "call_0", "type": "function", "function": {"name": "f", "arguments": '{"a":1}'}}


def chat_reply(crossing, *deltas, reason="stop", reply_id="one"):
    choices = [*({"delta": each} for each in deltas), {"delta": {}, "finish_reason": reason}]
    chunks = [f"data: {json.dumps({'id': reply_id, 'choices': [each]})}\n\n".encode() for each in choices]
    return relay(crossing, chunks)


@pytest.mark.parametrize(
    ("client", "fields", "restarts"),
    [
        (ANTHROPIC, {}, False),
        (ANTHROPIC, {"thinking": {"type": "adaptive"}}, True),
        (RESPONSES, {"reasoning": {"effort": "low"}}, True),
    ],
)
def test_reasoning_details_go_back_whole(client, fields, restarts):
    mender = MENDER.anew()
    fields = {"model": "openrouter/google/gemini-3.8-flash", "tools": [], "stream": True, **fields}
    text = {"type": "reasoning.text", "index": 0}
    encrypted = {"type": "reasoning.encrypted", "index": 0, "data": "c2ln", "id": "call_0"}
    fragments = [text | {"text": "Let "}, text | {"text": "me."}, text | {"signature": "s"}, encrypted]
    first = ask(client, CHAT, mender=mender, **fields)
    deltas = [{"reasoning_details": [each]} for each in fragments]
    heard = read(first, chat_reply(first, *deltas, {"tool_calls": [CALL]}))
    history = [GO, *echoed(client, heard), *answers(client, {"call_0": "done"})]
    message = sent(ask(client, CHAT, history, None if restarts else mender, **fields))["messages"][1]
    assert message["reasoning_details"] == [text | {"text": "Let me.", "signature": "s"}, encrypted]
    assert "extra_content" not in message["tool_calls"][0]


def test_a_reference_finds_its_own_item_though_the_upstream_repeats_its_ids():
    mender = MENDER.anew()
    crossing = ask(RESPONSES, CHAT, mender=mender, tools=[])
    items = read(crossing, chat_reply(crossing, {"content": "Mine."}, {"tool_calls": [CALL]})).items
    other = ask(RESPONSES, CHAT, mender=mender, tools=[])
    chat_reply(other, {"tool_calls": [CALL | {"function": {"name": "f", "arguments": '{"a":2}'}}]}, reply_id="two")
    references = [{"type": "item_reference", "id": each["id"]} for each in items]
    results = answers(RESPONSES, {"call_0": "done"})
    by_reference = ask(RESPONSES, CHAT, [GO, *references, *results], mender)
    assert by_reference.request == ask(RESPONSES, CHAT, [GO, *items, *results], mender).request


def test_nothing_is_kept_for_a_client_that_says_not_to_store():
    mender = MENDER.anew()
    crossing = ask(RESPONSES, CHAT, mender=mender, store=False)
    (item,) = read(crossing, chat_reply(crossing, {"content": "Mine."})).items
    with pytest.raises(Refused, match="store: false"):
        ask(RESPONSES, CHAT, [GO, {"id": item["id"]}], mender)


def test_a_compaction_gives_one_item_that_any_upstream_can_read():
    crossing = ask(RESPONSES, CHAT, [GO, {"type": "compaction_trigger"}])
    assert sent(crossing)["tool_choice"] == "none"
    assert "summary" in sent(crossing)["messages"][-1]["content"]
    items = read(crossing, chat_reply(crossing, {"reasoning_content": "Hm."}, {"content": "We built it."})).items
    assert [each["type"] for each in items] == ["compaction"]
    assert b"We built it." in ask(RESPONSES, GEMINI, [*items, GO]).request


@pytest.mark.parametrize(
    ("delta", "reason"),
    [({"content": " "}, "stop"), ({"content": "We"}, "length"), ({"content": "Wait.", "tool_calls": [CALL]}, "stop")],
)
def test_a_compaction_without_a_whole_summary_is_an_error(delta, reason):
    crossing = ask(RESPONSES, CHAT, [GO, {"type": "compaction_trigger"}])
    assert "whole summary" in read(crossing, chat_reply(crossing, delta, reason=reason)).error["message"]


@pytest.mark.parametrize(("summary", "first"), [("We built it.", "We built it.\n\nNext."), (None, "Go.\n\nNext.")])
def test_anthropics_summary_replaces_what_came_before(summary, first):
    compacted = {"role": "assistant", "content": [{"type": "compaction", "content": summary}]}
    (message,) = sent(ask(ANTHROPIC, CHAT, [GO, compacted, {"role": "user", "content": "Next."}]))["messages"]
    assert message["content"].endswith(first)
    assert ("Go." in message["content"]) == (summary is None)


def test_tools_are_added_and_removed_in_the_conversation():
    def tool(name):
        return {"name": name, "input_schema": {"type": "object"}}

    def change(kind, name):
        return {"type": f"tool_{kind}", "tool": {"type": "tool_reference", "name": name}}

    defined = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool("new")}}
    history = [
        {"role": "assistant", "content": [{"type": "compaction", "content": "So far.", "tool_changes": [defined]}]},
        {"role": "system", "content": [change("removal", "a"), change("removal", "b"), change("addition", "a")]},
    ]
    declared = sent(ask(ANTHROPIC, CHAT, history, tools=[tool("a"), tool("b")]))["tools"]
    assert [each["function"]["name"] for each in declared] == ["a", "new"]
