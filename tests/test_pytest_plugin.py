"""The plugin, in projects outside this checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import serving
from tests.support.recordings import dumped, plain, recorded, saved
from tests.support.replies import reply
from tests.support.tools import LS_TEXT
from tests.support.upstream import Upstream
from toolmend.proxy.launch.process import reserved_port

APPLICATION = """
import json, sys
from openai import OpenAI

TOOLS = [{"type": "function", "function": {"name": "Bash", "strict": True, "parameters": {"type": "object", "properties": {"command": {"type": "string"}}}}}]

def agent(url, key, task):
    client, messages = OpenAI(base_url=url + "/v1", api_key=key), [{"role": "user", "content": task}]
    while True:
        with client.chat.completions.stream(model="vllm/m", messages=messages, tools=TOOLS) as stream:
            said = stream.get_final_completion().choices[0].message
        if not said.tool_calls:
            return said.content
        messages.append(said.model_dump(exclude_none=True))
        for call in said.tool_calls:
            result = {"ls": "a.txt"}[json.loads(call.function.arguments)["command"]]
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

if __name__ == "__main__":
    print(agent(*sys.argv[1:]))
"""
ITS_TESTS = """
import subprocess, sys
import openai, pytest
from application import agent

def test_the_loop(toolmend_proxy):
    assert agent(toolmend_proxy.url, "no key", "List.") == "I see a.txt"

def test_a_new_task(toolmend_proxy):
    with pytest.raises(openai.NotFoundError, match="no recording"):
        agent(toolmend_proxy.url, "no key", "Delete.")

@pytest.mark.toolmend_flows("flows")
def test_a_program_with_a_fixed_address(toolmend_proxy):
    fetch = "import urllib.request as web; web.urlopen('https://llm.example/v1/models')"
    result = subprocess.run([sys.executable, "-c", fetch], env=toolmend_proxy.environment, capture_output=True)
    assert b"HTTP Error 404" in result.stderr
"""


def run(project, *arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=project, env=environment, capture_output=True, text=True, timeout=300, check=False
    )


def test_a_project_records_a_tool_loop_and_replays_it_with_its_upstream_stopped(tmp_path):
    def model(request):
        last = request.json["messages"][-1]
        return reply("openai-chat", [f"I see {last['content']}" if last["role"] == "tool" else LS_TEXT], 4)

    project = tmp_path / "project"
    (project / "tests").mkdir(parents=True)
    Path(project, "application.py").write_text(APPLICATION)
    Path(project, "tests", "test_agent.py").write_text(ITS_TESTS)
    Path(project, "pytest.ini").write_text("[pytest]\ntestpaths = tests\ntoolmend_flows = flows\n")
    with Upstream() as upstream:
        upstream.answer = model
        recording = ["--record", project / "flows" / "loop.mitm", "--upstream", f"vllm={upstream.url}/v1"]
        with reserved_port() as port, serving(tmp_path, "--port", port, *recording):
            assert (
                run(project, "application.py", f"http://127.0.0.1:{port}", "a key", "List.").stdout == "I see a.txt\n"
            )
    output = run(project, "-m", "pytest", "-v").stdout
    assert "flows/loop.mitm::replay PASSED" in output
    assert "4 passed" in output.splitlines()[-1], output


@pytest.mark.slow
def test_a_flow_that_differs_fails_with_the_difference_until_it_is_updated(tmp_path):
    (flows := tmp_path / "flows").mkdir()
    (rules := tmp_path / "rules").mkdir()
    (rules / "mine.yaml").write_text("version: 1\nextends: passthrough\n")
    (tmp_path / "pytest.ini").write_text(
        "[pytest]\ntoolmend_flows = flows\ntoolmend_rules = rules\ntoolmend_provider = mine\nfilterwarnings = error\n"
    )
    file, before = saved(flows / "a.mitm", recorded(plain())), (flows / "a.mitm").read_bytes()
    (flows / "bad.mitm").write_bytes(b"9:")
    saved(tmp_path / "elsewhere.mitm", plain())

    output = run(tmp_path, "-m", "pytest").stdout
    assert ('- call: Bash {"command":"ls"}' in output, "bad.mitm: cannot be read" in output) == (True, True)
    assert ("2 failed in" in output.splitlines()[-1], file.read_bytes()) == (True, before)
    assert "1 failed, 1 passed" in run(tmp_path, "-m", "pytest", "--toolmend-update").stdout
    assert b"tool_calls" not in file.read_bytes()


@pytest.mark.slow
def test_a_cut_recording_fails_as_a_test_and_is_still_served(tmp_path):
    (tmp_path / "a.mitm").write_bytes(dumped(recorded(plain()), plain())[:-9])
    (tmp_path / "pytest.ini").write_text("[pytest]\ntoolmend_flows = a.mitm\n")
    (tmp_path / "test_a.py").write_text("def test_a(toolmend_proxy): assert toolmend_proxy.url")
    output = run(tmp_path, "-m", "pytest").stdout
    assert "flow 2 is damaged or cut off; whole exchanges replayed: 1" in output
    assert "flow 2 is damaged or cut off; the whole flows are served" in output
    assert "1 failed, 1 passed" in output


def test_a_folder_that_is_not_there_is_named(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\ntoolmend_flows = flwos\n")
    assert f"toolmend_flows: {tmp_path / 'flwos'} does not exist" in run(tmp_path, "-m", "pytest").stderr


@pytest.mark.parametrize(
    ("settings", "loaded"),
    [("", "pytest_plugin"), ("toolmend_flows = .", "proxy proxy.recordings proxy.recordings.paths pytest_plugin")],
)
def test_other_tests_do_not_pay_for_mitmproxy_or_the_rules(settings, loaded, tmp_path):
    (tmp_path / "pytest.ini").write_text(f"[pytest]\n{settings}")
    (tmp_path / "test_a.py").write_text(
        "import sys\ndef test_a(): print(sorted(each for each in sys.modules if each.startswith(('toolmend.', 'mitmproxy'))))"
    )
    assert str([f"toolmend.{each}" for each in loaded.split()]) in run(tmp_path, "-m", "pytest", "-s").stdout
