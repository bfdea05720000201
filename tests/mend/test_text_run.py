"""A run of text events is matched and not parsed. That must show in nothing but the cost."""

import json
import random
import re
from unittest.mock import patch

import pytest

from tests.support.exchanges import PATHS, events_in, exchange
from tests.support.replies import Native, Thought, chunk, reply, sse
from tests.support.tools import LS_TEXT, READ_TEXT
from toolmend import Mender
from toolmend.mend.reply.text_run import TextRun
from toolmend.scan.scanner import Scanner
from toolmend.wire.forms import form_of
from toolmend.wire.framing import Events, Framer

PROSE = 'Plain words, "quoted" ones, and déjà vu 🙂.\nThen read the rest. '
PARTS = [
    PROSE,
    "We could search, or read_file it. ",
    "Run `ls (all)` first. ",
    "\n```sh\nls -l\n```\n",
    "<think>I wonder.</think>",
    "a < b <tool",
    "0123456789 " * 20,
    f"\n{LS_TEXT}\n",
    f"Write {READ_TEXT} to call. ",
    '\n<tool_call>{"name": "nothing", "arguments": {}}</tool_call>\n',
    Thought("Hm."),
    Native("get_time", "{}"),
]
# As servers vary their events: by a random string, by a count, by spaces, and in the way that a line ends.
HABITS = [
    lambda frame, at: frame,
    lambda frame, at: frame.replace(b"{", b'{"obfuscation":"%s","tokens":%d,' % (b"x" * (at % 9), at), 1),
    lambda frame, at: re.sub(rb"\}(\s*)\Z", b" " * (at % 5) + rb"}\1", frame),
    lambda frame, at: frame.replace(b"\r", b"").replace(b"\n", b"\r\n"),
    lambda frame, at: frame.replace(b"{", b'{"seconds":0.%d,' % at, 1),
]


def sent(protocol, chunks, content_type, **options):
    """What goes out after each chunk, and the report."""
    begun = exchange(protocol, **options)
    stream = begun.reply_stream(content_type)
    return [*((stream.feed(each), stream.holding) for each in chunks), stream.close(), begun.report]


def sent_without_runs(*arguments, **options):
    with patch.object(TextRun, "begin"):
        return sent(*arguments, **options)


def parsed_events(protocol, chunks, content_type):
    with patch.object(Framer, "decode", autospec=True, side_effect=Framer.decode) as decode:
        sent(protocol, chunks, content_type)
    return decode.call_count


@pytest.mark.parametrize("protocol", PATHS)
def test_the_same_bytes_go_out_at_the_same_moments_as_without_runs(protocol):
    for seed in range(40):
        chance = random.Random(seed)
        answer = reply(protocol, [PROSE, *chance.sample(PARTS, 4)], chance.choice([2, 5, 9, 70]))
        habit = chance.choice(HABITS)
        chunks = []
        for at, frame in enumerate(answer.body[: chance.choice([None, None, chance.randrange(90)])]):
            body = habit(frame, at)
            cut = chance.randrange(20 * len(body))
            chunks += filter(None, [body[:cut], body[cut:]])
        assert sent(protocol, chunks, answer.content_type) == sent_without_runs(
            protocol, chunks, answer.content_type
        ), seed


@pytest.mark.parametrize("habit", HABITS[:4])
@pytest.mark.parametrize("protocol", PATHS)
def test_few_events_of_prose_and_code_are_parsed(protocol, habit):
    answer = reply(protocol, [PROSE * 10 + "\n```sh\n" + "ls -l\n" * 100 + "```\nDone."], 5)
    chunks = [habit(frame, at) for at, frame in enumerate(answer.body)]
    assert parsed_events(protocol, chunks, answer.content_type) < len(chunks) / 4


def test_events_with_no_steady_form_are_never_compiled():
    answer = reply("openai-chat", [PROSE * 3], 4)
    chunks = [frame.replace(b"{", b'{"field_%d":1,' % at, 1) for at, frame in enumerate(answer.body)]
    with patch("toolmend.mend.reply.text_run.re", wraps=re) as patterns:
        sent("openai-chat", chunks, answer.content_type)
    assert patterns.compile.call_count <= 1  # The one that matches nothing.


