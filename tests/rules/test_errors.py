"""The known errors: each gives a rule that can be applied, and a user's folder adds to them."""

import json

import pytest

from tests.support.exchanges import exchange
from tests.support.scanning import BOOK
from tests.support.schemas import TEXT, obj
from toolmend import Mender, RuleError
from toolmend.mend.refusals import HINT_HEADER, diagnose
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
    rules = [Diagnosis(each.cause, each.remedy).request_rule for each in BOOK.known_errors.entries]
    rules = [rule for rule in rules if rule]
    for at, rule in enumerate(rules):
        assert yaml_tree.load(inline_yaml(rule)) == rule
        (tmp_path / f"advice{at}.yaml").write_text(f"version: 1\nrequest: {inline_yaml(rule)}")
    book = load_rules(tmp_path)
    assert len(rules) > 40
    assert [rule for at, rule in enumerate(rules) if book.provider(f"advice{at}").rules().idle] == []


@pytest.mark.parametrize(
    ("status", "message", "expected"),
    [
        (400, "array schema missing items", Diagnosis(Cause.SCHEMAS, "array_items")),
        (500, "Unimplemented keys: ['$id']", Diagnosis(Cause.SCHEMAS, {"describe": ["$id"]})),
        (400, "'required' is required to be supplied", Diagnosis(Cause.STRICT, "require_all")),
        (422, "Tool call id was x", Diagnosis(Cause.HISTORY, {"id_pattern": "[a-zA-Z0-9]{9}"})),
        (404, "No endpoints found that support tool use", Diagnosis(Cause.TOOLS, "prompt")),
        (400, "no such model", None),
        (401, "array schema missing items", None),
        (429, "max_tokens per minute", None),
    ],
)
def test_a_refusal_is_diagnosed_and_nothing_is_reported(status, message, expected):
    begun = exchange("openai-chat", tools=TOOLS)
    assert diagnose(Refusal(begun.plan, status, error(message))) == expected
    assert not begun.report.has_notes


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
