"""`pytest --toolmend-record` and the clients in process, in a project outside this checkout."""

import shutil

import pytest

from tests.support.replies import reply
from tests.support.tools import LS_TEXT
from tests.support.upstream import Upstream
from tests.test_pytest_plugin import run

pytestmark = pytest.mark.slow  # Each runs pytest in a project of its own.

TESTS = """
import asyncio, json, os, pathlib
import openai, pytest

URL = pathlib.Path("url").read_text()
TODAY = pathlib.Path("today").read_text()
TOOLS = [{"type": "function", "function": {"name": "Bash", "parameters": {"type": "object", "properties": {"command": {"type": "string"}}}}}]

def agent(client, task, model="m"):
    messages = [{"role": "system", "content": f"Today is {TODAY}."}, {"role": "user", "content": task}]
    while True:
        chunks = list(client.chat.completions.create(model=model, messages=messages, tools=TOOLS, stream=True))
        deltas = [chunk.choices[0].delta for chunk in chunks if chunk.choices]
        calls = [call for delta in deltas for call in delta.tool_calls or ()]
        if not calls:
            return "".join(delta.content or "" for delta in deltas)
        messages.append({"role": "assistant", "tool_calls": [call.model_dump(exclude={"index"}) for call in calls]})
        messages.append({"role": "tool", "tool_call_id": calls[0].id, "content": task.lower()})

@pytest.mark.parametrize("task", ["a/b", "c"])
def test_in_process(toolmend_client, task):
    assert agent(openai.OpenAI(base_url=URL, api_key="sk-secret-0123", http_client=toolmend_client), task) == f"I see {task}"

def test_async(toolmend_async_client):
    client = openai.AsyncOpenAI(base_url=URL, api_key="sk-secret-0123", http_client=toolmend_async_client)
    said = asyncio.run(client.chat.completions.create(model="m", messages=[{"role": "user", "content": "Go."}], tools=TOOLS))
    assert said.choices[0].message.tool_calls[0].function.name == "Bash"

@pytest.mark.toolmend_flows("named.yaml", match="order")
@pytest.mark.parametrize("time", [1, 2])
def test_by_address(toolmend_proxy, time):
    client = openai.OpenAI(base_url=toolmend_proxy.url + "/v1", api_key="sk-secret-0123")
    assert agent(client, TODAY, "vllm/m") == "I see 2031-04-05"

def test_that_fails(toolmend_client):
    toolmend_client.post(URL + "/chat/completions", json={"messages": [{"role": "user", "content": "Go."}]})
    assert not "passing"
"""
OWN = [
    "flows/by-test/test_agent/test_async.yaml",
    "flows/by-test/test_agent/test_in_process-a_b-7ea4f8f8.yaml",
    "flows/by-test/test_agent/test_in_process-c.yaml",
    "named.yaml",
]


def model(request):
    last = request.json["messages"][-1]
    said = f"I see {last['content']}" if last["role"] == "tool" else LS_TEXT
    return reply("openai-chat", [said], 4 if request.json.get("stream") else 0)


def files_of(project):
    return {file.relative_to(project).as_posix(): file.read_bytes() for file in sorted(project.rglob("*.yaml"))}


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as server:
        server.answer = model
        yield server


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, upstream):
    project = tmp_path_factory.mktemp("project")
    (project / "test_agent.py").write_text(TESTS)
    (project / "url").write_text(f"{upstream.url}/v1")
    (project / "today").write_text("2031-04-05")
    (project / "pytest.ini").write_text(
        f"[pytest]\ntoolmend_flows = flows\ntoolmend_upstream = vllm={upstream.url}/v1\ntoolmend_ignore = \\d+-\\d+-\\d+\n"
    )
    return project, run(project, "-m", "pytest", "--toolmend-record", "-n", "2").stdout


@pytest.fixture
def project(recorded, tmp_path, upstream):
    upstream.requests.clear()
    return shutil.copytree(recorded[0], tmp_path / "project")


