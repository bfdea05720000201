"""Mistakes in the settings for `tools: prompt` are named by file and line."""

import re

import pytest

from toolmend.rules.loader import load_rules
from toolmend.rules.source import RuleError
from toolmend.rules.validate import SHIPPED

HERMES = (SHIPPED / "dialects" / "hermes.yaml").read_text()
DIALECT = "version: 1\nabout: Ours\nbodies: [bare-json]\nexamples: [{text: a, calls: []}]\nwrite:\n"


def load(folder, name, text):
    (folder / "dialects").mkdir(exist_ok=True)
    (folder / name).write_text(text)
    return load_rules(folder)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("hermez", "unknown dialect 'hermez'; did you mean 'hermes'"), ("glued", "'glued' has no 'write'.*qwen-xml")],
)
def test_a_dialect_that_cannot_be_taught(tmp_path, name, cause):
    with pytest.raises(RuleError, match=f"mine.yaml:5: .*{cause}"):
        load(tmp_path, "mine.yaml", f"version: 1\nmodels:\n  m:\n    request:\n      prompt_dialect: {name}\n")


@pytest.mark.parametrize(
    ("call", "result", "error"),
    [
        ("{name} {jsn}", "<r>{result}</r>", "6: unknown placeholder {jsn}; did you mean 'json'?"),
        ("{json}", "<r>{result}</r>", "6: 'call' needs {name}, once"),
        ("{name}{json}{keywords}", "<r>{result}</r>", "6: 'call' needs {json} or {keywords} or {pairs}, once"),
        ("{name}{pairs}", "<r>{result}</r>", "6: {pairs} and the key 'pair' go together"),
        ("{name}{json}", "Result: {result} ", "7: 'result' needs text before and after {result}"),
    ],
)
def test_a_faulty_form(tmp_path, call, result, error):
    with pytest.raises(RuleError, match=re.escape(f"ours.yaml:{error}")):
        load(tmp_path, "dialects/ours.yaml", f"{DIALECT}  call: '{call}'\n  result: '{result}'\n")


def test_a_copy_of_a_dialect_without_forms_or_tokens_keeps_the_shipped_ones(tmp_path):
    older = re.sub(r"^tokens:.*?(?=^examples:)", "", HERMES, flags=re.DOTALL | re.MULTILINE)
    assert "write:" not in older
    copy, shipped = load(tmp_path, "dialects/hermes.yaml", older).dialects["hermes"], load_rules().dialects["hermes"]
    assert copy.source.file.is_relative_to(tmp_path)
    assert (copy.writing, copy.tokens.source()) == (shipped.writing, shipped.tokens.source())
