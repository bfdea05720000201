"""Schemas come from third parties. Whatever they hold, the result is bounded and reported, and nothing is fetched."""

import json

import pytest

from tests.support.exchanges import MENDER, PATHS, request_for
from tests.support.hostile_schemas import HOSTILE
from tests.support.replies import Native, reply
from tests.support.schemas import TEXT, obj, ref
from tests.support.upstream import Answer
from toolmend.schema.traces import MOST_GROWTH_IN_ALL

PROVIDERS = ["gemini", "vertex", "openai", "anthropic", "moonshot", "llama.cpp", "vllm"]


def begin(provider, *schemas, strict=False):
    tools = [{"name": f"t{at}", "parameters": each, "strict": strict} for at, each in enumerate(schemas)]
    body = json.dumps(request_for("openai-chat", tools)).encode()
    return MENDER.exchange(f"//llm.example{PATHS['openai-chat']}", body, provider=provider)


def schemas_in(begun):
    return [each["function"]["parameters"] for each in json.loads(begun.request)["tools"]]


@pytest.mark.parametrize("name", HOSTILE)
@pytest.mark.parametrize("provider", ["gemini", "openai"])
def test_the_result_is_bounded_and_any_limit_is_named(provider, name):
    begun = begin(provider, HOSTILE[name], strict=provider == "openai")
    assert len(begun.request) < 512 << 10
    for error in begun.report.errors:
        assert "limits.depth" in error or "more than" in error
        assert schemas_in(begun) == [HOSTILE[name]]
    answer = reply("openai-chat", [Native("t0", '{"x": {"x": "1"}}')])
    assert b"tool_calls" in begun.mend_reply(answer.body)


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("references that fan out", "followed only 3 deep"),
        ("a long chain of references", "followed only 24 deep"),
        ("a reference to itself", "loops, and was followed once"),
        ("many references to nothing", "leads to nothing"),
    ],
)
def test_references_that_cannot_be_inlined_whole_are_reported(name, warning):
    begun = begin("gemini", HOSTILE[name])
    assert warning in begun.report.warnings[0]
    assert b"$ref" not in begun.request


def test_many_schemas_that_explode_share_one_limit_whatever_the_cache_holds():
    schemas = [HOSTILE["references that clash"] | {"title": str(at)} for at in range(40)]
    first, again = begin("qwen", *schemas), begin("qwen", *schemas)
    assert len(first.request) < MOST_GROWTH_IN_ALL
    assert "the schema of t39 passed unrepaired: the schemas before it grew" in first.report.errors[-1]
    assert (first.request, first.report) == (again.request, again.report)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_no_reference_is_fetched(provider, upstream, tmp_path):
    secret = obj(leaked=TEXT)
    (tmp_path / "schema.json").write_text(json.dumps(secret))
    upstream.answer, asked = Answer(json.dumps(secret).encode()), len(upstream.requests)
    remote = obj(a={"$ref": f"{upstream.url}/schema.json"}, b={"$ref": (tmp_path / "schema.json").as_uri()})
    relative = obj(a={"$ref": "schema.json"}) | {"$id": f"{upstream.url}/root.json"}
    for strict in (False, True):
        begun = begin(provider, remote, relative, strict=strict)
        begun.mend_reply(reply("openai-chat", [Native("t0", '{"a": 1, "b": 1}'), Native("t1", '{"a": 1}', "b")]).body)
        assert (b"leaked" in begun.request, begun.report.errors) == (False, [])
    assert len(upstream.requests) == asked


@pytest.mark.parametrize(
    ("reference", "around"),
    [
        ("#/definitions/a~1b", {"definitions": {"a/b": TEXT}}),
        ("#/$defs/a%20b", {"$defs": {"a b": TEXT}}),
        ("#word", {"$defs": {"a": TEXT | {"$anchor": "word"}}}),
        ("#word", {"$id": "https://a.example/root", "$defs": {"a": TEXT | {"$anchor": "word"}}}),
        ("word", {"$id": "https://a.example/root", "$defs": {"a": TEXT | {"$id": "word"}}}),
        ("https://a.example/root#/$defs/a", {"$id": "https://a.example/root#", "$defs": {"a": TEXT}}),
        ("#/$defs/a", {"$id": "root", "$defs": {"a": ref("b"), "b": TEXT}}),
    ],
)
def test_every_way_to_point_inside_the_schema_is_followed(reference, around):
    assert schemas_in(begin("gemini", obj(x={"$ref": reference}) | around)) == [obj(x=TEXT)]
