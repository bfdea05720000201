"""What is particular to Chat Completions."""

import json

import pytest

from tests.support import sdks
from tests.support.exchanges import body_of, events_in, exchange, mended
from tests.support.replies import Native, chunk, reply, sse
from tests.support.tools import LS, LS_TEXT, READ, READ_TEXT, call
from tests.support.upstream import Answer
from toolmend.calls import Ending
from toolmend.wire.transcript import transcribe

A, B = '{"command": "ls"}', '{"command": "pwd"}'
PWD = call("Bash", command="pwd")


def delta(arguments=None, name=None, **outer):
    function = {key: value for key, value in (("name", name), ("arguments", arguments)) if value is not None}
    return chunk({"tool_calls": [{**outer, "function": function}]})


def first(arguments="", name="Bash", index=0, id="a"):
    return delta(arguments, name, index=index, id=id, type="function")


QUIRKS = {
    "finish reason stop": ([first(A)], [LS]),
    "no index": ([delta(A[:4], "Bash", id="a"), delta(A[4:]), delta(B, "Bash", id="b")], [LS, PWD]),
    "indexes from 1": ([first(A, index=1), first(B, index=2, id="b")], [LS, PWD]),
    "empty id and name on later deltas": ([first(), delta(A, "", index=0, id="")], [LS]),
    "name and id in every delta": ([first(A[:4]), first(A[4:])], [LS]),
    "a new id in every delta": ([first(A[:4]), first(A[4:], id="b")], [LS]),
    "a new index in every delta": ([first(A[:4]), delta(A[4:], index=1)], [LS]),
    "name in pieces": ([first(name="Ba"), delta(None, "sh", index=0), delta(A, index=0)], [LS]),
    "two ids under one index": ([first(A), first(B, id="b")], [LS, PWD]),
    "two objects under one index": ([first(A), delta(B, index=0)], [LS, PWD]),
    "two names under one index": ([first(A), delta('{"path": "a.txt"}', "read_file", index=0)], [LS, READ]),
    "one id for two calls": ([first(A), first(B, index=1)], [LS, PWD]),
    "interleaved calls": ([first(), first(index=1, id="b"), delta(B, index=1), delta(A, index=0)], [LS, PWD]),
    "arguments sent again": ([first(A[:4]), delta(A[4:], index=0), delta(A, index=0)], [LS]),
    "arguments as an object": ([first({"command": "ls"})], [LS]),
    "no arguments at all": ([first(name="get_time")], [call("get_time")]),
    "no id": ([delta(A, "Bash", index=0)], [LS]),
    "a finish reason after each call": ([first(A), chunk({}, "stop"), first(B, id="b")], [LS, PWD]),
    "openai/openai-agents-js#712: {} comes first": ([first("{}"), delta(A, index=0)], [LS]),
    "NousResearch/hermes-agent#35718: each delta has all so far": (
        [first(A[:4]), delta(A[:9], index=0), delta(A, index=0)],
        [LS],
    ),
    "pydantic/pydantic-ai#7143: a channel in the name": ([first(A, "functions.Bash<|channel|>commentary")], [LS]),
    "zai-org/GLM-5#84: the whole call in the name": (
        [first("{}", "Bash<arg_key>command</arg_key><arg_value>ls</arg_value>")],
        [LS],
    ),
    "sgl-project/sglang#38924: arguments inside arguments": ([first(json.dumps({"arguments": A}))], [LS]),
    "yigit353/langchain-qwq#30: one brace too many": ([first(A + "}")], [LS]),
}


def stream(*events, finish="stop"):
    return Answer(sse([chunk({"role": "assistant"}), *events, chunk({}, finish), "[DONE]"]), "text/event-stream")


@pytest.mark.parametrize(("deltas", "calls"), QUIRKS.values(), ids=QUIRKS)
def test_quirks_of_compatible_servers(proxy, upstream, deltas, calls):
    upstream.answer = stream(*deltas)
    seen = sdks.chat(proxy.url, True)
    assert (seen.calls, seen.for_calls) == (calls, True)
    assert len(set(filter(None, seen.ids))) == len(calls)


@pytest.mark.parametrize("size", [0, 3])
@pytest.mark.parametrize("protocol", ["openai-chat", "openai-responses"])
@pytest.mark.parametrize("cut", [False, True])
def test_arguments_beyond_repair_pass_as_they_came(protocol, size, cut):
    written = '{"command": "rm -r ' + "a" * 200
    begun, answer = exchange(protocol), reply(protocol, [Native("Bash", written)], size, cut)
    body = mended(begun, answer)
    (said,) = transcribe(body, answer.content_type)
    assert ([each.arguments for each in said.calls], said.finish) == ([written], Ending.CUT)
    assert body == body_of(answer) or not cut
    (failure,) = begun.report.context["json_parsing"]
    assert (failure["tool"], failure["length"], failure["preview"]) == ("Bash", len(written), written[:100])
    assert not begun.report.valid


