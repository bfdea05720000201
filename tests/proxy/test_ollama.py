"""Ollama's context through a real mitmdump and the gateway, and their recordings."""

import json
from contextlib import ExitStack
from itertools import count

import httpx
import pytest

from tests.bridge.talk import DECLARED, PATHS
from tests.conftest import started
from tests.support.commands import PATIENCE, wait_for
from tests.support.ollama import BLIND, Ollama
from tests.support.upstream import Upstream
from toolmend import Mender
from toolmend.proxy.exchange import mend_again
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.files import FlowFile
from toolmend.proxy.recordings.recording import REPORT_KEY

MODELS = (f"m{number}" for number in count())
BOTH = pytest.mark.parametrize("stream", [False, True])


class Rig:
    def __init__(self, stack, folder):
        self.upstream = stack.enter_context(Upstream())
        self.file = folder / "run.yaml"
        options = [f"toolmend_upstream={name}={self.upstream.url}/v1" for name in ("ollama", "box")]
        options.append(f"toolmend_record={self.file}")
        url = started(stack, folder, [word for each in options for word in ("--set", each)]).url
        self.gateway = stack.enter_context(httpx.Client(base_url=url, timeout=PATIENCE))
        self.proxy = stack.enter_context(httpx.Client(base_url=self.upstream.url, proxy=url, timeout=PATIENCE))

    def _recorded(self):
        return self.file.stat().st_size if self.file.exists() else 0

    def ask(self, http, path, model, tokens, client="openai-chat", **fields):
        """Its recording must give the client the same again, with nothing remembered."""
        self.upstream.requests.clear()
        before = self._recorded()
        messages = [{"role": "user", "content": "Keep the rules. " * (tokens // 4)}]
        body = {"model": model, "input" if "responses" in path else "messages": messages, "tools": DECLARED[client]}
        response = http.post(path, json=body | fields)
        wait_for(lambda: self._recorded() > before)
        *_, flow = FlowFile.read(self.file).http_flows
        self.report = flow.metadata[REPORT_KEY]
        sent = json.loads(flow.request.content)
        again = mend_again(flow, Mender()).to_json()
        assert (flow.response.status_code, body_of(flow.response)) == (response.status_code, response.content)
        assert json.loads(flow.request.content) == sent == self.upstream.requests[0].json
        for key in ("provider", "errors", "attempts"):
            assert again[key] == self.report[key]
        return response

    @property
    def asked(self):
        return [(each.path, each.json.get("options", {}).get("num_ctx")) for each in self.upstream.requests]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ExitStack() as stack:
        yield Rig(stack, tmp_path_factory.mktemp("ollama"))


@pytest.fixture
def rig(running):
    running.upstream.answer = Ollama()
    return running


def has_call(response):
    return response.status_code == 200 and '"Bash"' in response.text and BLIND not in response.text


@BOTH
def test_ollamas_own_client(rig, stream):
    model = next(MODELS)
    assert has_call(rig.ask(rig.proxy, "/api/chat", model, 5000, stream=stream))
    assert rig.asked[-2:] == [("/api/show", None), ("/api/chat", 8192)]
    assert has_call(rig.ask(rig.proxy, "/api/chat", model, 5000, stream=stream))
    assert rig.asked == [("/api/chat", 8192)]


@pytest.mark.parametrize(
    ("client", "stream"), [("anthropic", True), ("openai-chat", False), ("openai-responses", True)]
)
def test_the_gateway_turns_to_ollamas_own_api_and_stays_there(rig, client, stream):
    def ask(tokens):
        assert has_call(rig.ask(rig.gateway, PATHS[client], model, tokens, client, stream=stream))
        return rig.asked

    model = f"ollama/{next(MODELS)}"
    assert ask(8) == [("/v1/chat/completions", None)]
    assert ask(5000) == [("/api/chat", None), ("/api/show", None), ("/api/chat", 8192)]
    assert ask(8) == [("/api/chat", 8192)]


@pytest.mark.parametrize(
    ("client", "words"), [("anthropic", "prompt is too long"), ("openai-chat", "context_length_exceeded")]
)
def test_an_agent_is_told_to_compact(rig, client, words):
    rig.upstream.answer = Ollama(maximum=5000)
    response = rig.ask(rig.gateway, PATHS[client], f"ollama/{next(MODELS)}", 6000, client, stream=True)
    assert (response.status_code, words in response.text) == (400, True)


def test_a_context_that_does_not_load(rig):
    rig.upstream.answer = Ollama(memory=4096)
    assert BLIND in rig.ask(rig.gateway, PATHS["anthropic"], f"ollama/{next(MODELS)}", 5000, "anthropic").text
    assert "did not load" in rig.report["errors"][0]


@pytest.mark.parametrize("way", ["proxy", "gateway"])
def test_a_server_that_is_known_by_its_replies(rig, way):
    model = next(MODELS) if way == "proxy" else f"box/{next(MODELS)}"
    for provider in ("generic", "ollama"):
        rig.ask(getattr(rig, way), "/v1/chat/completions", model, 5000)
        assert (rig.report["provider"], "OLLAMA_CONTEXT_LENGTH" in rig.report["errors"][0]) == (provider, True)