def test_text_of_another_choice_is_not_taken_for_this_one():
    other = [chunk({"content": each}, index=1) for each in ("<tool_call>", '{"name": "get_time"}')]
    prose = [chunk({"content": "words "}, index=2) for _ in range(5)]
    ends = [chunk({"content": "</tool_call>"}, index=1), chunk({}, "stop", index=1), chunk({}, "stop", index=2)]
    chunks = sse([*prose, other[0], *prose, other[1], *prose, *ends])
    assert sent("openai-chat", chunks, "") == sent_without_runs("openai-chat", chunks, "")
    assert sent("openai-chat", chunks, "")[-1].reply_tool_call_count == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"words"', b'"w\\qrds"'),
        (b'"words"', b'"w\xffrds"'),
        (b'"words"', b'"\\ud83d"'),
        (b'"words"', b'""'),
        (b'"words"', b'"a","tool_calls":[{"index":0,"id":"a","function":{"name":"bash","arguments":"{}"}}]'),
        (b"null", b'"stop"'),
    ],
)
def test_an_event_that_differs_in_more_than_its_text_ends_the_run(old, new):
    (frame,) = sse([chunk({"content": "words"})])
    assert old in frame
    chunks = [*[frame] * 5, frame.replace(old, new), *[frame] * 5]
    assert sent("openai-chat", chunks, "") == sent_without_runs("openai-chat", chunks, "")


@pytest.mark.parametrize("event", [{"a": "same", "b": "same"}, {"a": ["same"]}, {"a": "same", "b": "x" * 3000}])
def test_no_form_is_taken_from_an_event_whose_text_has_no_one_place_or_that_is_long(event):
    (frame,) = Events().feed(b"data: %s\n\n" % json.dumps(event).encode())
    assert form_of(frame, "same") == b""


def test_the_limit_on_a_frame_holds_in_a_run(tmp_path):
    (tmp_path / "generic.yaml").write_text("version: 1\nextends: generic\nlimits: {held_bytes: 1000}")
    chunks = sse([chunk({"content": each}) for each in [*["words "] * 30, "x" * 1000, "more"]])
    out = sent("openai-chat", chunks, "", mender=Mender(tmp_path))
    assert out == sent_without_runs("openai-chat", chunks, "", mender=Mender(tmp_path))
    assert "a frame is larger than 1000 bytes" in out[-1].errors[0]


@pytest.mark.parametrize("before", ["words ", "we sear"])
def test_a_fault_in_a_run_loses_and_repeats_nothing(before):
    chunks = sse([chunk({"content": each}) for each in [*["words "] * 5, before, "fault <", "more"]])
    feed = Scanner.feed
    with patch.object(Scanner, "feed", lambda self, text: 1 / 0 if "fault" in text else feed(self, text)):
        *out, last, report = sent("openai-chat", chunks, "")
    assert b"".join(each for each, _ in out) + last == b"".join(chunks)
    assert "a fault in toolmend (ZeroDivisionError" in report.errors[0]


def test_nor_does_one_when_a_keep_alive_ends_the_run():
    chunks = sse([chunk({"content": each}) for each in [*["words "] * 5, "we sear", "ch"]])
    begun = exchange("openai-chat")
    stream = begun.reply_stream("")
    out = b"".join(map(stream.feed, chunks[:-1]))
    with patch.object(TextRun, "end", lambda self: 1 / 0):
        out += stream.keep_alive()
    assert out + stream.feed(chunks[-1]) + stream.close() == b"".join(chunks)
    assert "a fault in toolmend (ZeroDivisionError" in begun.report.errors[0]


def test_an_empty_finish_reason_may_not_become_a_real_one_in_a_run():
    chunks = sse([*[chunk({"content": "words "}, "")] * 5, chunk({"content": "end"}, "length")])
    assert sent("openai-chat", chunks, "") == sent_without_runs("openai-chat", chunks, "")


def test_a_keep_alive_repeats_the_text_that_went_out_in_a_run():
    answer = reply("openai-responses", ["words " * 8 + "  sear"], 6)
    stream = exchange("openai-responses").reply_stream(answer.content_type)
    for frame in answer.body:
        stream.feed(frame)
        if b"  sear" in frame:
            break
    (event,) = events_in(stream.keep_alive())
    assert event["response"]["output"][0]["content"][0]["text"] == "words " * 8


@pytest.mark.parametrize("last", ["Then more words. ", "Then we sear"])
def test_a_call_that_comes_whole_in_one_event_is_cut_from_it(last):
    pieces = [*["Words. "] * 5, f"\n{LS_TEXT}\n{last}", "ched on. ", "More."]
    thought = chunk({"reasoning_content": "Hm."})  # After reasoning, no call waits as a possible draft.
    chunks = sse([thought, *(chunk({"content": each}) for each in pieces), chunk({}, "stop")])
    out = sent("openai-chat", chunks, "")
    assert out == sent_without_runs("openai-chat", chunks, "")
    assert out[-1].reply_tool_call_count == 1
