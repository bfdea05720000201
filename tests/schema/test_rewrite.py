import json

import pytest

from tests.support.exchanges import exchange
from tests.support.scanning import BOOK
from tests.support.schemas import TEXT, WHOLE, obj
from toolmend.rules.validate import SHIPPED
from toolmend.schema.rewrite import PASSES, rewrite

GOOGLE = "generativelanguage.googleapis.com"


def for_provider(name, schema):
    return rewrite(schema, BOOK.provider(name).rules().schemas).schema


def test_geminis_chat_endpoint_keeps_each_required_at_its_own_level():
    closed = {"additionalProperties": False}
    todo = obj(["content", "status"], content=TEXT, status={"type": "string", "enum": ["pending", "done"]})
    edit = obj(["old_string", "new_string"], old_string=TEXT, new_string=TEXT, replace_all={"type": "boolean"})
    wanted = [
        obj(["todos"], todos={"type": "array", "items": todo}),
        obj(["file_path", "edits"], file_path=TEXT, edits={"type": "array", "items": edit}),
    ]
    given = [
        obj(["todos"], todos={"type": "array", "items": todo | closed}) | closed | {"$schema": "x"},
        obj(["file_path", "edits"], file_path=TEXT, edits={"type": "array", "items": {"$ref": "#/$defs/e"}})
        | {"$defs": {"e": edit | closed}},
    ]
    tools = [{"name": name, "parameters": each} for name, each in zip(("TodoWrite", "MultiEdit"), given, strict=True)]
    begun = exchange("openai-chat", GOOGLE, tools=tools)
    assert [each["function"]["parameters"] for each in json.loads(begun.request)["tools"]] == wanted
    assert [each.summary for each in begun.report.repairs] == ["rewritten by keep", "rewritten by inline_refs, keep"]


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"type": ["string", "null"]}, {"type": "string", "nullable": True}),
        ({"anyOf": [TEXT, {"type": "null"}], "default": None}, {"type": "string", "nullable": True, "default": None}),
        ({"type": ["integer", "string"], "minimum": 1}, {"anyOf": [{"type": "integer", "minimum": 1}, TEXT]}),
        ({"const": "a"}, {"type": "string", "enum": ["a"]}),
        ({"enum": [1, 2]}, {"type": "integer", "description": "(enum: [1,2])"}),
        ({"type": "integer", "exclusiveMinimum": 0}, {"type": "integer", "minimum": 1}),
        (
            {"type": "number", "maximum": 1, "exclusiveMaximum": True},
            {"type": "number", "maximum": 1, "description": "(exclusiveMaximum: 1)"},
        ),
        (
            {"type": "string", "format": "uri", "description": "A link."},
            {"type": "string", "description": 'A link. (format: "uri")'},
        ),
        ({"type": "array"}, {"type": "array", "items": {}}),
        (
            {"prefixItems": [TEXT, WHOLE], "items": False},
            {
                "type": "array",
                "maxItems": 2,
                "items": {"anyOf": [TEXT, WHOLE]},
                "description": "(Items in order: string, integer)",
            },
        ),
        ({"allOf": [obj(["a"], a=TEXT), obj(["b"], b=TEXT)]}, obj(["a", "b"], a=TEXT, b=TEXT)),
        (
            obj(a=TEXT, b=TEXT) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
            {"anyOf": [obj([each], a=TEXT, b=TEXT) for each in "ab"]},
        ),
        (obj(["a", "ghost"], a=TEXT), obj(["a"], a=TEXT) | {"description": '(required: ["ghost"])'}),
        (obj(a={"type": "STRING", "required": True}, never=False), obj(["a"], a=TEXT)),
        ({"$ref": "https://a.example/schema", "description": "Any."}, {"description": "Any."}),
        (obj(["const"], const=TEXT, properties=WHOLE) | {"default": {"$ref": "#", "const": 1}},) * 2,
    ],
)
def test_gemini_shapes(given, wanted):
    assert for_provider("gemini", obj(x=given)) == obj(x=wanted)


def test_a_loop_is_followed_once():
    cut = {"type": "object", "description": "(Has the same form as a value that encloses it; keys: next)"}
    assert for_provider("qwen", obj(next={"$ref": "#"})) == obj(next=obj(next=cut))


