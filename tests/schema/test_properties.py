"""What holds of any schema, under the rules of every shipped provider. jsonschema and Google's SDK are the judges."""

import json
from contextlib import suppress

import pytest
from google.genai import types
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.support.scanning import BOOK
from tests.support.schemas import NULL, TAME, WILD, tools
from toolmend.rules.provider import Step
from toolmend.schema.rewrite import rewrite
from toolmend.schema.traces import Unfit
from toolmend.schema.validate.check import Checker
from toolmend.schema.walk import children, downward, everywhere

RULES = {name: provider.rules() for name, provider in BOOK.providers.items()}
AS_STRINGS = (Step("enums_as_strings"), Step("objects_as_strings"))
LISTS = {
    **{rules.schemas: name for name, rules in RULES.items() if rules.schemas},
    RULES["gemini"].json_schemas: "gemini-json",
    RULES["gemini"].schemas + AS_STRINGS: "gemini-strings",
    RULES["anthropic"].schemas + AS_STRINGS: "anthropic-strings",
}
STRICT = {rules.schemas + rules.strict: name for name, rules in RULES.items() if rules.strict}


def fits(value, schema, exclusive=False):
    """Unless `exclusive`, a union counts as met by any branch. `nullable` is as Gemini means it."""

    def standard(node):
        node = dict(node)
        if "oneOf" in node and not exclusive:
            node["allOf"] = [*node.get("allOf", []), {"anyOf": node.pop("oneOf")}]
        return {"anyOf": [node, NULL]} if node.pop("nullable", False) else node

    return Draft202012Validator(downward(schema, standard)).is_valid(value)


def words_in(schema):
    """The names and allowed values that a model must be told of."""
    for node in everywhere(schema):
        yield from (name for name, each in node.get("properties", {}).items() if each is not False)
        values = [*node.get("enum", []), node.get("const"), node.get("pattern")]
        yield from (each for each in values if isinstance(each, str))


def facts(node, root, path="", entered=()):
    """The path of each property, and of each that is required. A loop is followed once."""
    if not isinstance(node, dict):
        return
    if (reference := node.get("$ref")) and reference not in entered:
        yield from facts(root["$defs"][reference.rpartition("/")[2]], root, path, (*entered, reference))
    for name, each in node.get("properties", {}).items():
        yield from [f"{path}.{name}"] * (each is not False)
        # Of a union at the root, only what every branch requires can stay required.
        yield from [f"{path}.{name}!"] * (name in node.get("required", []) and (bool(path) or node is root))
        yield from facts(each, root, f"{path}.{name}", entered)
    for keys, step in ((("items", "prefixItems"), "[]"), (("anyOf", "oneOf", "allOf"), "")):
        for each in children(node, keys):
            yield from facts(each, root, path + step, entered)


def check_gemini(schema, name):
    types.Schema.model_validate(schema)
    for node in everywhere(schema):
        assert ("items" in node) == (node.get("type") == "array")
        assert "properties" not in node or node["type"] == "object"
        assert set(node.get("required", [])) <= set(node.get("properties", {}))
        assert "enum" not in node or (node["type"] == "string" and node["enum"] and all(node["enum"]))
        assert name != "vertex" or list(node) == ["anyOf"] or ("type" in node and "anyOf" not in node)


def check_strict(schema, name):
    for node in everywhere(schema):
        assert not {"oneOf", "allOf", "not", "prefixItems", "uniqueItems", "maxLength"} & set(node)
        assert list(node) == ["$ref"] or ("type" in node) != ("anyOf" in node)
        if "object" in node.get("type", ""):
            assert node["additionalProperties"] is False
            assert name == "anthropic" or set(node.get("required", [])) == set(node["properties"])


@pytest.mark.parametrize("steps", LISTS, ids=LISTS.get)
@settings(max_examples=15)
@given(tools(TAME + WILD))
def test_arguments_stay_valid_and_come_back_and_a_second_pass_changes_nothing(steps, case):
    (schema, arguments), name = case, LISTS[steps]
    assert fits(arguments, schema)
    before = json.dumps(case)
    out = rewrite(schema, steps)
    assert fits(out.apply(arguments), out.schema, exclusive=fits(arguments, schema, exclusive=True))
    assert json.dumps(out.undo(out.apply(arguments))) == json.dumps(arguments)
    assert rewrite(out.schema, steps).changed_by == ()
    assert json.dumps(case) == before
    if not out.changes:
        said = json.dumps(out.schema, ensure_ascii=False).replace("\\", "")
        assert [word for word in words_in(schema) if word.replace("\\", "") not in said] == []
        assert set(facts(schema, schema)) - set(facts(out.schema, out.schema)) == set()
    if "properties" in schema:
        assert len(out.schema["properties"]) == len(schema["properties"])
        assert len(out.schema.get("required", [])) == len(schema.get("required", []))
    if name in ("gemini", "gemini-strings", "vertex"):
        check_gemini(out.schema, name)
    if name.startswith("anthropic"):
        Draft202012Validator.check_schema(out.schema)
        names = [name for node in everywhere(out.schema) for name in node.get("properties", {})]
        assert all(name.isascii() and name.replace("_", "").isalnum() and len(name) <= 64 for name in names)


def without_default_nulls(value):
    if isinstance(value, dict):
        return {key: without_default_nulls(each) for key, each in value.items() if each is not None}
    return [*map(without_default_nulls, value)] if isinstance(value, list) else value


@pytest.mark.parametrize("steps", STRICT, ids=STRICT.get)
@settings(max_examples=30)
@given(tools(TAME * 4 + WILD))
def test_a_strict_schema_fits_and_its_arguments_come_back(steps, case):
    (schema, arguments), out = case, None
    with suppress(Unfit):
        out = rewrite(schema, steps)
    assume(out)
    check_strict(out.schema, STRICT[steps])
    assert fits(out.apply(arguments), out.schema)
    back = out.undo(out.apply(arguments))
    assert fits(back, schema)
    if "'default': None" in str(schema):  # There the schema itself says that absent and null are the same.
        back, arguments = without_default_nulls(back), without_default_nulls(arguments)
    assert back == arguments
    assert rewrite(out.schema, steps).changed_by == ()


@settings(max_examples=150)
@given(tools(TAME + WILD), tools(TAME + WILD), st.sampled_from([each for _, each in TAME + WILD] + [True, 1.0, 9]))
def test_the_quick_check_agrees_with_jsonschema(case, other, stray):
    schema = downward(
        case[0], lambda node: {key: each for key, each in node.items() if key not in ("pattern", "multipleOf")}
    )
    checker = Checker(schema)
    for value in (case[1], other[1], *({**case[1], key: stray} for key in case[1])):
        assert checker.accepts(value) == (checker.faults(value) == []) == fits(value, schema)
