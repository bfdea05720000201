"""Schemas for tests: a short way to write one, and random ones, each with a value that it accepts."""

from hypothesis import strategies as st

TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def obj(required=(), /, **properties):
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


DEFINITIONS = {
    "shared": obj(["id"], id=WHOLE, **{"a[b]": TEXT}),
    "tree": obj(["name"], name=TEXT, kids={"type": "array", "items": ref("tree")}),
    "json": {"anyOf": [TEXT, {"type": "array", "items": ref("json")}]},
}
NAMES = ["a", "b", "type", "required", "properties", "strict", "enum", "$ref", "a b", "a_b", "a/b", "größe", "x" * 70]
# Those that a strict mode can take.
TAME = [
    (TEXT, "x"),
    ({"const": 2}, 2),
    ({"const": "k"}, "k"),
    ({"enum": ["a", "b/c"], "default": "a"}, "b/c"),
    ({"enum": ["a", 1]}, 1),
    ({"type": "number", "enum": [0.5, 1]}, 0.5),
    ({"type": "boolean", "description": "A flag."}, False),
    ({"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 9, "multipleOf": 2}, 8),
    ({"type": "number", "exclusiveMinimum": 0}, 0.25),
    ({"type": "string", "pattern": "^(?!b)a", "format": "uri", "maxLength": 65536}, "a"),
    ({"type": ["string", "null"], "pattern": "^a", "default": None}, None),
    ({"type": ["integer", "string"], "minimum": 1}, "1"),
    ({"allOf": [{"enum": ["a", "b"]}, {"enum": ["b", "c"], "type": "string"}]}, "b"),
    ({"allOf": [{"type": "number"}, {"type": ["integer", "null"]}]}, 3),
    ({"type": "string", "not": {"const": "no"}}, "yes"),
    (ref("shared") | {"title": "T"}, {"id": 1, "a[b]": "x"}),
    (ref("shared"), {"id": 1}),
    ({"type": "object", "allOf": [{"oneOf": [ref("shared")]}]}, {"id": 1}),
    ({"allOf": [ref("shared"), obj(["more"], more=TEXT)]}, {"id": 1, "more": "x"}),
    ({"anyOf": [ref("shared"), NULL], "default": None}, None),
    (obj(url=TEXT, path=TEXT) | {"oneOf": [{"required": ["url"]}, {"required": ["path"]}]}, {"path": "p"}),
]
WILD = [
    (True, 1),
    ({}, None),
    ({"description": "Anything."}, [[1]]),
    ({"enum": ["a", "", None]}, ""),
    ({"enum": ["a", None]}, None),
    ({"enum": [1, "1", [1], {"a": 1}]}, {"a": 1}),
    ({"type": ["array", "integer", "string"], "exclusiveMinimum": 0, "format": "uri"}, 1),
    ({"type": "array"}, [1]),
    ({"type": "array", "items": False}, []),
    ({"type": "object"}, {"a b": [1], "a_b": None}),
    ({"type": ["object", "null"], "additionalProperties": WHOLE, "propertyNames": {"maxLength": 3}}, {"a_b": 1}),
    ({"anyOf": [TEXT, True]}, 2),
    ({"type": "string", "not": {"pattern": "^b"}}, "a"),
    ({"oneOf": [TEXT | {"pattern": "^a"}, TEXT | {"pattern": "^b"}]}, "a"),
    ({"anyOf": [ref("shared"), {"type": "object"}]}, {"a_b": 1}),
    (ref("tree"), {"name": "a", "kids": [{"name": "b", "kids": [{"name": "c"}]}]}),
    (ref("json"), [["a", ["b"]]]),
    (obj(a=TEXT, never=False), {"a": "x"}),
    (obj(a=WHOLE) | {"if": obj(a={"const": 1}), "then": obj(["a b"], **{"a b": TEXT})}, {"a": 1, "a b": "x"}),
]


def _array(each):
    return {"type": "array", "items": each[0], "uniqueItems": True, "minItems": 1}, [each[1]]


def _tuple(members, rest):
    schema = {"type": "array", "prefixItems": [schema for schema, _ in members]} | rest
    return schema, [value for _, value in members] + (["more"] if rest in ({}, {"items": TEXT}) else [])


def _union(key, members, chosen):
    return {key: [schema for schema, _ in members], "description": "d"}, members[chosen % len(members)][1]


def _object(members, closed):
    properties = {name: schema for name, ((schema, _), _) in members.items()}
    required = [name for name, (_, how) in members.items() if how == "required"]
    value = {name: value for name, ((_, value), how) in members.items() if how != "absent"}
    return obj(required, **properties) | ({"additionalProperties": False} if closed else {}), value


def _objects(inner):
    member = st.tuples(inner, st.sampled_from(["required", "optional", "absent"]))
    return st.builds(_object, st.dictionaries(st.sampled_from(NAMES), member, min_size=1, max_size=4), st.booleans())


def _containers(inner):
    several = st.lists(inner, min_size=1, max_size=3)
    return st.one_of(
        _objects(inner),
        inner.map(_array),
        st.builds(_tuple, several, st.sampled_from([{}, {"items": False}, {"items": TEXT}])),
        st.builds(_union, st.sampled_from(["anyOf", "oneOf"]), several, st.integers(0, 2)),
        inner.map(lambda each: ({"allOf": [each[0]]}, each[1])),
    )


def _with_definitions(case):
    used = {name: each for name, each in DEFINITIONS.items() if f"#/$defs/{name}" in str(case[0])}
    return case[0] | ({"$defs": used} if used else {}), case[1]


def tools(leaves):
    """Pairs of a tool's schema and arguments that fit it."""
    objects = _objects(st.recursive(st.sampled_from(leaves), _containers, max_leaves=5))
    union = st.builds(
        _union, st.sampled_from(["anyOf", "oneOf"]), st.lists(objects, min_size=1, max_size=2), st.integers(0, 1)
    )
    return st.one_of(objects, objects, objects, union).map(_with_definitions)
