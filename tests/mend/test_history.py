"""Histories are mended the same way on every protocol."""

import json
import re
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.conversations import WRITE, outline
from tests.support.exchanges import exchange, mended, request_for
from tests.support.replies import Native, reply
from toolmend import Mender
from toolmend.mend.request.history import NO_RESULT
from toolmend.wire.history import NO_SIGNATURE

ASK, A, B = ("user", "Go."), {"path": "a"}, {"path": "b"}
GOOGLE = "generativelanguage.googleapis.com"
WITH_IDS = ["openai-chat", "openai-responses", "anthropic"]


def calls(*ids):
    return ("calls", [(id, "read_file", A) for id in ids])


def result(id, text="ONE", name="read_file"):
    return ("result", id, name, text)


def sent(protocol, turns, host="llm.example", **settings):
    return json.loads(exchange(protocol, host, **WRITE[protocol](turns), **settings).request)


@pytest.mark.parametrize("protocol", WRITE)
def test_a_valid_history_passes_byte_for_byte_and_is_counted(protocol):
    turns = [ASK, calls("a", "b"), result("a"), result("b"), ("model", "So."), ASK, calls("c"), result("c")]
    begun = exchange(protocol, **WRITE[protocol](turns))
    assert begun.request == json.dumps(request_for(protocol) | WRITE[protocol](turns)).encode()
    assert (begun.report.tool_call_count, begun.report.responded_tool_call_count) == (3, 3)


MENDED = {
    "a wrong id": (
        [calls("a", "b"), result("a"), result("x", "TWO")],
        [("call", "a", A), ("call", "b", A), ("result", "a", "ONE"), ("result", "b", "TWO")],
    ),
    "an unanswered call": (
        [calls("a", "b"), result("b"), ("user", "Stop.")],
        [("call", "a", A), ("call", "b", A), ("result", "a", NO_RESULT), ("result", "b", "ONE"), ("user", "Stop.")],
    ),
    "a last call with no result": ([calls("a")], [("call", "a", A), ("result", "a", NO_RESULT)]),
    "text before the result": (
        [calls("a"), ("user", "Hurry."), result("a")],
        [("call", "a", A), ("result", "a", "ONE"), ("user", "Hurry.")],
    ),
    "arguments with single quotes": (
        [("calls", [("a", "read_file", "{'path': \"it's\"}")]), result("a")],
        [("call", "a", {"path": "it's"}), ("result", "a", "ONE")],
    ),
    "cut-off arguments": (
        [("calls", [("a", "read_file", '{"path": "a.t')]), result("a")],
        [("call", "a", {}), ("result", "a", "ONE")],
    ),
}


@pytest.mark.parametrize(("turns", "expected"), MENDED.values(), ids=MENDED)
@pytest.mark.parametrize("protocol", WRITE)
def test_repairs(protocol, turns, expected):
    assert outline(sent(protocol, [ASK, *turns])) == [ASK, *expected]


@pytest.mark.parametrize("protocol", WRITE)
def test_a_result_that_could_answer_either_of_two_calls_is_kept_as_text(protocol):
    begun = exchange(protocol, **WRITE[protocol]([ASK, calls("a", "b"), result("x")]))
    *_, first, second, (role, text) = outline(json.loads(begun.request))
    assert (first, second, role) == (("result", "a", NO_RESULT), ("result", "b", NO_RESULT), "user")
    assert "ONE" in text
    assert (begun.report.tool_call_count, begun.report.responded_tool_call_count) == (2, 0)


def test_unreadable_past_arguments_are_kept_in_the_report():
    report = exchange("openai-chat", **WRITE["openai-chat"]([ASK, *MENDED["cut-off arguments"][0]])).report
    assert report.repairs[0].before == report.context["json_parsing"][0]["preview"] == '{"path": "a.t'
    assert "read_file" in report.errors[0]


@pytest.mark.parametrize("protocol", ["gemini", "ollama"])
def test_without_ids_results_go_by_name_into_the_order_of_their_calls(protocol):
    made = ("calls", [(None, "read_file", A), (None, "Bash", {}), (None, "read_file", B)])
    turns = [ASK, made, result(None, "TWO", "Bash"), result(None, "ONE"), result(None, "THREE")]
    assert [each[2] for each in outline(sent(protocol, turns))[4:]] == ["ONE", "TWO", "THREE"]


