import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolmend.scan.cursor import Cursor, Unreadable
from toolmend.scan.values import ValueReader, read_arguments, read_value


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (
            "{'a': \"it's\", \"b\": 'say \"hi\"', c: 'don\\'t', d: 'isn't'}",
            {"a": "it's", "b": 'say "hi"', "c": "don't", "d": "isn't"},
        ),
        ("{url: 'http://a.example/?q=1: x // y', n: [1, 2,],}", {"url": "http://a.example/?q=1: x // y", "n": [1, 2]}),
        ("[True, False, None, 'None is True', (1,), (2), ()]", [True, False, None, "None is True", [1], 2, []]),
        ('{"a": "one\n\ttwo,}", // a comment\n"b": 1}', {"a": "one\n\ttwo,}", "b": 1}),
        (r'"\d+\.py\n\u00e9\ud83d\ude00\/"', "\\d+\\.py\né😀/"),
        (r"'\x41\N{BULLET}\101'", "A•A"),
        (r"r'\n'", "\\n"),
        ('"""a "b"\n"""', 'a "b"\n'),
        (r'["C:\data\new", "C:\\new\n"]', ["C:\\data\\new", "C:\\new\n"]),
        ("[-1, +2, .5, 5., 1_000, 1e3]", [-1, 2, 0.5, 5.0, 1000, 1000.0]),
    ],
)
def test_lenient_forms(written, value):
    assert read_value(written) == value


@pytest.mark.parametrize(
    "written",
    [
        '{"a": "x',
        '{"a": 1',
        '{"a": }',
        '{"a" 1}',
        "[1 2]",
        '{"a": b}',
        "00501",
        "NaN",
        "1 + 1",
        '{"a": 1, "a": 2}',
        '"a" b',
        "",
    ],
)
def test_nothing_is_completed_or_guessed(written):
    with pytest.raises(Unreadable):
        read_value(written)


def test_arguments_are_decoded_however_often_they_were_encoded():
    assert read_arguments(json.dumps(json.dumps('{"a": "{\\"b\\": 1}"}'))) == {"a": '{"b": 1}'}


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@settings(max_examples=25)
@given(values)
def test_json_and_python_literals_come_back_exactly(value):
    for written in (json.dumps(value), json.dumps(value, ensure_ascii=False, indent=1)):
        assert read_value(written) == value
    assert ValueReader(Cursor(f"{value!r},"), python=True).value(0)[0] == value


@settings(max_examples=25)
@given(st.dictionaries(st.text(), values, max_size=3), st.data())
def test_no_part_of_an_object_is_readable(value, data):
    written = json.dumps(value)
    with pytest.raises(Unreadable):
        read_value(written[: data.draw(st.integers(0, len(written) - 1))])


def test_a_run_of_plain_items_reads_as_each_does_alone():
    items = ["0", "-0", "-0.0", "1.50", "12345678.123456789", "1e5", "9" * 30, '""', '"a,b"', '"\\n"', "true", "None"]
    together = read_value(f"[{', '.join(items)},]")
    assert [(type(each), repr(each)) for each in together] == [
        (type(each), repr(each)) for each in map(read_value, items)
    ]