def test_workers_record_each_test_that_passes(recorded):
    project, output = recorded
    assert "1 failed, 5 passed" in output.splitlines()[-1], output
    assert "its recording was not saved" in output
    files = files_of(project)
    assert list(files) == OWN
    assert [text.count(b"\n- recorded: true") for text in files.values()] == [1, 2, 2, 2]
    assert not any(b"sk-secret" in text for text in files.values())


def test_a_day_later_nothing_reaches_the_upstream_and_a_missing_flow_says_how_to_make_it(project, upstream):
    (project / "today").write_text("2031-04-06")
    output = run(project, "-m", "pytest").stdout
    assert "8 passed, 1 error" in output.splitlines()[-1], output
    assert "Make it with: pytest --toolmend-record test_agent.py::test_that_fails" in output
    assert upstream.requests == []


def test_a_flow_is_recorded_again_only_on_demand_and_comes_out_the_same(project, upstream):
    before = files_of(project)
    assert "1 passed" in run(project, "-m", "pytest", "--toolmend-record", "test_agent.py::test_async").stdout
    assert upstream.requests == []
    (project / OWN[0]).write_text("stale")
    assert "1 passed" in run(project, "-m", "pytest", "--toolmend-record-anew", "test_agent.py::test_async").stdout
    assert (len(upstream.requests), files_of(project)) == (1, before)


WITH_A_FOLDER = """
import json, pathlib
import openai, pytest

URL = pathlib.Path("url").read_text()
TOOLS = [{"type": "function", "function": {"name": "Bash", "parameters": {"type": "object"}}}]

def check(client, file):
    messages = [{"role": "user", "content": f"Read {file}"}]
    with client.chat.completions.stream(model="vllm/m", messages=messages, tools=TOOLS) as stream:
        (call,) = stream.get_final_completion().choices[0].message.tool_calls
    assert json.loads(call.function.arguments) == {"command": f"Read {file}"}
    messages.append({"role": "assistant", "tool_calls": [call.model_dump(exclude_none=True)]})
    messages.append({"role": "tool", "tool_call_id": call.id, "content": str(file)})
    assert client.chat.completions.create(model="vllm/m", messages=messages).choices[0].message.content == str(file)

@pytest.fixture
def client(toolmend_client):
    return openai.OpenAI(base_url=URL, api_key="k", http_client=toolmend_client)

@pytest.mark.parametrize("match", ["exact", pytest.param("order", marks=pytest.mark.toolmend_flows(match="order"))])
def test_in_process(client, tmp_path, match):
    check(client, tmp_path / "a.txt")

def test_by_address(tmp_path, toolmend_proxy):
    check(openai.OpenAI(base_url=toolmend_proxy.url + "/v1", api_key="k"), tmp_path)

def test_from_the_factory(client, tmp_path_factory):
    check(client, tmp_path_factory.mktemp("data"))

def test_quoted(client, tmp_path):
    check(client, "/tmp/pytest-of-ann/pytest-7/test_other0")
"""


@pytest.mark.parametrize("basetemp", [False, True])
def test_prompts_and_replies_get_this_runs_temporary_folder(basetemp, tmp_path):
    def echo(request):
        last = request.json["messages"][-1]
        if last["role"] == "tool":
            return reply("openai-chat", [last["content"]], 0)
        return reply("openai-chat", [LS_TEXT.replace('"ls"', f'"{last["content"]}"')], 4)

    with Upstream() as upstream:
        upstream.answer = echo
        (tmp_path / "test_agent.py").write_text(WITH_A_FOLDER)
        (tmp_path / "url").write_text(f"{upstream.url}/v1")
        (tmp_path / "pytest.ini").write_text(f"[pytest]\ntoolmend_upstream = vllm={upstream.url}/v1\n")
        chosen = ["-k", "not factory"] * basetemp
        output = run(tmp_path, "-m", "pytest", "--toolmend-record", *chosen, *["--basetemp=first"] * basetemp).stdout
        assert f"{5 - basetemp} passed" in output.splitlines()[-1], output
    output = run(tmp_path, "-m", "pytest", *chosen, "--basetemp=second").stdout
    assert f"{5 - basetemp} passed" in output.splitlines()[-1], output