def test_a_signature_in_a_delta_of_its_own_stays_with_its_call():
    extra = {"google": {"thought_signature": "c2ln"}}
    body = mended(
        exchange("openai-chat"), stream(delta(A, "Bash", id="a"), chunk({"tool_calls": [{"extra_content": extra}]}))
    )
    (made,) = [call for event in events_in(body) for call in event["choices"][0]["delta"].get("tool_calls", [])]
    assert (made["index"], made["id"], made["extra_content"]) == (0, "a", extra)


def test_several_choices_are_mended_apart(proxy, upstream):
    texts = [f"Zero. {LS_TEXT}", "No call here, none at all.", READ_TEXT]
    events = [chunk({"role": "assistant"}, index=index) for index in range(3)]
    events += [
        chunk({"content": text[at : at + 4]}, index=index) for at in range(0, 99, 4) for index, text in enumerate(texts)
    ]
    upstream.answer = Answer(
        sse([*events, *(chunk({}, "stop", index) for index in range(3)), "[DONE]"]), "text/event-stream"
    )
    choices = sdks.chat_completion(sdks.openai_client(proxy.url), True, n=3).choices
    assert [(each.message.content or "", each.finish_reason) for each in choices] == [
        ("Zero. ", "tool_calls"),
        (texts[1], "stop"),
        ("", "tool_calls"),
    ]
    made = [each.message.tool_calls[0] for each in choices[::2]]
    assert [each.function.name for each in made] == ["Bash", "read_file"]
    assert made[0].id != made[1].id


def test_content_given_as_parts():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": READ_TEXT}]}
    content = [thinking, {"type": "text", "text": "Now " + LS_TEXT[:20]}, {"type": "text", "text": LS_TEXT[20:]}]
    whole = {"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}
    message = json.loads(exchange("openai-chat").mend_reply(json.dumps(whole).encode()))["choices"][0]["message"]
    assert message["content"] == [thinking, {"type": "text", "text": "Now "}]
    assert [each["function"]["name"] for each in message["tool_calls"]] == ["Bash"]


@pytest.mark.parametrize(
    "events",
    [
        [chunk({"role": "assistant", "content": f"Now {LS_TEXT}"}, "stop"), "[DONE]"],
        [chunk({"role": "assistant", "content": f"Now {LS_TEXT}"}), "[DONE]"],
        [chunk({"role": "assistant", "content": f"Now {LS_TEXT}"}), chunk({}, "stop")],
    ],
    ids=["all in one event", "no finish reason", "no end mark"],
)
def test_streams_that_end_in_unusual_ways(proxy, upstream, events):
    upstream.answer = Answer(sse(events), "text/event-stream")
    seen = sdks.chat(proxy.url, True)
    assert (seen.text, seen.calls, seen.for_calls) == ("Now ", [LS], True)


def test_a_whole_reply_that_has_its_call_both_ways_needs_no_repair():
    answer = reply("openai-chat", [LS_TEXT, Native("Bash", A)])
    assert mended(exchange("openai-chat"), answer) == answer.body


def test_a_repaired_reply_keeps_unknown_fields_and_exact_numbers():
    odd = '"x": [123456789012345678901234567890, 0.12345678901234567890123, 1e999, "\\ud83d"]'
    body = reply("openai-chat", [LS_TEXT]).body.replace(b'"created": 1', odd.encode())
    out = exchange("openai-chat").mend_reply(body)
    assert b'"tool_calls"' in out
    assert odd.replace(" ", "").encode() in out


ODD_EVENTS = [
    b'"a", "x": "b"',
    b'"a"}, "finish_reason": "stop", "delta": {"content": "b"',
    b'"a"}, "finish_reason": null}]}\n\ndata: {"choices": [{"delta": {"content": "b"',
    b'"\\ud83d"',
    b'""',
    b'"',
    b'"\xff"',
]


@pytest.mark.parametrize("odd", ODD_EVENTS)
@pytest.mark.parametrize("at", [3, 9, 16])
def test_an_event_that_only_looks_like_the_last_one_is_read_in_full(odd, at):
    frames = reply("openai-chat", [f"Here it is now. {LS_TEXT} Done."], 4).body
    frames.insert(at, sse([chunk({"content": "HERE"})])[0].replace(b'"HERE"', odd))
    at_once, one_by_one = exchange("openai-chat"), exchange("openai-chat")
    stream = one_by_one.reply_stream("text/event-stream")
    assert b"".join(map(stream.feed, frames)) + stream.close() == at_once.mend_reply(b"".join(frames))
    assert one_by_one.report == at_once.report
