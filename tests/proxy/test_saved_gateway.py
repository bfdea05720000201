"""Flows through the gateway are saved without its key, and replay with their translation."""

import json
from contextlib import ExitStack, suppress

import httpx
import pytest

from tests.conftest import started
from tests.support.conversations import WRITE
from tests.support.exchanges import MENDER, request_for
from tests.support.flow_files import read_flows
from tests.support.recordings import SECRET, flow_of, reread, saved
from tests.support.replies import Thought, reply
from tests.support.routes import keyless_at
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer, Upstream
from toolmend.proxy.recordings.compare import replay
from toolmend.proxy.recordings.paths import UnreadableFlows
from toolmend.proxy.recordings.recording import RECORDING_KEY, Recording

ANSWERS = {
    "streamed": reply("openai-chat", [f"Now. {LS_TEXT}"], 5),
    "whole": reply("openai-chat", [LS_TEXT]),
    "quotes the key": Answer(f"<p>Bad key {SECRET}</p>".encode(), "text/html", 401),
    "fails with status 200": Answer(b'{"error": {"message": "Overloaded."}}'),
    "broken": Answer(reply("openai-chat", [f"Now. {LS_TEXT}"], 5).body[:6], "text/event-stream", complete=False),
    "redirected": Answer(b"", status=307, headers={"location": "/elsewhere"}),
    "signed": reply("openai-chat", [Thought("Hm."), "Done."]),
    "damaged": Answer(b"not gzip", headers={"content-encoding": "gzip"}),
    "damaged stream": Answer([b"not gzip"], "text/event-stream", headers={"content-encoding": "gzip"}),
    f"holds the key {SECRET}": reply("openai-chat", [LS_TEXT]),
}


def ask(url, text, model="qwen/m"):
    body = (
        request_for("anthropic", model=model)
        | WRITE["anthropic"]([("user", text)])
        | {"max_tokens": 9000, "thinking": {"type": "enabled", "budget_tokens": 1024}}
    )
    body["stream"], content = text in ("streamed", "broken", "damaged stream"), b""
    with httpx.stream("POST", f"{url}/v1/messages", json=body, timeout=60) as got, suppress(httpx.TransportError):
        for chunk in got.iter_bytes():
            content += chunk
    return got.status_code, got.headers["content-type"], content


def ask_all(url):
    asked = {text: ask(url, text) for text in ANSWERS}
    embedding = {"model": "qwen/e", "messages": [{"content": "whole"}]}
    asked["embeddings"] = httpx.post(f"{url}/v1/embeddings", json=embedding).raise_for_status().content
    return asked | {"no route": ask(url, "Go.", "nobody/m"), "models": httpx.get(f"{url}/v1/models").content}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway")
    with Upstream() as upstream, pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        upstream.answer = lambda request: ANSWERS[request.json["messages"][-1]["content"]]
        patch.setenv("DASHSCOPE_API_KEY", SECRET)
        addresses = [f"qwen={upstream.url}/v1", *keyless_at(stack.enter_context(Upstream()).url)]
        settings = [f"--set=toolmend_upstream={each}" for each in addresses]
        proxy = started(stack, folder, [*settings, "-w", folder / "a.mitm"])
        live = ask_all(proxy.url)
        assert upstream.requests[-1].headers["authorization"] == f"Bearer {SECRET}"
    assert [live[text][0] for text in ANSWERS] == [200, 200, 401, 502, 200, 502, 200, 502, 200, 200]
    assert b"toolmend:tm" in live["signed"][2]
    assert all(b'"type":"error"' in live[text][2] for text in ("broken", "damaged", "damaged stream"))
    return folder / "a.mitm", live


def test_they_hold_no_key_and_come_out_as_they_were_saved(recording):
    file, _ = recording
    assert SECRET.encode() not in file.read_bytes()
    assert [each.diff for each in replay(file, MENDER)] == [()] * len(ANSWERS)


def test_they_answer_with_no_key_and_no_upstream(recording, start_proxy):
    file, live = recording
    again = ask_all(start_proxy("--set", f"toolmend_replay={file}", regular=True).url)
    unchanged = [text for text in live if SECRET not in text]
    assert [again[text] for text in unchanged] == [live[text] for text in unchanged]


def test_reading_them_mends_them_by_todays_rules_whatever_the_upstreams_path(tmp_path):
    body = request_for("anthropic", model="anthropic/m") | WRITE["anthropic"]([("user", '{"grant_type": "a"}')])
    flow = flow_of("https://llm.example/oauth/messages", body, answer=reply("anthropic", [LS_TEXT]))
    Recording.begin(flow.request.content, gateway_path="/v1/messages").save(flow)
    (again,) = read_flows(reread(tmp_path, "-r", saved(tmp_path / "a.mitm", flow)))
    assert (again.request.json()["model"], again.response.json()["content"][-1]["name"]) == ("m", "Bash")


def test_a_route_that_is_gone_is_named(recording, tmp_path):
    flow = read_flows(recording[0])[0]
    flow.metadata[RECORDING_KEY]["request"] = json.dumps({"model": "gone/m"}).encode()
    with pytest.raises(
        UnreadableFlows, match=r"a\.mitm: the gateway no longer takes its request: No route .* 'gone/m'"
    ):
        replay(saved(tmp_path / "a.mitm", flow), MENDER)
