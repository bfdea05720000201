"""Rule files mean what YAML 1.2 says, and the shipped ones, which start-up takes on trust, are valid."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from toolmend.rules import loader, yaml_tree
from toolmend.rules.source import RuleError, Source
from toolmend.rules.validate import SHIPPED


def test_the_shipped_files_are_valid():
    loader.validate_shipped()


def test_the_quick_parser_reads_each_shipped_file_as_the_strict_one_does():
    for file in SHIPPED.rglob("*.yaml"):
        assert yaml_tree.load_trusted(file.read_text(encoding="utf-8")) == Source.read(file).data, file


def test_loading_the_shipped_rules_leaves_jsonschema_unimported():
    code = "import sys; from toolmend.rules.loader import load_rules; load_rules(); print('jsonschema' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr


def test_shipped_dialects_and_errors_are_read_when_first_needed(tmp_path, monkeypatch):
    (tmp_path / "own.yaml").write_text("version: 1\nresponse: {dialects: [hermes]}")
    folders = set()
    loader._built_dialects.cache_clear()
    parsed = loader._trusted
    monkeypatch.setattr(loader, "_trusted", lambda stamp: folders.add(Path(stamp.file).parent.name) or parsed(stamp))
    book = loader.load_rules(tmp_path)
    assert not folders & {"dialects", "errors"}
    assert [each.name for each in book.provider("own").rules().dialects] == ["hermes"]
    assert book.known_errors.entries
    assert folders >= {"dialects", "errors"}


@pytest.mark.parametrize(
    ("edited_while_running", "content"), [(True, "responce: {}"), (False, "response: [a]"), (False, "match: [a]")]
)
def test_a_mistake_in_a_shipped_file_is_named(tmp_path, monkeypatch, edited_while_running, content):
    shutil.copy(SHIPPED / "passthrough.yaml", tmp_path)
    (tmp_path / "own.yaml").write_text(f"version: 1\n{content}")
    monkeypatch.setattr(loader, "SHIPPED", tmp_path)
    monkeypatch.setattr(loader, "_STARTED_NS", 0 if edited_while_running else 1 << 63)
    with pytest.raises(RuleError, match=r"own\.yaml:2: "):
        loader.load_rules()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[yes, No, on, 1:30, 2024-01-01, =, '1', !!str 2]", ["yes", "No", "on", "1:30", "2024-01-01", "=", "1", "2"]),
        ("[010, 0o7, 0x1F, 1_000, -2, 1e3, .5, ~, TRUE]", [10, 7, 31, 1000, -2, 1000.0, 0.5, None, True]),
        ("[User:, x]", ["User:", "x"]),
        ("[:a]", [":a"]),
        ("[&gpt-4.1 {x: 1}, *gpt-4.1 ]", [{"x": 1}, {"x": 1}]),
        (r'"\ud83d\ude00"', "\ud83d\ude00"),
        ("[&a {x: 1, y: 2}, {<<: *a, y: 3}]", [{"x": 1, "y": 2}, {"y": 3, "x": 1}]),
        ("{<<: [{x: 1}, {x: 2, y: 2}]}", {"x": 1, "y": 2}),
        ("%YAML 1.2\n---\n[https://a.example:1/b?c]", ["https://a.example:1/b?c"]),
    ],
)
def test_values(text, value):
    assert repr(yaml_tree.load(text)) == repr(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("a: " + "[" * 600, "nested too deeply", id="deep"),
        ("é: 1\nb: \x07", ":2: not valid YAML: the character U\\+0007"),
        ("a: 1\na: 2", ":2: not valid YAML: found duplicate key"),
        ("a: 1\n---\nb: 2", ":2: not valid YAML: but found another document"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text, "utf-8")
    with pytest.raises(RuleError, match=message):
        Source.read(tmp_path / "a.yaml")


def test_a_damaged_file_is_read_or_refused_at_one_of_its_lines(tmp_path):
    chance = random.Random(1)
    files = sorted(SHIPPED.rglob("*.yaml"))
    damage = [*"[]{}:,#&*!|>'\"%@`?-\t\n\\ ", "---\n", ": ", "&a ", "*a", "<<: "]
    refused = 0
    for _ in range(100):
        text = chance.choice(files).read_text("utf-8")
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(damage) + text[at:]
        (tmp_path / "a.yaml").write_text(text, "utf-8")
        try:
            Source.read(tmp_path / "a.yaml")
        except RuleError as error:
            assert 1 <= error.line <= text.count("\n") + 1, text
            refused += 1
    assert 0 < refused < 100
