"""What is particular to Responses."""

import json

import pytest

from tests.support import sdks
from tests.support.exchanges import body_of, events_in, exchange, mended
from tests.support.replies import Native, Thought, reply, responses, sse
from tests.support.tools import LS, LS_TEXT, READ, TOOLS
from tests.support.upstream import Answer
from toolmend import Mender

PROTOCOL = "openai-responses"
GROUPED = [
    {"type": "web_search"},
    {
        "type": "namespace",
        "name": "shell",
        "tools": [{"type": "function", **TOOLS[2]}, {"type": "custom", "name": "exec"}],
    },
]


def output_for(text, **fields):
    return json.loads(mended(exchange(PROTOCOL, tools=[], **fields), reply(PROTOCOL, [text])))["output"]


@pytest.mark.parametrize("name", ["Bash", "shell.Bash", "shell__bash"])
def test_a_tool_in_a_namespace_of_an_additional_tools_item(name):
    (item,) = output_for(LS_TEXT.replace("Bash", name), input=[{"type": "additional_tools", "tools": GROUPED}])
    assert (item["type"], item["namespace"], item["name"]) == ("function_call", "shell", "Bash")


def test_a_custom_tool_takes_one_string_as_its_input(proxy, upstream):
    upstream.answer = reply(PROTOCOL, ['<tool_call>{"name": "exec", "arguments": {"code": "a\\nb"}}</tool_call>'], 5)
    with sdks.openai_client(proxy.url).responses.stream(model="m", input="Go.", tools=GROUPED) as live:
        deltas = [each.delta for each in live if each.type == "response.custom_tool_call_input.delta"]
        (item,) = live.get_final_response().output
    assert (item.type, item.name, item.input, deltas) == ("custom_tool_call", "exec", "a\nb", ["a\nb"])


def test_a_custom_tool_with_two_arguments_stays_text():
    text = '<tool_call>{"name": "exec", "arguments": {"code": "a", "cwd": "b"}}</tool_call>'
    (item,) = output_for(text, input=[{"type": "additional_tools", "tools": GROUPED}])
    assert item["content"][0]["text"] == text


@pytest.mark.parametrize(
    "kept", [("output_item.done",), ("output_item.added", "output_text.done", "output_item.done"), ()]
)
def test_text_that_comes_with_no_deltas(kept):
    _, events = responses([f"Now {LS_TEXT}"], 5, False)
    sparse = [each for each in events if each["type"].endswith((*kept, "created", "completed"))]
    out = events_in(mended(exchange(PROTOCOL), Answer(sse(sparse), "text/event-stream")))
    message, call = out[-1]["response"]["output"]
    assert (message["content"][0]["text"], call["name"]) == ("Now ", "Bash")
    assert out[-2] == {**out[-2], "type": "response.output_item.done", "output_index": 1, "item": call}
    assert "tool_call>" not in json.dumps(out)


def next_turn(mender, lifted, *items):
    output = {"type": "function_call_output", "call_id": lifted["call_id"], "output": "a.txt"}
    native = {"type": "function_call_output", "call_id": "call_stored", "output": "12:00"}
    return json.loads(
        exchange(PROTOCOL, mender=mender, previous_response_id="resp_1", input=[*items, output, native]).request
    )["input"]


def test_a_lifted_call_works_under_previous_response_id():
    mender = Mender()
    (lifted,) = json.loads(mended(exchange(PROTOCOL, mender=mender), reply(PROTOCOL, [LS_TEXT])))["output"]
    call = {key: lifted[key] for key in ("type", "arguments", "call_id", "name")}
    for sent_back in ([], [{"type": "item_reference", "id": lifted["id"]}]):
        restored, *outputs = next_turn(mender, lifted, *sent_back)
        assert restored == call
        assert [each["call_id"] for each in outputs] == [lifted["call_id"], "call_stored"]
    assert next_turn(Mender(), lifted, lifted)[0] == {**call, "status": "completed"}

    forgotten, native = next_turn(Mender(), lifted)
    assert (forgotten["role"], native["call_id"]) == ("user", "call_stored")
    assert "a.txt" in forgotten["content"][0]["text"]