@pytest.mark.parametrize("provider", ["gemini", "openai", "anthropic"])
def test_a_root_union_is_flattened(provider):
    root = {"oneOf": [obj(["kind", "id"], kind=TEXT, id=WHOLE), obj(["kind", "slug"], kind=TEXT, slug=TEXT, id=TEXT)]}
    note = {"description": "(Give one of: kind and id; kind and slug)"}
    assert for_provider(provider, root) == obj(["kind"], kind=TEXT, id={"anyOf": [WHOLE, TEXT]}, slug=TEXT) | note


def test_vertex_gets_bare_unions_and_a_type_everywhere():
    out = for_provider("vertex", obj(a={"anyOf": [TEXT, WHOLE], "description": "d"}, b={}))["properties"]
    assert out["a"] == {"anyOf": [{**TEXT, "description": "d"}, {**WHOLE, "description": "d"}]}
    assert [each["type"] for each in out["b"]["anyOf"]] == ["string", "number", "boolean", "object", "array"]


def test_geminis_own_spelling_and_its_json_schema_field_need_no_repair():
    own = {
        "type": "OBJECT",
        "properties": {"a": {"any_of": [{"type": "STRING", "max_length": "3"}, {"type": "INTEGER"}]}},
    }
    full = obj(a={"oneOf": [{"const": 1}, TEXT]}) | {"additionalProperties": False}
    tools = [{"name": "a", "parameters": own}, {"name": "b", "parametersJsonSchema": full}]
    assert exchange("gemini", GOOGLE, tools=tools).report.repairs == []


def test_a_schema_past_a_limit_passes_and_the_others_are_rewritten():
    deep = TEXT
    for _ in range(70):
        deep = obj(a=deep)
    schemas = [deep, obj(a={"const": "x"})]
    begun = exchange(
        "openai-chat", GOOGLE, tools=[{"name": f"t{at}", "parameters": each} for at, each in enumerate(schemas)]
    )
    assert json.loads(begun.request)["tools"][0]["function"]["parameters"] == deep
    assert [each.place for each in begun.report.repairs] == ["the schema of t1"]
    assert "limits.depth" in begun.report.errors[0]


def test_the_published_schema_names_exactly_the_passes():
    published = json.loads((SHIPPED / "schema" / "provider.json").read_text())["$defs"]["pass"]
    assert {*published["then"]["enum"], *published["else"]["properties"]} == set(PASSES)


A, B = TEXT | {"pattern": "^a"}, TEXT | {"pattern": "^b"}
SAYS_A, SAYS_B = (TEXT | {"description": f'(pattern: "^{each}")'} for each in "ab")


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"not": {"pattern": "^a"}}, {"description": '(not: {"pattern":"^a"})'}),
        ({"if": {"pattern": "^a"}, "then": False}, {"description": '(if: {"pattern":"^a"}, then: false)'}),
        ({"oneOf": [A, B]}, {"anyOf": [SAYS_A, SAYS_B]}),
        ({"oneOf": [{"$ref": "#/properties/a"}, TEXT]}, {"anyOf": [{"$ref": "#/properties/a"}, TEXT]}),
        ({"oneOf": [TEXT, WHOLE], "not": {"const": 1}},) * 2,
    ],
)
def test_what_excludes_by_a_loosened_subschema_is_given_up(given, wanted):
    assert for_provider("xai", obj(x=given, a=A)) == obj(x=wanted, a=SAYS_A)


def test_a_reference_that_is_merged_under_not_excludes_nothing_more():
    schema = obj(x={"not": {"$ref": "#/properties/y", "type": "string"}}, y=WHOLE)
    assert list(for_provider("qwen", schema)["properties"]["x"]) == ["description"]


def test_branches_that_a_cut_loop_makes_alike_no_longer_exclude_each_other():
    either = {"oneOf": [{"$ref": "#/$defs/a"}, {"$ref": "#/$defs/b"}]}
    schema = obj(x=either) | {"$defs": {name: obj([name], **{name: either}) for name in "ab"}}
    assert "oneOf" not in json.dumps(for_provider("qwen", schema))
