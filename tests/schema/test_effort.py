"""The work on arguments grows with their size, whatever the schema does. It is counted, not timed."""

import json

import pytest

from tests.fuzz.work import calls_made
from tests.support.schemas import ref
from toolmend.calls import Tool
from toolmend.scan.values import Untyped
from toolmend.schema.passes.strict import require_all
from toolmend.schema.traces import Traces
from toolmend.schema.validate.check import Checker
from toolmend.schema.validate.coerce import typed_call

E = ref("e")
STEP = {"type": "object", "properties": {"arg": E, "n": {"type": "integer"}}}
FORMS = [{**STEP, "properties": STEP["properties"] | {"op": {"const": op}}} for op in ("not", "any", "all")]
LAST = {"properties": {"op": {"const": "all"}}}
RECURSIVE = {
    "anyOf": {"anyOf": FORMS},
    "oneOf": {"oneOf": FORMS},
    "allOf": {"allOf": [STEP, FORMS[2], STEP]},
    "a union beside properties": STEP | {"anyOf": FORMS},
    "a union in allOf": {"allOf": [STEP, {"anyOf": FORMS}]},
    "then": STEP | {"if": LAST, "then": STEP},
    "else": STEP | {"if": {"required": ["other"]}, "else": STEP},
    "not": {"anyOf": [STEP | {"not": LAST}, STEP | {"not": {"required": ["other"]}}]},
    "dependentSchemas": STEP | {"dependentSchemas": {"arg": STEP, "op": STEP}},
}
LEAVES = {"valid": 1, "convertible": "1", "invalid": "one"}


def schema_of(definition):
    return {"type": "object", "properties": {"arg": E}, "$defs": {"e": definition}}


def nested(leaf, depth, wrap=lambda value: value):
    value = {"n": leaf, "op": "all"}
    for _ in range(depth):
        value = {"arg": wrap(value), "op": "all"}
    return value


def as_tags(value):
    if not isinstance(value, dict):
        return Untyped(str(value))
    return Untyped("<tags>", children=lambda: [(key, as_tags(each)) for key, each in value.items()])


def typed(schema, arguments):
    return typed_call(Tool("f", schema), arguments, Checker(schema))


def assert_linear(work, depths=(5, 10, 15)):
    """Each further five levels cost what the five before them did."""
    work(2)  # jsonschema is imported on first use.
    first, second, third = (calls_made(lambda depth=depth: work(depth)) for depth in depths)
    assert third - second <= 1.1 * (second - first)


@pytest.mark.parametrize("leaf", LEAVES)
@pytest.mark.parametrize("name", RECURSIVE)
def test_checking_and_converting(name, leaf):
    schema = schema_of(RECURSIVE[name])
    assert_linear(lambda depth: typed(schema, nested(LEAVES[leaf], depth)))
    call = typed(schema, nested(LEAVES[leaf], 15))
    assert call.arguments == nested("one" if leaf == "invalid" else 1, 15)
    assert bool(call.faults) == (leaf == "invalid")


@pytest.mark.parametrize("leaf", [1, "one"])
def test_nested_tags_are_read_once(leaf):
    schema = schema_of(RECURSIVE["anyOf"])
    assert_linear(lambda depth: typed(schema, {"arg": as_tags(nested(leaf, depth))}))
    assert typed(schema, {"arg": as_tags(nested(leaf, 15))}).arguments == {"arg": nested(leaf, 15)}


def test_json_within_strings_is_read_once():
    schema = schema_of(RECURSIVE["anyOf"])
    small, large = (nested("one", depth, json.dumps) for depth in (4, 8))
    typed(schema, small)
    growth = calls_made(lambda: typed(schema, large)) / calls_made(lambda: typed(schema, small))
    assert growth <= len(json.dumps(large)) / len(json.dumps(small))


def test_items_that_a_list_need_not_contain():
    may_contain = {"contains": E, "minContains": 0}
    schema = schema_of({"allOf": [may_contain, may_contain, {"minItems": 2}]})
    assert_linear(lambda depth: Checker(schema).faults({"arg": json.loads("[" * depth + "]" * depth)}))


def test_nulls_for_a_strict_schema_are_put_in_and_taken_out():
    traces = Traces()
    require_all(schema_of(RECURSIVE["anyOf"]), traces)
    (change,) = traces.changes
    assert_linear(lambda depth: change.undo(change.apply(nested(1, depth))))


def test_the_deepest_arguments_that_are_allowed_raise_nothing():
    call = typed(schema_of(RECURSIVE["anyOf"]), {"arg": as_tags(nested(1, 125))})
    assert call.arguments == {"arg": nested(1, 125)}


def test_a_verdict_is_forgotten_between_checks():
    checker, value = Checker(schema_of(STEP)), nested(1, 1)
    assert checker.accepts(value)
    value["arg"]["n"] = "one"
    assert not checker.accepts(value)