@pytest.mark.parametrize("status", ["queued", "in_progress"])
def test_a_background_response_is_no_error(status):
    body = json.dumps({"id": "resp_1", "object": "response", "status": status, "background": True, "output": []})
    begun = exchange("openai-responses")
    assert (begun.mend_reply(body), begun.report.errors) == (body, [])


CALLS = [Native("read_file", '{"path": "a.txt"}', "call_1"), Native("Bash", '{"command": "ls"}', "call_2")]


def of_type(events, kind):
    return [each for each in events if each["type"] == f"response.{kind}"]


def calls_three_ways(events):
    announced = {each["output_index"]: dict(each["item"]) for each in of_type(events, "output_item.added")}
    for each in of_type(events, "function_call_arguments.delta"):
        announced[each["output_index"]]["arguments"] += each["delta"]
    finished = [each["item"] for each in of_type(events, "output_item.done")]
    views = (announced.values(), finished, events[-1]["response"]["output"])
    return [
        [(each["call_id"], each["name"], each["arguments"]) for each in view if "call_id" in each] for view in views
    ]


def changing(kind, **fields):
    def damage(events):
        for each in of_type(events, kind):
            for item in each["response"]["output"] if "response" in each else [each["item"]]:
                if item["type"] == "function_call":
                    item |= fields

    return damage


def without(*kinds):
    def damage(events):
        events[:] = [each for each in events if not each["type"].endswith(kinds) or each["output_index"] == 0]

    return damage


def listing(*places, **fields):
    def damage(events):
        response = events[-1]["response"]
        response["output"] = [response["output"][at] | fields for at in places]

    return damage


DISAGREEMENTS = {
    "announced with no name": changing("output_item.added", name="", call_id=""),
    "announced under another id": changing("output_item.added", call_id="x"),
    "announced with arguments that the deltas repeat": changing("output_item.added", arguments="{}"),
    "never announced": without("item.added", "arguments.delta", "arguments.done"),
    "no deltas": without("arguments.delta"),
    "finished with no arguments": changing("output_item.done", arguments=""),
    "finished with no name": changing("output_item.done", name=""),
    "only in the final output": without("item.added", "arguments.delta", "arguments.done", "item.done"),
    "an empty final output": listing(),
    "one is not listed": listing(0, 2),
    "listed with no arguments": changing("completed", arguments=""),
    "listed under new ids, without the text": listing(1, 2, id="new", call_id="new"),
}


@pytest.mark.parametrize("fault", DISAGREEMENTS)
def test_announced_finished_and_final_calls_agree(fault, proxy, upstream):
    events = json.loads(json.dumps(responses(["Looking.", *CALLS], 5, False)[1]))
    sound = calls_three_ways(events)
    DISAGREEMENTS[fault](events)
    events = [each | {"sequence_number": at} for at, each in enumerate(events)]
    begun = exchange(PROTOCOL)
    upstream.answer = Answer(sse(events), "text/event-stream")
    assert calls_three_ways(events) != sound
    assert calls_three_ways(events_in(mended(begun, upstream.answer))) == sound
    assert "made to agree" in begun.report.repairs[0].summary
    assert sdks.ASK[PROTOCOL](proxy.url, True).calls == [READ, LS]


def test_a_stream_whose_final_calls_differ_only_in_layout_needs_no_repair():
    events = json.loads(json.dumps(responses([Thought("Hm."), CALLS[0]], 5, False)[1]))
    listing(1, arguments='{"path":"a.txt"}')(events)
    answer = Answer(sse(events), "text/event-stream")
    assert mended(exchange(PROTOCOL), answer) == body_of(answer)
