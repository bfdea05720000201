"""The schema walker, the passes that use it, and the checker."""

import json
from contextlib import suppress
from copy import deepcopy

from jsonschema import Draft202012Validator

from tests.fuzz.making import KEYS, reshaped, value
from tests.support.scanning import BOOK
from tests.support.schemas import DEFINITIONS, TAME, WILD
from toolmend.calls import LimitExceeded, Tool
from toolmend.rules.provider import Step
from toolmend.schema.rewrite import rewrite
from toolmend.schema.traces import Unfit
from toolmend.schema.validate.check import Checker
from toolmend.schema.validate.coerce import typed_call
from toolmend.schema.walk import downward, everywhere, upward

RULES = [provider.rules() for provider in BOOK.providers.values()]
LISTS = [steps for each in RULES for steps in (each.schemas, each.json_schemas, each.schemas + each.strict) if steps]
AS_STRINGS = (Step("enums_as_strings"), Step("objects_as_strings"))
NAMES = [*KEYS, "properties", "items", "$ref", "enum", "a b"]
REFERENCES = ["#", "#/properties/a", "#/$defs/none", "#/$defs", "#/type", "#name", "other.json", "#/required/0", ""]
# The checker ignores patterns and multiples on purpose.
CHECKED = [each for each in TAME + WILD if not any(word in str(each[0]) for word in ("pattern", "multipleOf", "oneOf"))]


def schema_and_value(random, leaves, depth=3):
    kind = random.choice(["leaf", "object", "object", "array", "tuple", "anyOf", "allOf"]) if depth else "leaf"
    if kind == "leaf":
        return deepcopy(random.choice(leaves))
    schemas, values = zip(
        *(schema_and_value(random, leaves, depth - 1) for _ in range(random.randint(1, 3))), strict=True
    )
    if kind == "object":
        names = random.sample(NAMES, len(schemas))
        schema = {"type": "object", "properties": dict(zip(names, schemas, strict=True)), "required": names[1:]}
        return schema | random.choice([{}, {"additionalProperties": False}]), dict(zip(names, values, strict=True))
    if kind == "array":
        return {"type": "array", "items": schemas[0]}, [values[0]]
    if kind == "tuple":
        return {"type": "array", "prefixItems": list(schemas)}, list(values)
    return {kind: list(schemas)}, values[0]


def tool_and_arguments(random, leaves):
    schema, given = schema_and_value(random, leaves)
    return {"type": "object", "properties": {"a": schema}, "$defs": deepcopy(DEFINITIONS)}, {"a": given}


def any_schema(random):
    """Even with keywords of the wrong type and stray references, only a stated refusal is raised."""
    schema, arguments = tool_and_arguments(random, [*TAME, *WILD, ({"$ref": random.choice(REFERENCES)}, 1)])
    schema, arguments = reshaped(random, schema), random.choice([arguments, reshaped(random, arguments)])
    steps, before = random.choice(LISTS) + random.choice([(), (), AS_STRINGS]), json.dumps([schema, arguments])
    try:
        with suppress(LimitExceeded, Unfit):
            out = rewrite(schema, steps)
            assert json.dumps(out.schema) == json.dumps(rewrite(schema, steps).schema)
            out.undo(out.apply(arguments))
        typed_call(Tool("tool", schema), arguments, Checker(schema))
    except Exception as error:
        error.add_note(before)
        raise
    assert json.dumps([schema, arguments]) == before, before


def planted_subschemas(random):
    """The walker finds each subschema once, and takes no name and no data for one."""
    planted = []

    def node(depth):
        planted.append(title := f"schema {len(planted)}")
        made = {"title": title, random.choice(["const", "default", "examples", "x-own"]): {"items": {"title": "data"}}}
        for _ in range(random.randrange(3) if depth else 0):
            key = random.choice(["properties", "$defs", "anyOf", "prefixItems", "items", "not", "if", "contains"])
            if key in made:
                continue
            if key in ("properties", "$defs"):
                made[key] = {name: node(depth - 1) for name in random.sample([*NAMES, "const", "default"], 2)}
            else:
                made[key] = [node(depth - 1), True] if key in ("anyOf", "prefixItems") else node(depth - 1)
        return made

    root = node(3)
    assert sorted(each["title"] for each in everywhere(root)) == sorted(planted), root
    for walk in (upward, downward):
        marked = walk(root, lambda each: each | {"seen": each.get("seen", 0) + 1})
        assert json.dumps(marked).count('"seen": 1') == len(planted), root
        assert walk(marked, lambda each: {key: each[key] for key in each if key != "seen"}) == root, root


def against_jsonschema(random):
    """The checker agrees with jsonschema, and arguments that fit are never converted."""
    schema, arguments = tool_and_arguments(random, CHECKED)
    arguments = random.choice([arguments, reshaped(random, arguments), {"a": value(random)}])
    fits, checker = Draft202012Validator(schema).is_valid(arguments), Checker(schema)
    assert checker.accepts(arguments) == fits == (not checker.faults(arguments)), (schema, arguments)
    call = typed_call(Tool("tool", schema), arguments, checker)
    assert not fits or json.dumps(call.arguments) == json.dumps(arguments), (schema, arguments)
    assert Draft202012Validator(schema).is_valid(call.arguments) == (not call.faults), (schema, arguments)
