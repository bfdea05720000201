"""Second requests through a real mitmdump, by each way into it."""

import json
import re
import ssl
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import httpx
import pytest
from mitmproxy import contentviews, io

from tests.conftest import Proxy, started
from tests.support.commands import PATIENCE, toolmend
from tests.support.exchanges import request_for
from tests.support.ports import free_port
from tests.support.replies import TOKENS, reply
from tests.support.sites import CHAT, REQUEST, Authority, is_mended
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer, Upstream
from toolmend import Mender
from toolmend.proxy.exchange import mend_again
from toolmend.proxy.launch import process
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.recording import RECORDING_KEY, REPORT_KEY, Recording
from toolmend.proxy.reporting.view import BeforeAndAfter
from toolmend.wire.transcript import transcribe

KEY = "sk-the-gateways-own-0123456789"
INVALID = 'Now.\n<tool_call>{"name": "Bash", "arguments": {}}</tool_call>'
MODELS = (f"m{number}" for number in count())


def refusal(message, status=400):
    return Answer(json.dumps({"error": {"message": message}}).encode(), status=status)


def said(text, stream, **changes):
    return replace(reply("openai-chat", [text], 5 * stream), **changes)


NO_TOOLS = refusal("m does not support tools")


@dataclass
class Rig:
    proxy: Proxy
    upstream: Upstream
    reverse: str
    flows: Path
    rules: Path

    def script(self, *answers):
        self.upstream.requests.clear()
        self.upstream.answer = lambda request: answers[len(self.upstream.requests) - 1]

    def request(self, way, stream, model):
        """A client, and the arguments of its request."""
        body = request_for("openai-chat", model=model) | {"stream": stream}
        if way == "reverse":
            return httpx.Client(timeout=PATIENCE), {"url": self.reverse + CHAT, "json": body}
        if way == "gateway":
            body = request_for("anthropic", model=f"own/{model}") | {"stream": stream, "max_tokens": 9}
            body["messages"] = [{"role": "user", "content": "Go."}]
            return httpx.Client(timeout=PATIENCE), {"url": f"{self.proxy.url}/v1/messages", "json": body}
        trust = ssl.create_default_context(cafile=self.proxy.folder / "mitmproxy-ca-cert.pem")
        client = httpx.Client(proxy=self.proxy.url, verify=trust, http2=way == "h2", timeout=PATIENCE)
        return client, {"url": self.upstream.url + CHAT, "json": body}

    def post(self, way, stream, model=""):
        client, request = self.request(way, stream, model or next(MODELS))
        with client:
            return client.post(**request)

    def saved(self, model):
        with self.flows.open("rb") as file:
            flows = io.FlowReader(file).stream()
            return [each for each in flows if each.metadata.get(REPORT_KEY, {}).get("model") == model]


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder, rules, port = tmp_path_factory.mktemp("proxy"), tmp_path_factory.mktemp("rules"), free_port()
    authority = Authority(folder)
    with Upstream(authority.tls) as upstream, ExitStack() as stack:
        own = {"version": 1, "extends": "generic", "upstream": {"url": f"{upstream.url}/v1", "key_env": "OWN_KEY"}}
        (rules / "own.yaml").write_text(json.dumps(own))
        arguments = ["--mode", "regular", "--mode", f"reverse:{upstream.url}@127.0.0.1:{port}", "-w", folder / "flows"]
        arguments += ["--set", f"toolmend_rules={rules}", "--set", f"ssl_verify_upstream_trusted_ca={authority.root}"]
        arguments += ["--set", "connection_strategy=lazy"]
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OWN_KEY", KEY)
            proxy = started(stack, folder, arguments)
        yield Rig(proxy, upstream, f"http://127.0.0.1:{port}", folder / "flows", rules)
        assert [each for each in (KEY, "Traceback", "a fault in toolmend") if each in proxy.log] == []


def arguments_in(body):
    (choice,) = transcribe(body)
    return [json.loads(each.arguments) if isinstance(each.arguments, str) else each.arguments for each in choice.calls]


every_way = pytest.mark.parametrize("way", ["regular", "h2", "reverse", "gateway"])
both_forms = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@every_way
@both_forms
def test_a_request_is_refitted_and_asked_again_on_a_connection_that_stays_usable(rig, way, stream):
    client, request = rig.request(way, stream, next(MODELS))
    with client:
        for answers in ([NO_TOOLS], []):
            rig.script(*answers, said(INVALID, stream), said(LS_TEXT, stream))
            response = client.post(**request, headers={"x-title": "t", "idempotency-key": "1"})
            assert (response.status_code, arguments_in(response.content)) == (200, [{"command": "ls"}])
            sent = [(each.path, each.headers["host"], each.headers["x-title"]) for each in rig.upstream.requests]
            assert sent == [(CHAT, rig.upstream.url.removeprefix("https://"), "t")] * (len(answers) + 2)
            assert [each.headers["idempotency-key"] for each in rig.upstream.requests][:2] == ["1", None]


@pytest.mark.parametrize("way", ["reverse", "gateway"])
@both_forms
def test_a_second_request_that_breaks_costs_the_client_nothing(rig, way, stream):
    rig.script(said(INVALID, stream), Answer([b"data: {"], "text/event-stream", complete=False))
    assert arguments_in(rig.post(way, stream).content) == [{}]
    rig.script(NO_TOOLS, Answer([b"{"], status=500, complete=False))
    response = rig.post(way, stream)
    assert (response.status_code, "does not support tools" in response.text) == (400, True)


