"""The promises of the reply path, on every protocol."""

import json
from itertools import pairwise
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.exchanges import PATHS, body_of, events_in, exchange, mended
from tests.support.replies import Native, Thought, chunk, reply, sse
from tests.support.tools import LS_TEXT, READ_TEXT
from toolmend import Mender
from toolmend.scan.scanner import Scanner
from toolmend.wire.framing import Framer
from toolmend.wire.protocols import PROTOCOLS

HARMLESS = [
    "Déjà vu 🙂 ",
    "a < b ",
    "`x`",
    "\n\n",
    "<tool",
    "search ",
    '{"a": 1} ',
    Thought(f"{LS_TEXT} Or not."),
    Native("get_time", "{}"),
]
FAULTY = [
    LS_TEXT,
    READ_TEXT[:40],
    'Bash{"command": "é"}',
    "{success: 1}",
    Native("bash", "{'command': 'ls'}", "call_2"),
]


def fed(begun, answer, data):
    body = body_of(answer)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(body)), max_size=20)))
    stream = begun.reply_stream(answer.content_type)
    return b"".join(stream.feed(body[start:end]) for start, end in pairwise([0, *cuts, len(body)])) + stream.close()


def parts_from(choices):
    return st.lists(st.sampled_from(range(len(choices))), min_size=1, max_size=5, unique=True).map(
        lambda picked: [choices[at] for at in picked]
    )


@pytest.mark.parametrize("protocol", PATHS)
@settings(max_examples=60)
@given(parts_from(HARMLESS), st.sampled_from([0, 1, 6]), st.booleans(), st.data())
def test_a_reply_that_needs_no_repair_passes_byte_for_byte(protocol, parts, size, cut, data):
    begun, answer = exchange(protocol, stream=bool(size)), reply(protocol, parts, size, cut)
    assert fed(begun, answer, data) == body_of(answer)
    assert begun.report.repairs == []
    assert {each.kind for each in begun.report.problems if each.severity == "error"} <= {"empty"}


@pytest.mark.parametrize("protocol", PATHS)
@settings(max_examples=60)
@given(parts_from(HARMLESS + FAULTY), st.sampled_from([0, 1, 6]), st.booleans(), st.data())
def test_chunk_boundaries_never_change_the_bytes_and_every_change_is_reported(protocol, parts, size, cut, data):
    answer = reply(protocol, parts, size, cut)
    at_once, in_chunks = (exchange(protocol, stream=bool(size)) for _ in range(2))
    out = mended(at_once, answer)
    assert fed(in_chunks, answer, data) == out
    assert at_once.report == in_chunks.report
    assert (out != body_of(answer)) == bool(at_once.report.repairs)
    assert not any("fault" in each for each in at_once.report.errors)


@pytest.mark.parametrize("protocol", PATHS)
@settings(max_examples=60)
@given(parts_from(HARMLESS + FAULTY), st.sampled_from([1, 3, 6]), st.integers(0, 150))
def test_the_short_way_sends_the_same_bytes_at_the_same_moments_as_the_long_way(protocol, parts, size, count):
    answer = reply(protocol, parts, size)

    def run():
        begun = exchange(protocol)
        stream = begun.reply_stream(answer.content_type)
        return [*map(stream.feed, answer.body[: count or None]), stream.close(), begun.report]

    with patch.object(PROTOCOLS[protocol].editor, "take_text", return_value=None):
        long_way = run()
    assert run() == long_way


@pytest.mark.parametrize("protocol", PATHS)
def test_prose_takes_the_short_way_though_a_field_changes_in_each_event(protocol):
    answer = reply(protocol, ["Plain words, and more of them. " * 20], 4)
    frames = [frame.replace(b"{", b'{"obfuscation":"%d",' % at, 1) for at, frame in enumerate(answer.body)]
    editor = PROTOCOLS[protocol].editor
    stream = exchange(protocol).reply_stream(answer.content_type)
    with patch.object(editor, "read", autospec=True, side_effect=editor.read) as read:
        assert b"".join(map(stream.feed, frames)) + stream.close() == b"".join(frames)
    assert read.call_count < 10 < len(frames)


def test_a_stream_takes_text_as_well_as_bytes():
    answer = reply("openai-chat", [f"Déjà vu. {LS_TEXT}"], 5)
    stream = exchange("openai-chat").reply_stream(answer.content_type)
    out = b"".join(stream.feed(frame.decode()) for frame in answer.body) + stream.close()
    assert out == mended(exchange("openai-chat"), answer)


@pytest.mark.parametrize("protocol", PATHS)
def test_a_stream_that_stops_early_gives_its_text_back_and_no_call(protocol):
    answer = reply(protocol, [f"{LS_TEXT} Then {READ_TEXT} more"], 3)
    stream = exchange(protocol).reply_stream(answer.content_type)
    out = b"".join(map(stream.feed, answer.body[:35])) + stream.close()
    assert out.startswith(b"".join(answer.body[:35]))
    assert b"Bash" not in out.removeprefix(b"".join(answer.body[:35]))


