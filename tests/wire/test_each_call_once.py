"""A valid call passes byte for byte, and each call goes out once and whole, on every protocol."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import bedrock
from tests.support.exchanges import MENDER, PATHS, body_of, events_in, request_for
from tests.support.replies import BUILDERS, Native, reply, sse
from tests.support.tools import READ_TEXT, TOOLS, tool
from toolmend import Mender
from toolmend.calls import Ending
from toolmend.wire.protocols import PROTOCOLS
from toolmend.wire.transcript import transcribe_as

CHAT, RESPONSES, ANTHROPIC = "openai-chat", "openai-responses", "anthropic"
EVERY = [*PATHS, "bedrock"]
WITH_IDS = [CHAT, RESPONSES, ANTHROPIC, "bedrock"]
LOCAL = "llm.example"
STREAMS_ARGUMENTS = "api.openai.com"
SIZES = pytest.mark.parametrize("size", [0, 5])
HOSTS = pytest.mark.parametrize("host", [LOCAL, STREAMS_ARGUMENTS])
READ = Native("read_file", '{"path": "a"}')
LS = Native("Bash", '{"command": "ls"}', "call_2")
CUT = Native("write_file", '{"path": "a", "content": "First ver', "call_3")


def begin(protocol, size, host=LOCAL, tools=TOOLS, mender=MENDER, **fields):
    if protocol == "bedrock":
        path, request = "/model/m/converse", bedrock.request(tools=tools)
    else:
        path, request = PATHS[protocol].format(model="m"), request_for(protocol, tools)
    return mender.exchange(f"https://{host}{path}", json.dumps(request | {"stream": bool(size)} | fields))


def answer(protocol, parts, size):
    return bedrock.reply(parts, size) if protocol == "bedrock" else reply(protocol, parts, size)


def heard(protocol, parts, size, host=LOCAL, **fields):
    """The ids and names of the calls that the client gets, and how the reply ends."""
    sent = answer(protocol, parts, size)
    body = begin(protocol, size, host, **fields).mend_reply(body_of(sent), sent.content_type)
    (said,) = transcribe_as(PROTOCOLS[protocol], body, sent.content_type, lines=bool(size))
    if protocol == RESPONSES and size:
        assert [each.id for each in said.calls] == [each["call_id"] for each in agreed_calls(events_in(body))]
    return [(each.id, each.name) for each in said.calls], said.finish


def agreed_calls(events):
    """Clients go by the announced items, the finished ones or the final output."""
    assert [each["sequence_number"] for each in events] == list(range(len(events)))
    added, done = ([each for each in events if each["type"].endswith(f"item.{kind}")] for kind in ("added", "done"))
    output = events[-1]["response"]["output"]
    assert [(each["output_index"], each["item"]) for each in done] == list(enumerate(output))
    assert [(each["output_index"], each["item"]["id"]) for each in added] == list(enumerate(e["id"] for e in output))
    return [each for each in output if each["type"] == "function_call"]


def mend_events(begun, events):
    return events_in(begun.mend_reply(b"".join(sse(events)), "text/event-stream"))


# Valid calls

TRAPS = ["\\", "\n", "\t", "\\n", '"', "B:", "\\_", ", ", "null", "7", "[1]", '{"a": 1}', "é", "\U0001f600", READ_TEXT]
TEXTS = st.lists(st.sampled_from(TRAPS) | st.text(max_size=3), max_size=4).map("".join)
KEYS = st.sampled_from(["command", "pattern", "arguments", "input", "name", "run", "a_b", "a\\_b", "A_B"])
LEAVES = TEXTS | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans() | st.none()
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=4)
TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


@st.composite
def valid_calls(draw):
    """The schema declares some of the keys, and others that the call leaves out."""
    arguments = draw(st.dictionaries(KEYS, VALUES, max_size=3))
    declared = {key: TYPES.get(type(arguments.get(key, "")), "null") for key in draw(st.lists(KEYS, unique=True))}
    written = json.dumps(arguments, ensure_ascii=draw(st.booleans()), indent=draw(st.sampled_from([None, 1])))
    return tool("run", **declared), Native("run", written)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(valid_calls(), st.sampled_from([LOCAL, STREAMS_ARGUMENTS]), st.integers(3, 40))
def test_a_valid_call_passes_byte_for_byte(valid, host, delta_size):
    declared, call = valid
    for protocol in EVERY:
        for size in (0, delta_size):
            sent = answer(protocol, [call], size)
            begun = begin(protocol, size, host, tools=[declared, tool("Run"), *TOOLS])
            earlier = len(begun.report.repairs)
            assert begun.mend_reply(body_of(sent), sent.content_type) == body_of(sent)
            assert (begun.report.repairs[earlier:], begun.report.errors) == ([], [])
            assert begun.report.valid_calls_before == 1


def definition(name, **properties):
    schema = tool(name, list(properties), **properties)["parameters"]
    defined = {"type": "tool_definition", "definition": {"name": name, "input_schema": schema}}
    return {"type": "tool_addition", "tool": defined}


def system(*blocks):
    return {"role": "system", "content": list(blocks)}


def removal(name):
    return {"type": "tool_removal", "tool": {"type": "tool_reference", "name": name}}


def compaction(*changes):
    return {"role": "assistant", "content": [{"type": "compaction", "content": "So far.", "tool_changes": changes}]}


def with_rules(folder, request):
    (folder / "generic.yaml").write_text(f"version: 1\nextends: generic\nrequest: {request}")
    return Mender(folder)


@SIZES
@pytest.mark.parametrize("holder", [system, compaction])
@pytest.mark.parametrize(("name", "key"), [("run_command", "command"), ("Bash", "cmd")])
def test_a_tool_defined_in_the_conversation_is_declared(size, holder, name, key):
    sent = reply(ANTHROPIC, [Native(name, json.dumps({key: "ls"}))], size)
    begun = begin(ANTHROPIC, size, messages=[holder(definition(name, **{key: "string"}))])
    assert begun.mend_reply(body_of(sent), sent.content_type) == body_of(sent)
    assert (begun.report.repairs, begun.report.errors) == ([], [])


def test_no_text_is_lifted_to_a_withdrawn_tool():
    assert heard(ANTHROPIC, [READ_TEXT], 0, messages=[system(removal("read_file"))])[0] == []
    back = removal("read_file") | {"type": "tool_addition"}
    assert heard(ANTHROPIC, [READ_TEXT], 0, messages=[system(removal("read_file"), back)])[0]


def test_a_renamed_tool_is_renamed_in_its_references_but_not_in_a_toolset():
    past = {"type": "tool_use", "id": "t", "name": "a.b", "input": {}, "toolset_name": "browser"}
    messages = [system(definition("a.b"), removal("a.b")), {"role": "assistant", "content": [past]}]
    sent = json.loads(
        begin(ANTHROPIC, 0, "api.anthropic.com", messages=[*messages, {"role": "user", "content": "?"}]).request
    )
    added, removed = sent["messages"][0]["content"]
    assert added["tool"]["definition"]["name"] == removed["tool"]["name"] != "a.b"
    assert sent["messages"][1]["content"] == [past]
    assert sent["messages"][2]["content"][0]["toolset_name"] == "browser"


def test_tools_by_prompt_take_the_definitions_out_of_the_conversation(tmp_path):
    messages = [{"role": "user", "content": "Go."}, system(definition("later", at="string"))]
    sent = json.loads(begin(ANTHROPIC, 0, mender=with_rules(tmp_path, "{tools: prompt}"), messages=messages).request)
    assert "later" in sent["system"]
    assert [each["role"] for each in sent["messages"]] == ["user"]


@SIZES
@pytest.mark.parametrize(
    ("protocol", "field", "arguments"),
    [
        (ANTHROPIC, '"toolset_name": "browser"', '{"Path": "a"}'),
        (RESPONSES, '"namespace": "read_file"', READ.arguments),
    ],
)
def test_a_toolset_or_a_namespace_equal_to_the_name_needs_no_repair(size, protocol, field, arguments):
    sent = reply(protocol, [Native("read_file", arguments)], size)
    body = body_of(sent).decode().replace('"name": "read_file"', f'"name": "read_file", {field}')
    begun = begin(protocol, size)
    assert begun.mend_reply(body, sent.content_type) == body
    assert (begun.report.repairs, begun.report.errors, begun.report.valid_calls_before) == ([], [], 1)


# Once


@SIZES
@HOSTS
@pytest.mark.parametrize("protocol", WITH_IDS)
def test_copies_become_one_call(protocol, host, size):
    respaced = Native("read_file", '{"path":"a"}')
    calls, ending = heard(protocol, [READ, LS, respaced, LS, READ], size, host)
    assert (calls, ending) == ([("call_1", "read_file"), ("call_2", "Bash")], Ending.NORMAL)


@SIZES
@pytest.mark.parametrize("protocol", EVERY)
def test_calls_that_differ_in_id_or_arguments_all_go_out(protocol, size):
    parts = [READ, Native("read_file", READ.arguments, "call_2"), Native("read_file", '{"path": "b"}')]
    assert len(heard(protocol, parts, size)[0]) == 3


@pytest.mark.parametrize("protocol", ["gemini", "ollama"])
def test_copies_with_an_id_become_one_where_ids_are_optional(protocol):
    body = body_of(reply(protocol, [READ, READ])).decode()
    body = body.replace('{"function"', '{"id": "a", "function"').replace('"args"', '"id": "a", "args"')
    assert begin(protocol, 0).mend_reply(body).count("read_file") == 1


@pytest.mark.parametrize("streamed_copies", [1, 2])
def test_a_responses_item_may_be_repeated_with_its_own_id(streamed_copies):
    _, events = BUILDERS[RESPONSES]([READ] * streamed_copies, 5, False)
    events = json.loads(json.dumps(events).replace("item_1", "item_0"))
    events[-1]["response"]["output"] = events[-1]["response"]["output"][:1] * 2
    assert len(agreed_calls(mend_events(begin(RESPONSES, 5), events))) == 1


ONE_CALL = {
    CHAT: {"parallel_tool_calls": False},
    RESPONSES: {"parallel_tool_calls": False},
    ANTHROPIC: {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}},
}


@SIZES
@HOSTS
@pytest.mark.parametrize("protocol", ONE_CALL)
def test_only_the_first_call_goes_out_if_one_was_asked_for(protocol, host, size):
    assert heard(protocol, [READ, LS, CUT], size, host, **ONE_CALL[protocol]) == (
        [("call_1", "read_file")],
        Ending.NORMAL,
    )


def test_one_call_is_not_split_in_two_if_one_was_asked_for():
    assert len(heard(CHAT, [Native("read_file", '{"path": "a"}{"path": "b"}')], 0, **ONE_CALL[CHAT])[0]) == 1


# Whole


@SIZES
@HOSTS
@pytest.mark.parametrize("protocol", EVERY)
def test_a_reply_that_ends_in_a_cut_call_finishes_for_length(protocol, host, size):
    assert heard(protocol, [READ, CUT], size, host)[1] is Ending.CUT


@pytest.mark.parametrize("protocol", EVERY)
def test_a_malformed_call_is_not_a_cut_one(protocol):
    assert heard(protocol, [Native("read_file", '{"path": ]}')], 5)[1] is Ending.NORMAL


def unclosed(parts, lost, *, listed):
    _, events = BUILDERS[RESPONSES](parts, 5, False)
    last = len(parts) - 1
    events = [each for each in events if not (each["type"].endswith(lost) and each["output_index"] == last)]
    events[-1]["response"]["output"] = events[-1]["response"]["output"][:listed]
    return [each | {"sequence_number": at} for at, each in enumerate(events)]


@HOSTS
@pytest.mark.parametrize("lost", [".done", "output_item.done"])
@pytest.mark.parametrize("listed", [0, 2, 3])
def test_a_responses_call_without_its_done_events_is_closed(host, lost, listed):
    begun = begin(RESPONSES, 5, host)
    events = mend_events(begun, unclosed(["Looking.", READ, LS], lost, listed=listed))
    assert [(each["arguments"], each["status"]) for each in agreed_calls(events)] == [
        (READ.arguments, "completed"),
        (LS.arguments, "completed"),
    ]
    assert sum(each["type"] == "response.function_call_arguments.done" for each in events) == 2
    assert begun.report.errors == []


def test_an_unclosed_call_keeps_its_arguments_when_the_snapshot_has_it_as_announced():
    events = unclosed([READ], ".done", listed=0)
    events[-1]["response"]["output"] = [events[1]["item"]]
    (call,) = agreed_calls(mend_events(begin(RESPONSES, 5), events))
    assert (call["arguments"], call["status"]) == (READ.arguments, "completed")


@HOSTS
@pytest.mark.parametrize("call", [CUT, Native("get_time", "")])
def test_an_unclosed_call_with_no_whole_arguments_is_not_completed(host, call):
    events = mend_events(begin(RESPONSES, 5, host), unclosed([call], ".done", listed=0))
    assert events[-1]["type"] == "response.incomplete"
    assert [(each["arguments"], each["status"]) for each in agreed_calls(events)] == [(call.arguments, "incomplete")]


# Citations

BEFORE = "Früh: the tide is high.\n"
CITED = "Löw water is at six."
TEXT = f"{BEFORE}{READ_TEXT}\n{CITED}\n{READ_TEXT}"


def span(text, words, keys=("start_index", "end_index")):
    return dict(zip(keys, (text.index(words), text.index(words) + len(words)), strict=True))


@SIZES
def test_responses_annotations_follow_their_words(size):
    whole, events = BUILDERS[RESPONSES]([TEXT], 5, False)
    annotations = [span(TEXT, "tide"), span(TEXT, CITED)]
    where = {"type": "response.output_text.annotation.added", "output_index": 0, "content_index": 0}
    events[-4:-4] = [where | {"annotation": each} for each in annotations]
    whole["output"][0]["content"][0]["annotations"] = annotations
    if size:
        events = mend_events(begin(RESPONSES, size), events)
        whole = events[-1]["response"]
    else:
        whole = json.loads(begin(RESPONSES, size).mend_reply(json.dumps(whole)))
    part = whole["output"][0]["content"][0]
    assert "<tool_call>" not in part["text"]
    assert part["annotations"] == [span(part["text"], "tide"), span(part["text"], CITED)]
    if size:
        assert [each["annotation"] for each in events if "annotation" in each] == part["annotations"]


@SIZES
def test_chat_annotations_follow_their_words(size):
    whole, events = BUILDERS[CHAT]([TEXT], 5, False)
    cited = {"annotations": [{"type": "url_citation", "url_citation": span(TEXT, CITED)}]}
    whole["choices"][0]["message"] |= cited
    events[-3]["choices"][0]["delta"] = cited
    if size:
        messages = [choice["delta"] for each in mend_events(begin(CHAT, size), events) for choice in each["choices"]]
    else:
        messages = [json.loads(begin(CHAT, size).mend_reply(json.dumps(whole)))["choices"][0]["message"]]
    text = "".join(each.get("content") or "" for each in messages)
    assert "<tool_call>" not in text
    assert [one["url_citation"] for each in messages for one in each.get("annotations", ())] == [span(text, CITED)]


@SIZES
def test_gemini_citations_follow_their_bytes(size):
    keys = ("startIndex", "endIndex")
    whole, events = BUILDERS["gemini"]([TEXT], 5, False)
    events = events if size else [whole]
    cited = span(TEXT.encode(), CITED.encode(), keys)
    events[-1]["candidates"][0]["groundingMetadata"] = {"groundingSupports": [{"segment": cited}]}
    events[-1]["candidates"][0]["citationMetadata"] = {"citationSources": [cited]}
    begun = begin("gemini", size)
    events = mend_events(begun, events) if size else [json.loads(begun.mend_reply(json.dumps(whole)))]
    text = "".join(part.get("text", "") for each in events for part in each["candidates"][0]["content"]["parts"])
    cited = span(text.encode(), CITED.encode(), keys)
    assert "<tool_call>" not in text
    assert events[-1]["candidates"][0]["groundingMetadata"] == {"groundingSupports": [{"segment": cited}]}
    assert events[-1]["candidates"][0]["citationMetadata"] == {"citationSources": [cited]}