@pytest.mark.parametrize(
    ("protocol", "host", "model", "pattern"),
    [
        ("openai-chat", "api.mistral.ai", "m", "[a-zA-Z0-9]{9}"),
        ("openai-chat", "api.openai.com", "m", ".{1,40}"),
        ("openai-responses", "api.openai.com", "gpt-5", ".{1,64}"),
        ("anthropic", "api.anthropic.com", "m", "[a-zA-Z0-9_-]+"),
        ("openai-chat", "llm.example", "moonshotai/Kimi-K2", r"functions\.read_file:\d"),
    ],
)
def test_ids_are_mapped_alike_in_call_and_result(protocol, host, model, pattern):
    ids = ["functions.read_file:" + "0" * 60 + "x", "a", "a", ""]
    turns = [ASK, *(turn for at, id in enumerate(ids) for turn in (calls(id), result(id, str(at))))]
    items = outline(sent(protocol, turns, host, model=model))[1:]
    mapped = [id for _, id, _ in items[::2]]
    assert items[1::2] == [("result", id, str(at)) for at, id in enumerate(mapped)]
    assert len(set(mapped)) == 4
    assert all(re.fullmatch(pattern, id) for id in mapped)


def test_anthropic_results_lead_one_message_and_an_orphans_blocks_survive():
    image = {"type": "image", "source": {"type": "url", "url": "https://a.example/a.png"}}
    thinking = {"type": "thinking", "thinking": "", "signature": "c2ln"}
    messages = [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": [thinking, *WRITE["anthropic"]([calls("a", "b")])["messages"][0]["content"]]},
        {"role": "user", "content": "Hurry."},
        *(WRITE["anthropic"]([result(id)])["messages"][0] for id in "ab"),
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "a", "content": [image], "cache_control": {"type": "ephemeral"}}
            ],
        },
    ]
    out = json.loads(exchange("anthropic", "api.anthropic.com", messages=messages).request)["messages"]
    assert out[:2] == messages[:2]
    assert [block["tool_use_id"] for block in out[2]["content"]] == ["a", "b"]
    assert out[3] == messages[2]
    assert out[4]["content"][1] == {**image, "cache_control": {"type": "ephemeral"}}


def test_gemini_gets_its_turns_grouped_opened_and_signed():
    turns = [("model", "Reading."), calls("a", "b"), result("b", "TWO"), result("a"), ("user", "And?")]
    contents = [each for turn in turns[:3] for each in WRITE["gemini"]([turn])["contents"]] + WRITE["gemini"](
        turns[3:]
    )["contents"]
    out = json.loads(exchange("gemini", GOOGLE, model="gemini-3-pro", contents=contents).request)["contents"]
    assert [(each["role"], len(each["parts"])) for each in out] == [("user", 1), ("model", 3), ("user", 2), ("user", 1)]
    assert [part.get("thoughtSignature") for part in out[1]["parts"]] == [None, NO_SIGNATURE, None]
    assert [part["functionResponse"]["id"] for part in out[2]["parts"]] == ["a", "b"]


def test_gemini_3_gets_text_apart_from_results_and_older_models_are_left_alone():
    turns = [ASK, calls("a"), result("a"), ("user", "And?")]
    roles = [each["role"] for each in sent("gemini", turns, GOOGLE, model="gemini-3-flash")["contents"]]
    assert roles == ["user", "model", "user", "model", "user"]
    assert sent("gemini", turns, GOOGLE, model="gemini-2.5-flash")["contents"] == WRITE["gemini"](turns)["contents"]


def test_a_signature_that_the_client_dropped_is_put_back():
    mender, settings = Mender(), {"host": GOOGLE, "model": "gemini-3-pro"}
    answer = reply("openai-chat", [Native("read_file", json.dumps(A), "a")])
    answer.body = answer.body.replace(
        b'"id": "a"', b'"id": "a", "extra_content": {"google": {"thought_signature": "c2ln"}}'
    )
    mended(exchange("openai-chat", mender=mender, **settings), answer)
    for each, signature in ((mender, "c2ln"), (Mender(), NO_SIGNATURE)):
        (made,) = sent("openai-chat", [ASK, calls("a"), result("a")], mender=each, **settings)["messages"][1][
            "tool_calls"
        ]
        assert made["extra_content"] == {"google": {"thought_signature": signature}}


def test_an_async_call_may_be_answered_in_any_later_turn():
    items = WRITE["openai-responses"]([ASK, calls("a"), ASK, ("model", "Waiting."), result("a")])["input"]
    items[1]["async"] = True
    for length in (3, 5):
        assert exchange("openai-responses", input=items[:length]).report.repairs == []


def test_quirks_of_chat_providers():
    turns = [ASK, calls("a"), result("a"), ASK, ("model", "Done.")]

    def messages(host):
        return sent("openai-chat", turns, host)["messages"]

    assert [each.get("reasoning_content") for each in messages("api.deepseek.com")] == [None, " ", None, None, " "]
    assert [each.get("reasoning_content") for each in messages("api.moonshot.ai")] == [None, " ", None, None, None]
    assert [each["role"] for each in messages("api.mistral.ai")][2:5] == ["tool", "assistant", "user"]
    empty = [{"role": "assistant", "content": "Hi.", "tool_calls": []}]
    assert json.loads(exchange("openai-chat", messages=empty).request)["messages"] == [
        {"role": "assistant", "content": "Hi."}
    ]


