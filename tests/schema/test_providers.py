"""What the shipped rule files do to tools, and what the keys for tools mean."""

import json
import re

import pytest
from google.genai import types
from hypothesis import given
from hypothesis import strategies as st

from tests.support.conversations import WRITE
from tests.support.exchanges import MENDER, PATHS, events_in, exchange, mended, request_for
from tests.support.replies import Native, gemini, reply
from tests.support.scanning import BOOK
from tests.support.schemas import NULL, TEXT, WHOLE, obj, ref
from tests.support.upstream import Answer
from toolmend import Mender, RuleError
from toolmend.cache import Cache
from toolmend.rules.provider import NameRule
from toolmend.rules.validate import SHIPPED
from toolmend.schema.passes.renaming import new_names

GOOGLE, OPENAI = "generativelanguage.googleapis.com", "api.openai.com"
CLOSED = {"additionalProperties": False}
# For each provider, a property that it is known to refuse or to misread, and what it gets.
QUIRKS = {
    "gemini": ({"const": "a"}, {"type": "string", "enum": ["a"]}),
    "vertex": ({"anyOf": [TEXT, WHOLE], "title": "t"}, {"anyOf": [TEXT | {"title": "t"}, WHOLE | {"title": "t"}]}),
    "openai": ({"type": "array"}, {"type": "array", "items": {}}),
    "azure": ({"type": "array"}, {"type": "array", "items": {}}),
    "anthropic": ({"items": [TEXT]}, {"prefixItems": [TEXT]}),
    "qwen": ({"$ref": "#/properties/y"}, WHOLE),
    "deepseek": (obj(a=TEXT) | {"required": None}, obj(a=TEXT)),
    "mistral": (TEXT | {"$schema": "x"}, TEXT),
    "xai": (TEXT | {"enum": ["a/b"]}, TEXT | {"description": '(enum: ["a/b"])'}),
    "groq": ({"type": "object", "required": []}, {"type": "object"}),
    "moonshot": (TEXT | {"anyOf": [{"const": "a"}, {}]}, {"anyOf": [TEXT | {"const": "a"}, TEXT]}),
    "ollama": (WHOLE | {"minimum": 1}, WHOLE | {"description": "(minimum: 1)"}),
    "llama.cpp": (TEXT | {"maxLength": 2000}, TEXT | {"description": "(maxLength: 2000)"}),
    "vllm": ({"allOf": [{"$ref": "#/properties/y"}]}, WHOLE),
}


def tool(schema, name="t", **more):
    return {"name": name, "parameters": schema, **more}


def through(provider, *tools, model="m"):
    body = json.dumps(request_for("openai-chat", tools, model)).encode()
    return MENDER.exchange(f"//llm.example{PATHS['openai-chat']}", body, provider=provider), body


def declared(begun):
    first = json.loads(begun.request)["tools"][0]
    return first.get("function") or first.get("functionDeclarations", [first])[0]


def own_rules(folder, text, name="own"):
    (folder / f"{name}.yaml").write_text(f"version: 1\n{text}")
    return Mender(folder, name)


@pytest.mark.parametrize("provider", QUIRKS)
def test_each_provider_gets_its_quirk_mended(provider):
    given, wanted = QUIRKS[provider]
    assert declared(through(provider, tool(obj(x=given, y=WHOLE)))[0])["parameters"] == obj(x=wanted, y=WHOLE)


@pytest.mark.parametrize("provider", [*QUIRKS, "openrouter"])
def test_a_schema_that_is_accepted_passes_byte_for_byte_whatever_its_properties_are_called(provider):
    names = ["type", "required", "strict", "properties", "enum", "const", "items", "format", "pattern", "default"]
    begun, body = through(provider, tool(obj(names, **dict.fromkeys(names, obj(["strict"], strict=TEXT)))))
    assert (begun.request, begun.report.repairs) == (body, [])


@pytest.mark.parametrize(
    "file", sorted([*SHIPPED.glob("*.yaml"), *SHIPPED.glob("families/*.yaml")]), ids=lambda file: file.stem
)
def test_every_pass_has_a_reason_beside_it(file):
    text = file.read_text()
    assert not re.search(r"(?:schemas|strict): [\[{](?!\])", text)
    lists = re.findall(r"^( +)(?:json_schemas|schemas|strict):.*\n((?:\1 .*\n)*)", text, re.MULTILINE)
    entries = [each for _, lines in lists for each in re.split(r"^ *- ", lines, flags=re.MULTILINE)[1:]]
    assert [each for each in entries if "  # " not in each] == []


