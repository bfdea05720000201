"""What holds for any reply, any conversation and any junk."""

import json
from contextlib import suppress
from copy import deepcopy
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import refusals
from tests.bridge import talk
from tests.bridge.talk import ANTHROPIC, CHAT, GEMINI, GO, RESPONSES, ask, chunks_of, hear, past_turn, read, relay, sent
from tests.support.replies import BUILDERS, Native, Thought, reply, sse
from tests.support.tools import LS, LS_TEXT, READ, call
from toolmend.bridge.routes import Refused

# A translation is a reader and a writer, and these pairs use every one of both.
COVERING = [(CHAT, GEMINI), (ANTHROPIC, CHAT), (RESPONSES, CHAT), (GEMINI, ANTHROPIC)]
OTHERS = [
    pytest.param(*pair, marks=pytest.mark.slow) for pair in [*talk.TRANSLATED, (GEMINI, CHAT)] if pair not in COVERING
]
pytestmark = pytest.mark.parametrize(("client", "upstream"), COVERING + OTHERS)
REFUSALS = {CHAT: refusals.chat, GEMINI: refusals.gemini, ANTHROPIC: refusals.anthropic}
some = settings(max_examples=20)
words = st.text('ab \n"\\é\u2028😀', max_size=12).map(lambda text: f"x{text}y")
values = st.recursive(st.none() | st.integers() | words, lambda inner: st.lists(inner, max_size=2), max_leaves=3)
calls = st.lists(st.builds(lambda query, more: call("search", query=query, more=more), words, values), max_size=3)
FINISHES = {CHAT: b'"finish_reason": "tool_calls"', GEMINI: b'"STOP"', ANTHROPIC: b'"stop_reason": "tool_use"'}
JUNK = [None, True, -1, 1.5, "", "x\ud83d", [], [None], [[]], [{}], {}, {"type": []}, {"type": {}}]


def natives(made):
    return [Native(each["name"], json.dumps(each["arguments"]), f"call_{at}") for at, each in enumerate(made)]


@some
@given(thought=words, text=words, made=calls, size=st.integers(0, 9), stream=st.booleans())
def test_a_reply_arrives_whole_however_either_side_streams(client, upstream, thought, text, made, size, stream):
    crossing = ask(client, upstream, stream=stream)
    heard = hear(crossing, reply(upstream, [Thought(thought), text, *natives(made)], size))
    assert (heard.thought, heard.text, heard.calls, heard.error) == (thought, text, made, None)
    assert (crossing.report.errors, talk.losses(crossing)) == ([], "")


@some
@given(text=words, made=calls, size=st.integers(0, 9), stream=st.booleans(), crlf=st.booleans(), data=st.data())
def test_chunk_boundaries_change_no_byte(client, upstream, text, made, size, stream, crlf, data):
    answer = reply(upstream, [Thought("Hm."), f"{text}\n{LS_TEXT}", *natives(made)], size)
    body = b"".join(chunks_of(answer)).replace(b"\n", b"\r\n" if crlf else b"\n")
    cuts = sorted({0, len(body), *data.draw(st.lists(st.integers(0, len(body)), max_size=40))})
    whole, cut = (ask(client, upstream, stream=stream) for _ in range(2))
    out = relay(whole, [body], answer.content_type)
    assert relay(cut, [body[start:end] for start, end in pairwise(cuts)], answer.content_type) == out
    assert (whole.report, read(whole, out).calls) == (cut.report, [*made, LS])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("size", [0, 30])
def test_a_reply_that_stops_anywhere_before_its_end_is_an_error_without_calls(client, upstream, stream, size):
    answer = reply(upstream, [f"Hi.\n{LS_TEXT}", *natives([READ, call("get_time")])], size)
    body = b"".join(chunks_of(answer))
    finish = body.index(FINISHES[upstream])
    edges = {at + shift for at in range(finish) if body.startswith(b"\n\n", at) for shift in (0, 1, 2)}
    for at in sorted({*range(0, finish, 41), *edges, finish}):
        crossing = ask(client, upstream, stream=stream)
        heard = read(crossing, relay(crossing, [body[:at]], answer.content_type, broken=at % 2))
        assert (heard.ending, heard.calls, crossing.report.valid) == (None, [], False), at


@st.composite
def conversations(draw, client):
    """With missing, stray and reordered results. Gives the history, and the words in it that must get through."""
    history, marks = [], []

    def mark():
        marks.append(f"<{len(marks)}>")
        return marks[-1]

    for at, kind in enumerate(
        draw(st.lists(st.sampled_from(["user", "assistant", "system", "calls", "calls"]), max_size=6))
    ):
        if kind != "calls":
            history.append({"role": kind, "content": mark()})
            continue
        made = {f"c{at}_{each}": call("search", query=mark()) for each in range(draw(st.integers(1, 3)))}
        answered = draw(st.lists(st.sampled_from([*made, f"stray{at}"]), unique=True))
        history += past_turn(client, made, {each: mark() for each in answered})
    return [*history, GO], marks


