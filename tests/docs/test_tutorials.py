"""The tutorials, followed step by step: each file is saved, and each command must print what the page shows."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.commands import is_listening, toolmend, wait_for
from tests.support.manual import blocks, page
from tests.support.ports import free_port
from tests.support.scanning import scan_every_way
from toolmend.cli.main import main
from toolmend.rules.loader import load_rules
from toolmend.rules.validate import SHIPPED


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_files(text):
    files = dict(re.findall(r"as\s`([\w/.-]+)`:\n\n```\w+\n(.*?)^```$", text, re.DOTALL | re.MULTILINE))
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    return list(files)


def output_of(arguments):
    if arguments[0] != "run":
        return CliRunner().invoke(main, arguments).output
    ended = toolmend(*arguments)
    return ended.stdout + ended.stderr


def run_commands(text):
    """In the output that a page shows, … stands for a count that grows with the shipped rules."""
    console = "".join(re.findall(r"^```console\n(.*?)^```$", text, re.DOTALL | re.MULTILINE))
    steps = re.findall(r"^\$ toolmend (.*)\n([^$]*)", console, re.MULTILINE)
    for command, shown in steps:
        printed = output_of(shlex.split(command))
        assert re.fullmatch(re.escape(shown).replace("…", r"\d+"), printed), f"{command} printed:\n{printed}"
    return [command.split()[0] for command, _ in steps]


def test_the_quickstart_shows_how_the_demo_begins():
    (console,) = blocks("quickstart.md", "console")
    assert f"$ toolmend demo\n{output_of(['demo'])}".startswith(console)


def test_adding_a_dialect():
    text = page("add-a-dialect.md")
    assert save_files(text) == ["reply.txt", "tools.json", "my-rules/dialects/percent.yaml"]
    assert run_commands(text) == ["check", "explain"]

    dialects = tuple(load_rules("my-rules").dialects.values())
    tools = json.loads(Path("tools.json").read_text())
    streamed = scan_every_way(Path("reply.txt").read_text(), tools=tools, known=dialects, dialects=dialects)
    assert streamed.calls == [{"name": "weather", "arguments": {"city": "Oslo", "days": 2}}]


def test_a_wrong_example_fails_the_dialect_tutorial():
    text = page("add-a-dialect.md").replace("{city: Rome, days: 3}", "{city: Rome, days: 4}")
    save_files(text)
    with pytest.raises(AssertionError, match="check my-rules printed"):
        run_commands(text)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
@pytest.mark.slow
def test_adding_a_provider():
    port = free_port()
    text = page("add-a-provider.md").replace("8000", str(port))
    assert save_files(text) == ["acme.py", "request.json", "my-rules/acme.yaml"]
    with subprocess.Popen([sys.executable, "acme.py"]) as server:
        try:
            wait_for(lambda: server.poll() is not None or is_listening(port))
            assert server.poll() is None
            assert run_commands(text) == ["run", "check", "run", "replay"]
        finally:
            server.terminate()


def test_the_dialect_tutorial_names_every_key():
    def keys(node):
        if isinstance(node, dict):
            yield from node.get("properties", ())
            node = [each for key, each in node.items() if key != "write"]  # The guide to tools by prompt has those.
        for each in node if isinstance(node, list) else ():
            yield from keys(each)

    named = set(re.findall(r"`(\w+)[`:]", page("add-a-dialect.md")))
    assert set(keys(json.loads((SHIPPED / "schema/dialect.json").read_text()))) <= named
