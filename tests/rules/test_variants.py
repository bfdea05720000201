"""Rule files and tools files as editors save them and people paste them: the same result, or the cause by name."""

import json

import pytest
from click.testing import CliRunner

from toolmend.cli.main import main
from toolmend.rules.loader import load_rules

RULES = "version: 1\nextends: generic\nmatch: {hosts: [llm.example]}\nresponse:\n  never_lift: [café]\n  markerless: false\n"
TOOLS = json.dumps(
    [{"name": "météo", "parameters": {"properties": {"days": {"type": "integer"}}}}], indent=2, ensure_ascii=False
)
REPLY = "<function=météo><parameter=days>2</parameter></function>"
SAVED = {
    "plain": str.encode,
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "big-endian UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "blank lines": lambda text: f"\n \n{text}\n\n".encode(),
}


def run(*arguments, input=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=input)


def explained(folder, tools):
    (folder / "tools.json").write_bytes(tools)
    return run("explain", "--tools", folder / "tools.json", input=REPLY)


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_means_the_same_however_it_is_saved(tmp_path, save):
    (tmp_path / "own.yaml").write_bytes(save(RULES))
    rules = load_rules(tmp_path).for_host("llm.example").rules()
    assert (rules.provider, rules.never_lift, rules.markerless) == ("own", ("café",), False)
    assert '-> météo {"days":2}' in explained(tmp_path, save(TOOLS)).output


@pytest.mark.parametrize("name", ["own.yml", "own.YAML", "own.Yml"])
def test_either_extension_counts_in_any_letter_case(tmp_path, name):
    (tmp_path / name).write_text(RULES, "utf-8")
    assert load_rules(tmp_path).for_host("llm.example").name == "own"


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("LLM.Example", "llm.example"),
        ("llm.example", "LLM.EXAMPLE."),
        ("llm.example.", "llm.example"),
        ("'*.Bücher.example'", "llm.xn--bcher-kva.example"),
        ("xn--bcher-kva.example", "bücher.example"),
        ("ｌｌｍ.example", "llm.example"),
    ],
)
def test_a_host_matches_in_any_of_its_spellings(tmp_path, written, asked):
    (tmp_path / "own.yaml").write_text(RULES.replace("llm.example", written), "utf-8")
    assert load_rules(tmp_path).for_host(asked).name == "own"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"```yaml\n{RULES}```\n", "1: not valid YAML: this is the fence of a Markdown code block"),
        (RULES.replace("  markerless", "\tmarkerless"), "6: not valid YAML: this line is indented with a tab"),
        (RULES.replace("extends: ", "extends:\u00a0"), "2: not valid YAML: this line has a no-break space"),
        (RULES.replace("version: ", "version:\u00a0"), "1: not valid YAML: this line has a no-break space"),
        (RULES.replace("1", "'1'"), "1: 'version' must be 1, with no quotes around it"),
        (
            RULES.replace("false", "'false'"),
            """6: 'markerless' must be true or false, but is "false"; take the quotes""",
        ),
        (RULES.replace("generic", "GENERIC"), "2: unknown provider 'GENERIC'; did you mean 'generic'?"),
    ],
)
def test_a_slip_in_a_rule_file_is_named(tmp_path, content, message):
    (tmp_path / "own.yaml").write_text(content, "utf-8")
    ended = run("check", tmp_path)
    assert ended.exit_code == 1
    assert f"own.yaml:{message}" in ended.output


def test_check_warns_of_files_that_load_but_have_no_effect(tmp_path):
    for name in ("own.yaml.txt", "Gemini.yaml", "notes.txt", "qwen.yaml"):
        (tmp_path / name).write_text(RULES, "utf-8")
    ended = run("check", tmp_path)
    assert ended.exit_code == 0
    assert ended.stderr.replace(f"warning: {tmp_path}/", "").splitlines() == [
        "own.yaml.txt: is not read, as its name does not end in .yaml or .yml",
        "Gemini.yaml: does not override 'gemini', as its name is in another letter case",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"```json\n{TOOLS}\n```", "where '```json' stands"),
        (f"// Ours\n{TOOLS}", "where '// Ours'"),
        ("\n", "it is empty"),
    ],
)
def test_a_slip_in_a_tools_file_is_named(tmp_path, content, message):
    ended = explained(tmp_path, content.encode())
    assert ended.exit_code == 2
    assert message in ended.output