@some
@given(data=st.data())
def test_any_conversation_is_accepted_and_loses_no_word(client, upstream, data):
    history, marks = data.draw(conversations(client))
    request = sent(crossing := ask(client, upstream, history))
    assert list(REFUSALS[upstream](request)) == []
    assert [each for each in marks if crossing.request.count(each.encode()) != 1] == []
    assert ask(client, upstream, history).request == crossing.request


def spoiled(document):
    """Copies in which one value is junk. Each value is tried with every kind of junk."""
    for key in document if isinstance(document, dict) else range(len(document)):
        inner = spoiled(document[key]) if isinstance(document[key], dict | list) else ()
        for value in (*JUNK, *inner):
            copy = document.copy()
            copy[key] = value
            yield copy


TURN = {"a": call("f", q="x")}
SCHEMA = {"type": "object"}
RICH = {
    CHAT: {
        "messages": [
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,a"}}, {"type": "file", "file": {"file_data": "a"}}]},
            *past_turn(CHAT, TURN, {"a": "A"}),
        ],
        "tools": [{"type": "function", "function": {"name": "f", "parameters": SCHEMA}}],
        "tool_choice": {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [{"function": {"name": "f"}}]}},
        "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}},
        "stop": ["x"], "max_tokens": 1, "reasoning_effort": "low", "n": 1, "stream": True, "stream_options": {},
    },
    ANTHROPIC: {
        "system": [{"type": "text", "text": "a"}],
        "messages": [
            {"role": "user", "content": [{"type": "document", "source": {"type": "base64", "media_type": "a", "data": "a"}}]},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "a", "signature": ""}]},
            *past_turn(ANTHROPIC, TURN, {"a": [{"type": "image", "source": {"type": "url", "url": "a"}}]}),
        ],
        "tools": [{"type": "custom", "name": "f", "input_schema": SCHEMA}],
        "tool_choice": {"type": "tool", "name": "f"},
        "thinking": {"type": "enabled", "budget_tokens": 1},
        "output_config": {"effort": "low", "format": {"schema": SCHEMA}},
        "stop_sequences": ["x"], "max_tokens": 1,
    },
    GEMINI: {
        "systemInstruction": {"parts": [{"text": "a"}]},
        "contents": [
            {"parts": [{"inlineData": {"mimeType": "text/plain", "data": "YQ"}}, {"file_data": {"mime_type": "image/png", "file_uri": "a"}}]},
            {"role": "model", "parts": [{"functionCall": {"name": "f", "args": {}}, "thoughtSignature": "a"}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"error": "a"}, "parts": []}}]},
        ],
        "tools": [{"functionDeclarations": [{"name": "f", "parameters": {"type": "OBJECT", "nullable": True}}]}],
        "toolConfig": {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["f"]}},
        "generationConfig": {
            "responseMimeType": "application/json", "responseSchema": SCHEMA, "stopSequences": ["x"], "maxOutputTokens": 1,
            "temperature": 2, "thinkingConfig": {"thinkingBudget": 1, "thinkingLevel": "LOW"},
        },
    },
    RESPONSES: {
        "instructions": "a",
        "input": [
            {"type": "additional_tools", "tools": [{"type": "namespace", "name": "n", "tools": [{"type": "custom", "name": "c", "format": {"definition": "a"}}]}]},
            {"role": "user", "content": [{"type": "input_image", "image_url": "a", "detail": "low"}, {"type": "input_audio", "input_audio": {"format": "a", "data": "a"}}]},
            {"type": "reasoning", "summary": [{"text": "a"}], "encrypted_content": ""},
            *past_turn(RESPONSES, TURN, {"a": "A"}),
            {"type": "tool_search_output", "execution": "client", "tools": [{"name": "g"}]},
        ],
        "tools": [{"type": "function", "name": "f", "parameters": SCHEMA}],
        "tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": [{"name": "f"}]},
        "reasoning": {"effort": "low", "summary": "auto"}, "text": {"format": {"type": "json_object"}}, "include": ["a"],
    },
}  # fmt: skip


def test_junk_in_a_request_is_carried_or_refused(client, upstream):
    answer = reply(upstream, [Thought("Hm."), "Hi.", Native("f", "{}")])
    talk.cross(client, RICH[client] | {"model": talk.ALL_MODELS[upstream]})
    for request in spoiled(RICH[client]):
        with suppress(Refused):
            crossing = talk.cross(client, request | {"model": talk.ALL_MODELS[upstream]})
            assert hear(crossing, answer).error is None, request
            assert "a fault in toolmend" not in str(crossing.report.errors), request


def unnamed(events):
    return sse([each if isinstance(each, str) else json.dumps(each) for each in events])


def test_junk_in_a_reply_still_gives_the_client_its_own_protocol(client, upstream):
    whole, events = deepcopy(BUILDERS[upstream]([Thought("Hm."), "Hi.", *natives([LS])], 99, False))
    bodies = [[json.dumps(each).encode()] for each in spoiled(whole)]
    bodies += (
        [unnamed([*events[:-4], each, *events[-3:]]) for each in spoiled(events[-4])] if upstream != GEMINI else []
    )
    for at, body in enumerate(bodies):
        crossing = ask(client, upstream, stream=bool(at % 2))
        read(crossing, relay(crossing, body))
        assert "a fault in toolmend" not in str(crossing.report.errors), body