@pytest.mark.parametrize(
    ("host", "model", "maker"),
    [
        ("openrouter", "google/gemini-2.5-pro", "gemini"),
        ("openrouter", "anthropic/claude-sonnet-4.5", "anthropic"),
        ("openrouter", "openai/gpt-5", "openai"),
        ("openrouter", "x-ai/grok-4", "xai"),
        ("openrouter", "deepseek/deepseek-chat", "deepseek"),
        ("openrouter", "mistralai/devstral-small", "mistral"),
        ("openrouter", "moonshotai/kimi-k2", "moonshot"),
        ("openrouter", "qwen/qwen3-coder:free", "qwen"),
        ("vertex", "claude-opus-4-1", "anthropic"),
    ],
)
def test_a_models_maker_sets_the_rules_for_tools(host, model, maker):
    ours, theirs = BOOK.provider(host).rules(model), BOOK.provider(maker).rules()
    for key in ("schemas", "json_schemas", "strict", "has_strict_mode", "schema_field", "tool_names"):
        assert getattr(ours, key) == getattr(theirs, key)
    given, wanted = QUIRKS[maker]
    assert declared(through(host, tool(obj(x=given, y=WHOLE)), model=model)[0])["parameters"] == obj(x=wanted, y=WHOLE)


def test_tools_like_follows_a_chain_and_stops_at_a_loop(tmp_path):
    rules = own_rules(tmp_path, "request: {tools_like: openrouter}").provider_for("").rules("x-ai/grok-4")
    assert rules.schemas == BOOK.provider("xai").rules().schemas
    assert own_rules(tmp_path, "request: {tools_like: own}").provider_for("").rules().idle


def test_tools_like_must_name_a_provider(tmp_path):
    with pytest.raises(RuleError, match=r"own.yaml:2.*unknown provider 'gemni'.*'gemini'"):
        own_rules(tmp_path, "request: {tools_like: gemni}")


def test_native_gemini_gets_json_schema_unless_parameters_takes_it_as_it_is():
    given = obj(a={"type": "STRING", "nullable": True}, b={"oneOf": [{"const": 1}, TEXT]})
    moved = declared(exchange("gemini", GOOGLE, tools=[tool(given)]))
    wanted = obj(a={"type": ["string", "null"]}, b=given["properties"]["b"])
    assert moved == {"name": "t", "parametersJsonSchema": wanted}
    assert declared(exchange("gemini", GOOGLE, tools=[tool(obj(a=TEXT))])) == tool(obj(a=TEXT))


@pytest.mark.parametrize(("key", "stays"), [("$defs", True), ("definitions", False)])
def test_native_gemini_keeps_references_only_into_defs(key, stays):
    given = obj(a={"$ref": f"#/{key}/a"}) | {key: {"a": TEXT}}
    sent = declared(exchange("gemini", GOOGLE, tools=[tool(given)]))
    assert sent["parametersJsonSchema"] == (given if stays else obj(a=TEXT))


@pytest.mark.parametrize("field", ["parameters", "parametersJsonSchema", "parameters_json_schema"])
def test_a_rule_can_choose_geminis_parameters(tmp_path, field):
    mender = own_rules(tmp_path, "extends: gemini\nrequest: {schema_field: parameters}")
    given = obj(["a"], a=ref("a")) | {"$defs": {"a": {"type": ["integer", "null"], "exclusiveMinimum": 0}}}
    sent = declared(exchange("gemini", mender=mender, tools=[{"name": "t", field: given}]))
    assert sent == tool(obj(["a"], a={"type": "integer", "minimum": 1, "nullable": True}))
    types.FunctionDeclaration.model_validate(sent)


def test_a_signature_comes_back_to_a_call_that_was_renamed():
    tools, mender = [tool(obj(a=TEXT), "files/read")], Mender()
    whole, _ = gemini([Native("files_read", '{"a": "x"}')], 1, False)
    (part,) = whole["candidates"][0]["content"]["parts"]
    part |= {"thoughtSignature": "c2ln", "functionCall": part["functionCall"] | {"id": "c"}}
    mended(exchange("gemini", GOOGLE, mender=mender, tools=tools), Answer(json.dumps(whole).encode()))
    turns = [("user", "Go."), ("calls", [("c", "files/read", {"a": "x"})]), ("result", "c", "files/read", "Done.")]
    begun = exchange("gemini", GOOGLE, mender=mender, model="gemini-3-pro", tools=tools, **WRITE["gemini"](turns))
    assert json.loads(begun.request)["contents"][1]["parts"] == [part]


def test_a_strict_schema_is_made_to_fit():
    sent = declared(through("openai", tool(obj(["a"], a=TEXT, b=WHOLE | {"default": 1}), strict=True))[0])
    b = {"type": ["integer", "null"], "description": "(default: 1)"}
    assert sent == tool(obj(["a", "b"], a=TEXT, b=b) | CLOSED, strict=True)


