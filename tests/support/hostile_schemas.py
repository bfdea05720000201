"""Small schemas that a careless rewrite would blow up, or work on for hours."""

from functools import reduce

from tests.support.schemas import TEXT, WHOLE, obj, ref


def _nested(wrap, times, inner=TEXT):
    return reduce(lambda schema, _: wrap(schema), range(times), inner)


def _chain(link, times):
    definitions = {f"d{at}": link(ref(f"d{at + 1}")) for at in range(times)} | {f"d{times}": TEXT}
    return obj(x=ref("d0")) | {"$defs": definitions}


def _choices(name, depth):
    return _nested(lambda inner: {"anyOf": [obj(x=inner, **{name + end: TEXT}) for end in "ab"]}, depth)


HOSTILE = {
    "references that fan out": _chain(lambda inner: obj(**dict.fromkeys("abcdefghij", inner)), 30),
    "a long chain of references": _chain(lambda inner: inner, 2000),
    "references that clash": _chain(lambda inner: {"not": inner | {"not": {"const": '"'}}}, 40),
    "references in a root union": _chain(lambda inner: {"anyOf": [inner, inner]}, 40) | ref("d0"),
    "a reference to itself": {"$ref": "#"},
    "a union of itself": obj(x=ref("a")) | {"$defs": {"a": {"allOf": [ref("a"), ref("a")], "anyOf": [ref("a")]}}},
    "many references to nothing": obj(**{f"p{at}": {"$ref": f"other{at}.json#a"} for at in range(1500)}),
    "tuples in tuples": obj(x=_nested(lambda inner: {"type": "array", "prefixItems": [inner, WHOLE]}, 40)),
    "unions that multiply": obj(x={"allOf": [_choices(name, 5) for name in "abcdefgh"]}),
    "unions beside properties": _nested(lambda inner: obj(x=inner) | {"anyOf": [{"required": ["x"]}, {}] * 4}, 30),
    "unions under allOf": _nested(
        lambda inner: {"contains": {"allOf": [{"anyOf": [obj(x=inner)]}, {"anyOf": [obj(), obj(y=TEXT)] * 4}]}}, 12
    ),
    "long text beside a wide union": obj(
        x=obj(y={"description": "word " * 20_000})
        | {"description": "word " * 20_000, "anyOf": [{"required": [f"p{at}"]} for at in range(5000)]}
    ),
    "deep nesting": _nested(lambda inner: {"items": inner}, 900),
}