@pytest.mark.parametrize("protocol", WRITE)
def test_a_rule_can_strip_invented_results_from_past_replies(tmp_path, protocol):
    (tmp_path / "generic.yaml").write_text(
        "version: 1\nextends: generic\nrequest: {history: {with: [strip_fake_results]}}"
    )
    turns = [("user", "{success: 1} Go."), ("model", "{success: true}Saved.")]
    assert outline(sent(protocol, turns, mender=Mender(tmp_path))) == [turns[0], ("model", "Saved.")]
    assert outline(sent(protocol, turns)) == turns


def test_with_a_repair_switched_off_the_fault_is_only_reported(tmp_path):
    (tmp_path / "generic.yaml").write_text(
        "version: 1\nextends: generic\nrequest: {history: {without: [answer_calls]}}"
    )
    report = exchange("openai-chat", mender=Mender(tmp_path), **WRITE["openai-chat"]([ASK, calls("a")])).report
    assert (report.repairs, report.errors) == ([], ["messages[1]: the call to read_file has no result"])


ids = st.sampled_from(["a", "b", "c", "x.y"])
user_turns = st.lists(st.just("user") | ids, min_size=1, max_size=4)
model_turns = st.lists(st.just([]) | st.lists(ids, min_size=1, max_size=3), min_size=1, max_size=2)


@st.composite
def rounds(draw):
    """Each round is what the model sent and what came back. Every text is unique."""
    counter = iter(range(999))
    return [
        [
            *(calls(*each) if each else ("model", f"<{next(counter)}>") for each in draw(model_turns)),
            *(
                ("user", f"<{next(counter)}>") if each == "user" else result(each, f"<{next(counter)}>")
                for each in draw(user_turns)
            ),
        ]
        for _ in range(draw(st.integers(1, 4)))
    ]


@pytest.mark.parametrize(
    ("protocol", "host"),
    [
        ("openai-chat", "api.mistral.ai"),
        ("anthropic", "api.anthropic.com"),
        ("gemini", GOOGLE),
        ("ollama", "llm.example"),
        ("openai-responses", "api.openai.com"),
    ],
)
@settings(max_examples=80)
@given(rounds())
def test_any_history_comes_out_whole_valid_and_stable(protocol, host, conversation):
    def mend(count):
        return sent(
            protocol, [ASK, *(turn for each in conversation[:count] for turn in each)], host, model="gemini-3-pro"
        )

    request = mend(len(conversation))
    items = outline(request)
    for text in re.findall(r"<\d+>", json.dumps(conversation)):
        assert json.dumps(request).count(text) == 1

    waiting, answering = [], False
    for kind, id, *_ in items:
        if kind == "result":
            waiting.remove(id)
        elif waiting:
            assert kind != "user"
            assert not answering
        waiting += [id] if kind == "call" else []
        answering = kind == "result"
    assert not waiting
    made = [id for kind, id, *_ in items if kind == "call"]
    assert protocol not in WITH_IDS or len(set(made)) == len(made)

    again = exchange(protocol, host, **request | {"model": "gemini-3-pro", "tools": []})
    assert [each for each in again.report.repairs if each.place != "tools"] == []
    earlier = outline(mend(len(conversation) - 1))
    assert items[: len(earlier)] == earlier


whole_rounds = st.lists(
    st.tuples(
        st.lists(st.sampled_from([ASK, ("model", "So."), result("z")]), max_size=2),
        st.lists(st.sampled_from(["a", "b", "x.y", "", None]), max_size=3),
        st.sampled_from(["read_file", "read_file", "read_file", "Bash"]),
    ),
    max_size=3,
)


@pytest.mark.parametrize("host", ["llm.example", "api.mistral.ai", GOOGLE])
@pytest.mark.parametrize("protocol", WRITE)
@settings(max_examples=40)
@given(whole_rounds, st.booleans())
def test_the_short_cut_for_a_history_in_shape_changes_no_outcome(protocol, host, conversation, apart):
    turns = []
    for before, made, name in conversation:
        turns += [*before, *([calls(*made)] if made else []), *(result(each, name=name) for each in made)]
    ((key, messages),) = WRITE[protocol](turns).items()
    if apart:  # A message for each turn, where the protocol would join them.
        messages = [message for turn in turns for message in WRITE[protocol]([turn])[key]]
    quick = exchange(protocol, host, model="gemini-3-pro", **{key: messages})
    with patch("toolmend.mend.request.history.plain_answers", return_value=None):
        thorough = exchange(protocol, host, model="gemini-3-pro", **{key: messages})
    assert (quick.request, quick.report) == (thorough.request, thorough.report)