@pytest.mark.parametrize("key", ["$defs", "definitions"])
def test_a_strict_schema_that_fits_is_left_alone(key):
    tree = {"$ref": f"#/{key}/tree"}
    schema = obj(["a"], a=tree) | CLOSED | {key: {"tree": obj(["next"], next={"anyOf": [tree, NULL]}) | CLOSED}}
    begun, body = through("openai", tool(schema, strict=True))
    assert begun.request == body


@pytest.mark.parametrize(
    ("provider", "member", "reason", "left"),
    [
        ("openai", {"type": "object", "additionalProperties": TEXT}, "keys are not all declared", {"strict": False}),
        ("openai", {"type": ["string", "null"]}, "may be null or absent", {"strict": False}),
        ("anthropic", {"$ref": "#"}, "it is recursive", {"strict": False}),
        ("gemini", TEXT, "the provider has none", {}),
    ],
)
def test_strict_mode_is_turned_off_and_reported_where_it_would_lose_a_value(provider, member, reason, left):
    begun, _ = through(provider, tool(obj(a=member), strict=True))
    assert declared(begun) == tool(obj(a=member), **left)
    assert [each.rule for each in begun.report.repairs] == ["strict"]
    assert reason in begun.report.warnings[0]


names = st.lists(st.text("aAb_-./ é日1", min_size=1, max_size=4) | st.text("ab", max_size=3).map(("x" * 30).__add__))


@given(names, st.builds(NameRule, st.integers(16, 32), st.sampled_from(["", "-", ".:-"]), st.booleans()))
def test_new_names_fit_the_rule_never_collide_and_do_not_depend_on_order(given, rule):
    new = new_names(given, rule)
    assert set(new) == {name for name in given if not rule.pattern.fullmatch(name)}
    assert all(map(rule.pattern.fullmatch, new.values()))
    assert len({name.lower() for name in new.values()} - {name.lower() for name in given}) == len(new)
    assert new_names(reversed(given), rule) == new


def test_tools_whose_names_would_collide_each_get_their_own_calls():
    own = ["a.b", "a/b", "a_b", f"mcp__{'x' * 70}__read", f"mcp__{'x' * 71}__read"]
    begun = exchange("openai-chat", OPENAI, tools=[tool(obj(), name) for name in own])
    shown = [each["function"]["name"] for each in json.loads(begun.request)["tools"]]
    assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in shown)
    events = events_in(mended(begun, reply("openai-chat", [Native(name, "{}", name) for name in shown], 3)))
    made = [call for each in events for choice in each["choices"] for call in choice["delta"].get("tool_calls", [])]
    assert [each["function"]["name"] for each in made if each["function"].get("name")] == own


def test_a_past_call_to_a_tool_that_is_gone_is_renamed_too():
    turns = [("calls", [("c", "old/tool", {})]), ("result", "c", "old/tool", "Done.")]
    sent = json.loads(exchange("openai-chat", OPENAI, **WRITE["openai-chat"](turns)).request)
    assert sent["messages"][0]["tool_calls"][0]["function"]["name"] == "old_tool"


def test_a_signed_request_keeps_its_names_and_so_does_its_reply():
    body = json.dumps(request_for("openai-chat", [tool(obj(), "a.b")])).encode()
    begun = MENDER.exchange(f"https://{OPENAI}{PATHS['openai-chat']}", body, signed=True)
    answer = reply("openai-chat", [Native("a.b", "{}")])
    assert (begun.request, mended(begun, answer)) == (body, answer.body)


def test_a_schema_is_rewritten_once_for_each_set_of_rules(monkeypatch):
    schema = obj(once={"const": "only here"})
    first, _ = through("gemini", tool(schema))
    monkeypatch.setattr("toolmend.mend.request.tools.rewrite", None)
    again, _ = through("gemini", tool(schema))
    assert (again.request, again.report) == (first.request, first.report)
    assert "passed unrepaired" in through("ollama", tool(schema))[0].report.errors[0]


def test_the_cache_stays_within_its_size(monkeypatch):
    small = Cache(100_000)
    monkeypatch.setattr(MENDER.memory, "schemas", small)
    for at in range(100):
        through("gemini", tool(obj(a={"const": str(at), "description": "word " * 100})))
    assert 90_000 < small.size <= 100_000


def test_the_cache_forgets_what_was_used_least_recently_and_skips_what_is_too_large():
    cache = Cache(25_000)
    for key in "ab":
        cache.put(key, key, 10_000)
    cache.get("a")
    cache.put("c", "c", 10_000)
    assert cache.put("huge", "value", 25_000) == "value"
    assert [cache.get(key) for key in ("a", "b", "c", "huge")] == ["a", None, "c", None]