@pytest.mark.parametrize("protocol", PATHS)
def test_a_fault_of_ours_lets_the_original_pass(protocol, monkeypatch):
    monkeypatch.setattr(Scanner, "flush", lambda self: 1 / 0)
    for size in (0, 5):
        begun, answer = exchange(protocol, stream=bool(size)), reply(protocol, [f"Now. {LS_TEXT}"], size)
        assert mended(begun, answer) == body_of(answer)
        assert "a fault in toolmend (ZeroDivisionError" in begun.report.errors[0]


@pytest.mark.parametrize("protocol", PATHS)
def test_a_fault_after_a_call_was_withheld_ends_with_the_protocols_error(protocol, monkeypatch):
    monkeypatch.setattr(Scanner, "flush", lambda self: 1 / 0)
    out = mended(exchange(protocol), reply(protocol, [f"{LS_TEXT}<|im_end|>And some more prose."], 5))
    last = json.loads(out.strip().splitlines()[-1].removeprefix(b"data: "))
    assert "a fault in toolmend" in json.dumps(last.get("error") or last["message"])


@pytest.mark.parametrize("protocol", PATHS)
def test_a_fault_in_rendering_lets_the_original_pass(protocol, monkeypatch):
    monkeypatch.setattr(Framer, "render", lambda self, frame: 1 / 0)
    for size in (0, 5):
        begun = exchange(protocol, stream=bool(size))
        answer = reply(protocol, [f"Now. {LS_TEXT}"], size)
        assert mended(begun, answer) == body_of(answer)
        assert "a fault in toolmend (ZeroDivisionError" in begun.report.errors[0]


def test_malformed_events_pass_and_the_call_is_lifted():
    junk = [b"data: undefined\n\n", b'data: {"choices": [null]}\n\n', b": comment\n\n", b"data: \xff\n\n"]
    begun, frames = exchange("openai-chat"), reply("openai-chat", [f"Now. {LS_TEXT}"], 5).body
    out = begun.mend_reply(b"".join([*frames[:5], *junk, *frames[5:]]))
    assert all(each in out for each in junk)
    assert b'"tool_calls":[' in out
    assert [each["preview"] for each in begun.report.context["json_parsing"]] == ["undefined", "\ufffd"]


def test_no_call_is_read_across_an_event_that_was_lost():
    before, after = sse([chunk({"content": each}) for each in ('Bash{"command": "rm -r /', '"}')])
    body = b"".join([before, b'data: {"choices": [{"delta": {"content": "tmp/x\n\n', after, *sse([chunk({}, "stop")])])
    assert exchange("openai-chat").mend_reply(body) == body


@pytest.mark.parametrize("newline", [b"\r\n", b"\r"])
def test_other_line_ends_and_data_over_several_lines(newline):
    body = (
        body_of(reply("openai-chat", [LS_TEXT], 9)).replace(b'"choices"', b'\ndata:"choices"').replace(b"\n", newline)
    )
    stream = exchange("openai-chat").reply_stream("text/plain")
    out = b"".join(stream.feed(bytes([byte])) for byte in b"\xef\xbb\xbf" + body) + stream.close()
    assert b'"name":"Bash"' in out


@pytest.mark.parametrize("body", [b"", b"<html>busy", b"{not json", b"[]", b'{"choices": 7}', b" \n"])
@pytest.mark.parametrize("protocol", PATHS)
def test_a_body_that_is_no_reply_passes(protocol, body):
    assert exchange(protocol).mend_reply(body, "application/json") == body


@pytest.mark.parametrize("parts", [["x" * 400, LS_TEXT], [Native("bash", json.dumps({"command": "x" * 2000}))]])
def test_past_the_limit_of_held_bytes_the_reply_passes(tmp_path, parts):
    (tmp_path / "generic.yaml").write_text("version: 1\nextends: generic\nlimits: {held_bytes: 300}")
    for size in (0, 2 if len(parts) == 1 else 400):
        begun, answer = exchange("openai-chat", mender=Mender(tmp_path)), reply("openai-chat", parts, size)
        assert mended(begun, answer) == body_of(answer)
        assert "limits.held_bytes" in begun.report.errors[0]


@pytest.mark.parametrize("size", [0, 5])
@pytest.mark.parametrize("protocol", PATHS)
def test_a_rule_can_opt_out_of_scanning_reasoning(tmp_path, protocol, size):
    (tmp_path / "generic.yaml").write_text("version: 1\nextends: generic\nresponse: {scan_reasoning: false}")
    answer = reply(protocol, [Thought(f"I need a listing.\n{LS_TEXT}")], size)
    default, opted = (exchange(protocol, mender=each, stream=bool(size)) for each in (Mender(), Mender(tmp_path)))
    assert mended(opted, answer) == body_of(answer)
    assert "scan_reasoning is off" in opted.report.warnings[0]
    assert b'"name":"Bash"' in mended(default, answer)


def test_ids_depend_on_the_request_and_the_position_alone():
    def ids(**fields):
        events = events_in(mended(exchange("openai-chat", **fields), reply("openai-chat", [LS_TEXT * 2], 9)))
        return [
            call["id"]
            for each in events
            for choice in each["choices"]
            for call in choice["delta"].get("tool_calls", [])
        ]

    assert ids() == ids()
    assert len({*ids(), *ids(seed=1)}) == 4
    assert all(each.startswith("tm") and each.isalnum() and len(each) == 9 for each in ids())
