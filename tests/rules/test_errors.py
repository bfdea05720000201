"""The known errors: each gives a rule that can be applied, and a user's folder adds to them."""

import json

import pytest

from tests.support.exchanges import exchange
from tests.support.scanning import BOOK
from tests.support.schemas import TEXT, obj
from toolmend import Mender, RuleError
from toolmend.mend.refusals import HINT_HEADER
from toolmend.mend.retry.remedies import Refusal
from toolmend.rules import yaml_tree
from toolmend.rules.errors import Cause, Diagnosis, inline_yaml
from toolmend.rules.loader import load_rules, stamp

TOOLS = [{"name": "read", "parameters": obj(path=TEXT)}]


def with_errors(folder, entries, name="own"):
    (folder / "errors").mkdir()
    (folder / "errors" / f"{name}.yaml").write_text(f"version: 1\nerrors:\n{entries}")
    return folder


def error(message):
    return json.dumps({"error": {"message": message}}).encode()


def test_every_remedy_is_a_valid_rule_as_a_hint_writes_it(tmp_path):
    known = BOOK.known_errors
    values = {"{name}": ["image"], "{path}": ["messages.role=tool.name"], "{everywhere}": ["messages.*.name"]}
    rules = [Diagnosis(each.cause, each.remedy).request_rule for each in known.entries]
    rules += [repair.filled("name", values).request_rule for each in known.places for repair in each.repairs]
    rules = [rule for rule in rules if rule]
    for at, rule in enumerate(rules):
        assert yaml_tree.load(inline_yaml(rule)) == rule
        (tmp_path / f"advice{at}.yaml").write_text(f"version: 1\nrequest: {inline_yaml(rule)}")
    (tmp_path / "idle.yaml").write_text("version: 1\nrequest: {}")
    book = load_rules(tmp_path)
    assert len(rules) > 40

    def settings(name):
        loaded = book.provider(name).rules()
        return loaded.idle, loaded.output_format, loaded.format_beside_tools

    assert settings("idle") == (True, "schema", True)
    assert [rule for at, rule in enumerate(rules) if settings(f"advice{at}") == settings("idle")] == []


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("failed to parse JSON: unexpected end", Cause.MODEL_OUTPUT),
        ("invalid character 'x' after object key", Cause.MODEL_OUTPUT),
        ("incomplete GLM tool call", Cause.MODEL_OUTPUT),
        ("mismatched arg_key and arg_value counts", Cause.MODEL_OUTPUT),
        ("tool 'x' not found", Cause.MODEL_OUTPUT),
        ("Failed to parse generated text", Cause.MODEL_OUTPUT),
        ("The engine prompt length 9000 exceeds the max_model_len 8192", Cause.CONTEXT),
        ("`inputs` must have less than 4096 tokens", Cause.CONTEXT),
        ("Trying to keep the first 9000 tokens when context the overflows", Cause.CONTEXT),
        ("Tool 0 function has invalid 'parameters' schema", Cause.SCHEMAS),
        ("Tool definition 'A' has multiple schemas, which is not supported", Cause.SCHEMAS),
        ("Tool call IDs should be alphanumeric strings with length 9!", Cause.HISTORY),
        ("Function name was a.b but must be a-z", Cause.TOOL_NAMES),
        ("no such model", Cause.FINAL),
    ],
)
def test_a_wording_that_names_no_place_is_known(message, cause):
    assert Refusal(exchange("openai-chat", tools=TOOLS).plan, 400, error(message)).says(*Cause).cause is cause


def test_a_users_entry_is_tried_first(tmp_path):
    entry = "  - {match: 'no {keyword} here', schemas: {drop: ['{keyword}']}}"
    begun = exchange("openai-chat", mender=Mender(with_errors(tmp_path, entry)), tools=TOOLS)
    reply = begun.mend_error(400, {}, error("No $ref here"))
    assert reply.headers[HINT_HEADER].endswith("try request: {schemas: {with: [drop: [$ref]]}} in generic.yaml")
    assert len(stamp(tmp_path)) == 1


def test_a_users_file_replaces_the_shipped_one_of_its_name(tmp_path):
    known = load_rules(with_errors(tmp_path, "  []", "tools")).known_errors
    assert known.diagnose("m does not support tools", list(Cause)) is None
    assert known.diagnose("maximum context length", list(Cause))


@pytest.mark.parametrize(
    ("entries", "line", "cause"),
    [
        ("  - match: a\n    schemas: inline_ref", 4, "did you mean 'inline_refs'?"),
        ("  - match: a\n    setting: temprature", 4, "did you mean 'temperature'?"),
        ("  - match: a\n    histroy: sign_calls", 4, "did you mean 'history'?"),
        ("  - match: a", 3, "exactly one of"),
        ("  []\nplaces:\n  - at: seting\n    try: []", 5, "did you mean 'setting'?"),
        ("  []\nplaces:\n  - at: setting\n    try:\n      - {}", 7, "exactly one of"),
        ("  - {match: a, tools: prompt, schemas: tidy}", 3, "exactly one of"),
        ("  - match:\n      - a\n      - (b\n    tools: prompt", 5, "not a regular expression"),
        ("  - {match: 'a|', tools: prompt}", 3, "even an empty message"),
        ("  - {match: a, schemas: {drop: ['{keyword}']}}", 3, "every pattern needs it"),
        ("  - match: a\n    history: {id_pattern: '[0-9]+'}", 4, "must allow the ids"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, entries, line, cause):
    with pytest.raises(RuleError) as raised:
        load_rules(with_errors(tmp_path, entries))
    assert (raised.value.file.name, raised.value.line) == ("own.yaml", line)
    assert cause in raised.value.cause
