import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

from tests.proxy.test_addon import eventually
from tests.support.exchanges import PATHS, request_for
from tests.support.ports import free_port
from tests.support.recordings import plain, saved
from tests.support.replies import Native
from tests.support.tools import LS_TEXT, READ_TEXT, TOOLS
from toolmend.cli.main import main


def run(*arguments, input=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=input)


def test_demo():
    ended = run("demo")
    assert ended.exit_code == 0
    assert ended.output.count("calls: none") == 5
    assert 'calls: weather {"city":"Lima","days":3}; finish reason: tool_calls' in ended.output


def test_serve(tmp_path):
    port = free_port()
    (tmp_path / "mine.yaml").write_text("version: 1")
    command = [Path(sys.executable).with_name("toolmend"), "serve", "--port", str(port), "--rules", tmp_path]

    def health():
        try:
            return httpx.get(f"http://127.0.0.1:{port}/health").json()
        except httpx.TransportError:
            return None

    with subprocess.Popen(
        [*command, "--", "--set", f"confdir={tmp_path}"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert "mine" in eventually(health)["providers"]
        finally:
            process.terminate()
        assert f"listening at 127.0.0.1:{port}" in process.stdout.read()


def test_check_passes_the_shipped_rules_and_names_a_mistake(tmp_path):
    assert run("check").exit_code == 0
    (tmp_path / "a.yaml").write_text("version: 1\nextends: nothing")
    ended = run("check", tmp_path)
    assert (ended.exit_code, "a.yaml:2: unknown provider 'nothing'" in ended.output) == (1, True)


def test_check_runs_a_dialects_examples(tmp_path):
    (tmp_path / "dialects").mkdir()
    dialect = "version: 1\nabout: x\nopen: <<\nbodies: [glued]\nexamples:\n  - {text: '<<f{a: 1}', calls: [{name: f, arguments: {a: 2}}]}"
    (tmp_path / "dialects" / "a.yaml").write_text(dialect)
    ended = run("check", tmp_path)
    assert (ended.exit_code, "a.yaml:6: this example gives the calls" in ended.output) == (1, True)


DECLARATIONS = [
    *(request_for(each) for each in PATHS),
    TOOLS,
    {"tools": [{"name": each["name"], "inputSchema": each["parameters"]} for each in TOOLS]},
]


@pytest.mark.parametrize("tools", DECLARATIONS)
def test_explain_shows_each_span_with_its_rule_and_reason(tmp_path, tools):
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    text = f'{{success: true}}Not `{READ_TEXT}`,\nnor search{{"tags": []}}, but:\n  {LS_TEXT}'
    lines = run("explain", "--tools", tmp_path / "tools.json", input=text).output.splitlines()
    assert [line for line in lines if line[0].isdigit()][:-1] == [
        "1:1 fake_results: removed: it is an invented result",
        "1:21 hermes: stays text: it stands in inline code",
        "2:5 glued: stays text: it has no marker, and it breaks the schema of search at $: 'query' is a required property",
        "3:3 hermes: lifted",
    ]
    assert '    -> Bash {"command":"ls"}' in lines


def test_explain_goes_by_the_provider(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    (tmp_path / "reply.txt").write_text('Bash{"command": "ls"}')
    arguments = ["explain", tmp_path / "reply.txt", "--tools", tmp_path / "tools.json"]
    assert "1 call;" in run(*arguments).output
    output = run(*arguments, "--provider", "openai").output
    assert ("0 calls;" in output, "switched off" in output) == (True, True)


def test_explain_without_tools_assumes_the_marked_names():
    assert '-> Bash {"command":"ls"}' in run("explain", input=LS_TEXT).output


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"{", "is not JSON"), (b"[]", "declares no tools"), (b"\xff", "not UTF-8"), (None, "No such file")],
)
def test_explain_names_a_bad_tools_file(tmp_path, content, message):
    if content:
        (tmp_path / "tools.json").write_bytes(content)
    ended = run("explain", "--tools", tmp_path / "tools.json", input="x")
    assert (ended.exit_code, message in ended.output, "tools.json" in ended.output) == (2, True, True)


@pytest.mark.parametrize("group", [[], ["transparent"]])
def test_no_commands_summary_is_cut_short(group):
    listed = CliRunner().invoke(main, [*group, "-h"], terminal_width=78).output.partition("Commands:\n")[2].splitlines()
    assert len(listed) == len((main.commands["transparent"] if group else main).commands)
    assert [line for line in listed if line.endswith("...")] == []


def test_explain_names_the_calls_of_a_reply_that_needed_no_repair(tmp_path):
    file = saved(tmp_path / "a.mitm", plain(said=Native("Bash", '{"command": "ls"}')))
    assert run("explain", file).output.splitlines()[1:] == ['  structured call: Bash {"command": "ls"}']
