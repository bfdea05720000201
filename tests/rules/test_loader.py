import re
from pathlib import Path

import pytest

from tests.support.scanning import BOOK
from toolmend.mend.examples import failing_examples
from toolmend.rules.loader import load_rules
from toolmend.rules.source import RuleError

DIALECT = "version: 1\nabout: x\nexamples: [{text: x, calls: []}]\n"


def folder_with(folder, files):
    (folder / "dialects").mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def test_every_shipped_example_holds():
    assert [str(each) for each in failing_examples(BOOK)] == []


def test_no_python_names_a_dialect():
    source = "".join(file.read_text() for file in (Path(__file__).parents[2] / "toolmend").rglob("*.py"))
    assert [name for name in BOOK.dialects if re.search(rf"""["']{name}["']""", source)] == []


@pytest.mark.parametrize(
    ("host", "provider"),
    [
        ("generativelanguage.googleapis.com", "gemini"),
        ("us-central1-aiplatform.googleapis.com", "vertex"),
        ("dashscope-intl.aliyuncs.com", "qwen"),
        ("API.OpenAI.com.", "openai"),
        ("api.openai.com.example", "generic"),
    ],
)
def test_the_host_picks_the_provider(host, provider):
    assert BOOK.for_host(host).name == provider


def test_extends_and_model_overrides(tmp_path):
    own = """
        version: 1
        extends: qwen
        match: {hosts: ["*.aliyuncs.com"]}
        response: {dialects: {without: [react]}, fake_results: {keys: [ok]}}
        models:
          "tiny-*":
            request: {schemas: {with: [describe: [format]]}, history: []}
            response: {dialects: [hermes]}
            limits: {depth: 9}
    """
    provider = load_rules(folder_with(tmp_path, {"mine.yaml": own})).for_host("dashscope.aliyuncs.com")
    usual, tiny = provider.rules("big"), provider.rules("Org/Tiny-1B")
    assert (provider.name, usual.fake_results.keys, usual.mend_calls) == ("mine", ("ok",), True)
    assert {each.name for each in usual.dialects} == set(BOOK.dialects) - {"react"}
    assert [each.name for each in tiny.schemas] == ["hoist_required", "inline_refs", "describe"]
    assert ([each.name for each in tiny.dialects], tiny.history, tiny.limits.depth) == (["hermes"], {}, 9)


def test_a_file_overrides_by_name_and_may_extend_what_it_overrides(tmp_path):
    files = {"gemini.yaml": "version: 1\nextends: gemini\nresponse: {never_lift: [Bash]}", "openai.yml": "version: 1"}
    book = load_rules(folder_with(tmp_path, files))
    gemini = book.for_host("generativelanguage.googleapis.com").rules()
    assert (gemini.never_lift, gemini.schemas) == (("Bash",), BOOK.provider("gemini").rules().schemas)
    assert book.provider("vertex").rules().never_lift == ("Bash",)
    assert book.for_host("api.openai.com").rules().idle


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.yaml", "version: 1\nresponce: {}", 2, "unknown key 'responce'; did you mean 'response'?"),
        ("a.yaml", "verison: 1", 1, "did you mean 'version'?"),
        ("a.yaml", "extends: generic", 1, "the key 'version' is missing"),
        ("a.yaml", "version: 2", 1, "'version' must be 1"),
        ("a.yaml", "", 1, "the file must be a mapping, but is empty"),
        ("a.yaml", "version: 1\nextends: gemeni", 2, "did you mean 'gemini'?"),
        ("a.yaml", "version: 1\nextends: a", 2, "leads back to this file"),
        ("a.yaml", "version: 1\nrequest:\n  schemas:\n    - tidy\n    - inline_ref", 5, "did you mean 'inline_refs'?"),
        ("a.yaml", "version: 1\nrequest:\n  schemas: [descibe: [a]]", 3, "did you mean 'describe'?"),
        ("a.yaml", "version: 1\nrequest:\n  history: [id_pattern: '[a']", 3, "not a regular expression"),
        (
            "a.yaml",
            "version: 1\nmodels:\n  m:\n    response:\n      dialects: {without: [hermez]}",
            5,
            "did you mean 'hermes'?",
        ),
        ("a.yaml", "version: 1\nrequest:\n  history: [id_pattern: '[0-9]+']", 3, "must allow the ids"),
        ("a.yaml", "version: 1\nresponse: {markerless: no}", 2, "must be true or false"),
        ("a.yaml", "version: 1\nmatch:\n  hosts: [https://a.example]", 3, "no scheme"),
        ("a.yaml", "version: 1\nversion: 1", 2, "duplicate key"),
        ("a.yaml", "version: 1\nmatch: [a\nb: c", 3, "not valid YAML"),
        ("a.yaml", b"version: 1\n# caf\xe9", 2, "not UTF-8"),
        ("dialects/a.yaml", DIALECT + "open: [[TOOL]]\nbodies: [bare-json]", 4, "put quotes around it"),
        ("dialects/a.yaml", DIALECT + "bodies: [bare-jsn]", 4, "did you mean 'bare-json'?"),
        ("dialects/a.yaml", DIALECT + "bodies:\n  - grammar: name-json", 5, "did you mean 'named-json'?"),
        (
            "dialects/a.yaml",
            DIALECT + "bodies:\n  - grammar: named-json\n    header: '@{nme}'",
            6,
            "did you mean 'name'?",
        ),
        ("dialects/a.yaml", DIALECT + "bodies:\n  - grammar: named-json\n    header: '@'", 6, "needs {name} or {tool}"),
        ("dialects/a.yaml", DIALECT + "where: {a: '{a}'}\nopen: '<{a}'\nbodies: [glued]", 5, "contains itself"),
    ],
)
def test_a_mistake_names_file_line_cause_and_nearest_word(tmp_path, name, content, line, cause):
    with pytest.raises(RuleError) as raised:
        load_rules(folder_with(tmp_path, {name: content}))
    assert str(raised.value).startswith(f"{tmp_path / name}:{line}: ")
    assert cause in raised.value.cause


def test_aliases_that_multiply_are_refused(tmp_path):
    levels = "".join(f"k{at + 1}: &k{at + 1} [*k{at}, *k{at}, *k{at}]\n" for at in range(30))
    with pytest.raises(RuleError, match="more than 50000 values"):
        load_rules(folder_with(tmp_path, {"a.yaml": "k0: &k0 [1]\n" + levels}))