@every_way
def test_a_refitted_stream_that_breaks_never_ends_cleanly(rig, way):
    rig.script(NO_TOOLS, Answer(said("Some words.", True).body[:2], "text/event-stream", complete=False))
    with pytest.raises(httpx.TransportError):
        rig.post(way, True)


@pytest.mark.parametrize("way", ["regular", "h2"])
@pytest.mark.parametrize("first", [NO_TOOLS, said(INVALID, True)], ids=["refitted", "asked-again"])
def test_text_comes_live_and_a_client_that_leaves_cancels_the_request(rig, way, first):
    begun, left = threading.Event(), threading.Event()

    def endless():
        begun.set()
        try:
            while not left.wait(0.02):
                yield from said("More words. ", True).body[1:2]
        finally:  # The server's write has failed.
            left.set()

    rig.script()
    rig.upstream.answer = lambda request: Answer(endless(), "text/event-stream") if rig.upstream.requests[1:] else first
    client, request = rig.request(way, True, next(MODELS))
    with client, client.stream("POST", **request) as response:
        chunks = response.iter_bytes()
        assert next(chunks)
        assert begun.wait(30)
    assert left.wait(30)


@both_forms
def test_the_gateways_key_is_hidden_in_later_replies(rig, stream):
    rig.script(NO_TOOLS, refusal(f"The key {KEY} has expired.", 401))
    response = rig.post("gateway", stream)
    assert (response.status_code, "The key REDACTED" in response.text) == (401, True)
    rig.script(NO_TOOLS, said(f"It is {KEY}.", False) if not stream else reply("openai-chat", [f"It is {KEY}."], 99))
    assert "It is REDACTED" in rig.post("gateway", stream).text
    assert [each.headers["authorization"] for each in rig.upstream.requests] == [f"Bearer {KEY}"] * 2
    assert KEY.encode() not in rig.flows.read_bytes()


@pytest.mark.parametrize("way", ["reverse", "gateway"])
@both_forms
def test_a_recording_has_every_attempt_and_replays_the_same(rig, way, stream):
    model, bodies = next(MODELS), []
    for answers in ([NO_TOOLS], []):
        rig.script(*answers, said(INVALID, stream), said(LS_TEXT, stream))
        bodies.append(rig.post(way, stream, model).content)
    flows = rig.saved(model)
    assert [(len(Recording.of(each).later), Recording.of(each).learned) for each in flows] == [
        (2, {}),
        (1, {"tools": "prompt"}),
    ]
    assert [each["output_tokens"] for each in flows[0].metadata[REPORT_KEY]["attempts"]] == [None, TOKENS, TOKENS]
    shown = BeforeAndAfter().prettify(bodies[0], contentviews.Metadata(flow=flows[0], http_message=flows[0].response))
    assert "attempts:\n  - cause: first\n    status: 400\n  - cause: refit\n    status: 200" in shown
    mender = Mender(rig.rules)
    for flow, body in zip(flows, bodies, strict=True):
        before = (flow.request.content, flow.response.status_code, body_of(flow.response), flow.metadata[REPORT_KEY])
        mend_again(flow, mender)
        assert (flow.request.content, flow.response.status_code, body, flow.metadata[REPORT_KEY]) == before
        assert body_of(flow.response) == body
    del flows[1].metadata[RECORDING_KEY]["later"]
    assert len(mend_again(flows[1], mender).attempts) == 1
    assert arguments_in(body_of(flows[1].response)) == [{}]


def test_the_second_connection_is_checked_like_the_first(rig, tmp_path):
    stranger = Authority(tmp_path).tls
    own = rig.upstream.socket.context

    def answer(request):
        rig.upstream.socket._context = stranger
        return NO_TOOLS

    rig.script()
    rig.upstream.answer = answer
    try:
        assert (rig.post("regular", False).status_code, len(rig.upstream.requests)) == (400, 1)
    finally:
        rig.upstream.socket._context = own


POST = "import sys, urllib.request as r; [print(r.urlopen(url, sys.argv[1].encode()).read().decode()) for url in sys.argv[2:]]"


def test_it_goes_through_the_outer_proxy_too_and_shows_in_the_summary(tmp_path):
    """Only the outer proxy knows where *.test is, and it wants a password."""
    outer = tmp_path / "outer.py"
    outer.write_text("def server_connect(data):\n    data.server.address = ('127.0.0.1', data.server.address[1])\n")
    authority = Authority(tmp_path, "named.test")
    arguments = ["--set", f"confdir={tmp_path}", "--proxyauth", "me:pass", "--ignore-hosts", "named.test"]
    with (
        Upstream(authority.tls) as secure,
        Upstream() as plain,
        process.background([*arguments, "--set", "connection_strategy=lazy"], tmp_path / "log", str(outer)) as url,
    ):
        secure.answer = plain.answer = lambda request: NO_TOOLS if "tools" in request.json else said(LS_TEXT, False)
        urls = [f"https://named.test:{secure.server_port}{CHAT}", f"http://plain.test:{plain.server_port}{CHAT}"]
        proxy = url.replace("//", "//me:pass@")
        ended = toolmend(
            *("run", "--host", "named.test", "--", sys.executable, "-c", POST, REQUEST, *urls),
            HTTPS_PROXY=proxy,
            http_proxy=proxy,
            SSL_CERT_FILE=authority.root,
        )
    assert [*map(is_mended, ended.stdout.splitlines())] == [True, True], ended.stderr
    assert ["proxy-authorization" in each.headers for each in (*secure.requests, *plain.requests)] == [False] * 4
    assert "2 exchanges" in ended.stderr
    assert re.search(rf"2  refit: status 200, \d+ input and {2 * TOKENS} output tokens", ended.stderr)
