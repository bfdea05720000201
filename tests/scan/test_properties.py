"""Properties that hold for every dialect."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.scanning import BOOK, scan, scan_every_way
from tests.support.tools import TOOLS, call
from tests.support.writers import WRITERS, js
from toolmend.calls import Ending
from toolmend.mend.examples import example_tools
from toolmend.schema.nodes import type_of

NAME = "files.write-all"
AWKWARD = [
    *("'", '"', "\\", "\\n", "\n", "\t", " ", "{", "}", "[", "]", "(", ")", ",", ":", "<", ">", "&amp;", "#", "é🙂"),
    *("```", "'''", "true", "None", "00501", "1e5", "http://a.example/?q=1", "<b>", "</b>", "<think>", "</think>"),
    *("</tool_call>", "<tool_call>", "</function>", "[TOOL_CALLS]", "<|call|>", 'get_time{"a": 1}', "C:\\new"),
]
strings = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=6).map("".join)
keys = st.sampled_from(["text", "from", "name", "type", "a_b", "x1", "arguments"])
numbers = st.integers(-(10**30), 10**30) | st.floats(allow_nan=False, allow_infinity=False)
scalars = strings | numbers | st.booleans() | st.none()
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=5
)
arguments = st.dictionaries(keys, values, max_size=3)


def schema_of(value):
    if isinstance(value, dict):
        return {"type": "object", "properties": {key: schema_of(each) for key, each in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "prefixItems": [schema_of(each) for each in value]}
    return {"type": type_of(value)}


def tools_for(given):
    return [*TOOLS, {"name": NAME, "parameters": schema_of(given)}]


def cut_up(text, data):
    cuts = data.draw(st.lists(st.integers(0, len(text)), max_size=30).map(sorted))
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)]) if start < end]


def test_every_dialect_has_a_writer():
    assert set(WRITERS) == set(BOOK.dialects)


@pytest.mark.parametrize("dialect", BOOK.dialects.values(), ids=BOOK.dialects)
def test_every_example_of_a_rule_file_streams_as_it_reads_whole(dialect):
    for example in dialect.examples:
        tools = [{"name": each.name, "parameters": each.schema} for each in example_tools(dialect, example)]
        assert scan_every_way(example.text, tools=tools).calls == example.calls


@pytest.mark.parametrize("dialect", WRITERS)
@settings(max_examples=4)
@given(arguments, st.data())
def test_random_arguments_come_back_exactly_however_the_text_is_cut(dialect, given, data):
    text = WRITERS[dialect](NAME, given)
    for pieces in (text, cut_up(text, data)):
        scanned = scan(pieces, tools=tools_for(given))
        assert (js(scanned.calls), scanned.text) == (js([call(NAME, **given)]), "")


@pytest.mark.parametrize("dialect", WRITERS)
def test_a_reply_cut_off_never_gives_other_arguments(dialect):
    given = {"path": 'rm -r a/b" }) </tool_call> get_time{} z', "x1": 1234, "a_b": ["x", 56], "type": False}
    text = WRITERS[dialect](NAME, given)
    for end in range(len(text) % 7, len(text) + 1, 7):
        scanned = scan(text[:end], tools=tools_for(given), ending=Ending.CUT)
        assert scanned.calls == [call(NAME, **given)] or (scanned.calls, scanned.text) == ([], text[:end])


@settings(max_examples=40)
@given(st.sampled_from(sorted(WRITERS)), arguments, st.data())
def test_so_does_a_reply_with_random_arguments(dialect, given, data):
    text = WRITERS[dialect](NAME, given)
    end = data.draw(st.integers(0, len(text)))
    assert scan(text[:end], tools=tools_for(given), ending=Ending.CUT).calls in ([], [call(NAME, **given)])


WHOLE_CALLS = [write("Bash", {"command": "ls"}) for write in WRITERS.values()]
NOISE = [
    *AWKWARD,
    "\n\n",
    "`",
    "\n```\n",
    "~~~",
    "\n> ",
    "Some prose. ",
    "Bash",
    "search ",
    '{"a": ',
    "f(a=",
    "{success: true}",
    "<tool_response>",
    "</tool_response>",
    "Observation:",
    *("Like so:\n", "\nShall I?", "<w>", "</w>", "\nor\n", "\nUser: ", "- ", "*"),
]
fragments = st.sampled_from(WHOLE_CALLS).flatmap(
    lambda text: st.integers(0, len(text)).flatmap(lambda at: st.sampled_from([text, text, text[:at], text[at:]]))
)
replies = st.lists(fragments | st.sampled_from(NOISE), max_size=8).map("".join)


@settings(max_examples=40)
@given(replies, st.sampled_from(Ending), st.data())
def test_no_way_of_cutting_a_reply_changes_the_result(text, ending, data):
    whole = scan(text, ending=ending)
    for pieces in (cut_up(text, data), list(text)):
        scanned = scan(pieces, ending=ending)
        assert scanned == whole
        assert scanned.report.to_json() == whole.report.to_json()
    if not whole.report.repairs and ending is not Ending.BROKEN:
        assert (whole.text, whole.calls) == (text, [])


@settings(max_examples=30)
@given(replies.filter(lambda text: "success" not in text), st.data())
def test_text_that_calls_no_declared_tool_comes_out_unchanged(text, data):
    scanned = scan(cut_up(text, data), tools=[{"name": "unrelated"}])
    assert (scanned.text, scanned.calls) == (text, [])
