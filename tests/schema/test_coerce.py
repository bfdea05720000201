import re

import pytest

from toolmend.calls import Tool
from toolmend.jsonio import text
from toolmend.scan.values import Untyped
from toolmend.schema.validate.check import Checker
from toolmend.schema.validate.coerce import typed_call

DEFINITIONS = {
    "n": {"type": "integer"},
    "tree": {"properties": {"n": {"$ref": "#/$defs/n"}, "kids": {"items": {"$ref": "#/$defs/tree"}}}},
}


def kind(*names):
    return {"type": list(names)}


def typed(schema, value):
    checker = Checker({"type": "object", "properties": {"x": schema}, "$defs": DEFINITIONS})
    return typed_call(Tool("t"), {"x": value}, checker).arguments["x"]


@pytest.mark.parametrize(
    ("schema", "value", "wanted"),
    [
        (kind("string"), Untyped("00501"), "00501"),
        (kind("string"), Untyped(' {"a": 1}\n'), ' {"a": 1}\n'),
        (kind("string"), Untyped("null"), "null"),
        (kind("string"), Untyped("1.50", "json"), "1.50"),
        (kind("string", "null"), Untyped("None"), None),
        (kind("string", "null"), Untyped("null", "text"), "null"),
        (kind("string", "integer"), Untyped("5"), "5"),
        (kind("string", "integer"), Untyped("5", "json"), 5),
        ({}, Untyped("5"), "5"),
        (kind("integer"), Untyped(" 123456789012345678901234567890\n"), 123456789012345678901234567890),
        (kind("boolean"), Untyped("False"), False),
        ({"enum": [1, 2]}, Untyped("2"), 2),
        ({"anyOf": [{"$ref": "#/$defs/n"}, kind("null")]}, Untyped("7"), 7),
        ({"type": "INTEGER", "nullable": True}, Untyped("null"), None),
        (kind("integer"), "3", 3),
        (kind("integer"), "00501", "00501"),
        (kind("integer"), "3.5", "3.5"),
        (kind("number"), "-3.25", -3.25),
        (kind("number"), "-0.25", -0.25),
        (kind("number"), "03.5", "03.5"),
        (kind("number", "string"), "3.5", "3.5"),
        (kind("integer"), "null", "null"),
        (kind("integer"), True, True),
        (kind("number"), "NaN", "NaN"),
        (kind("string"), 501, "501"),
        (kind("string"), 1.5, 1.5),
        (kind("string"), {"a": 1}, {"a": 1}),
        (kind("string", "array"), "[1]", "[1]"),
        (kind("array"), "a", "a"),
        (kind("array"), "[1, 2", "[1, 2"),
        ({"type": "array", "items": kind("integer")}, "['1', 2]", [1, 2]),
        ({"type": "array", "items": [kind("string"), kind("integer")]}, ["1", "2"], ["1", 2]),
        ({"additionalProperties": kind("boolean")}, {"a": "true"}, {"a": True}),
        (
            {"allOf": [{"$ref": "#/$defs/tree"}]},
            {"kids": [{"n": "1", "other": "2"}]},
            {"kids": [{"n": 1, "other": "2"}]},
        ),
        (
            {
                "oneOf": [
                    {"properties": {"k": {"const": k}, "v": kind(v)}} for k, v in (("a", "string"), ("b", "integer"))
                ]
            },
            {"k": "b", "v": "1"},
            {"k": "b", "v": 1},
        ),
    ],
)
def test_a_value_is_converted_only_where_the_schema_refuses_it_and_nothing_is_lost(schema, value, wanted):
    assert text(typed(schema, value)) == text(wanted)


def test_a_long_decimal_keeps_its_digits():
    assert text(typed(kind("number"), "0.12345678901234567890123")) == "0.12345678901234567890123"


def test_no_reference_is_fetched(upstream, tmp_path):
    (tmp_path / "s.json").write_text('{"type": "integer"}')
    before = len(upstream.requests)
    for reference in (f"{upstream.url}/s.json", (tmp_path / "s.json").as_uri()):
        schema = {"properties": {"a": {"$ref": reference}, "b": {"$dynamicRef": reference}, "c": kind("integer")}}
        assert [each.path for each in Checker(schema).faults(dict.fromkeys("abc", "x"))] == ["$.c"]
    assert len(upstream.requests) == before


def test_no_pattern_of_the_client_is_run(monkeypatch):
    run = []
    monkeypatch.setattr(re, "search", lambda pattern, *rest: run.append(pattern))
    patterned = {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a+)+$"}
    schema = {
        "properties": {"a": patterned, "b": {"$ref": "#/x-hidden"}, "c": {"not": patterned}, "d": kind("integer")},
        "patternProperties": {"^(a+)+$": kind("integer")},
        "additionalProperties": False,
        "unevaluatedProperties": False,
        "propertyNames": patterned,
        "x-hidden": patterned,
    }
    assert [each.path for each in Checker(schema).faults(dict.fromkeys("abcde", "x"))] == ["$.d"]
    assert run == []


@pytest.mark.parametrize(
    "schema",
    [{"$ref": "#"}, {"type": 7, "enum": 7, "properties": {"a": 7}}, "junk", None, {"anyOf": [{"$ref": "#"}] * 9}],
)
def test_a_schema_that_cannot_be_checked_refuses_nothing(schema):
    call = typed_call(Tool("t"), {"a": Untyped("1")}, Checker(schema))
    assert (call.arguments, call.faults) == ({"a": "1"}, ())
