"""`toolmend_replay` in a real mitmdump."""

import json
import select
import socket
import ssl
from contextlib import ExitStack

import httpx
import openai
import pytest
from mitmproxy.flow import Error

from tests.conftest import started
from tests.support.commands import serving, toolmend
from tests.support.flow_files import read_flows
from tests.support.recordings import CHAT, SECRET, asking, flow_of, plain, recorded, saved
from tests.support.upstream import Answer
from toolmend.mend.stages import End
from toolmend.proxy.launch.process import reserved_port
from toolmend.proxy.recordings.recording import Recording
from toolmend.proxy.recordings.redaction import redacted_copy

MODEL = "https://llm.example"
OWN = recorded(plain("Ours."))


def failed():
    flow = flow_of(MODEL + CHAT, asking("Failed."))
    flow.error = Error("connection refused")
    return flow


def cut_off():
    flow = plain("Cut.", "Just prose.")
    Recording.begin(flow.request.content).with_first(
        reply=flow.response.content.splitlines(keepends=True)[:4], ending=End.BROKEN
    ).save(flow)
    return flow


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    folder, home = tmp_path_factory.mktemp("recordings"), tmp_path_factory.mktemp("offline")
    busy = flow_of(MODEL + CHAT, asking("Retried."), answer=Answer(b"{}", status=429))
    token = flow_of(f"{MODEL}/token", b"refresh_token=first", answer=Answer(b'{"access_token": "a"}'))
    models = flow_of(f"{MODEL}/v1/models?key=a&b=c", answer=Answer(b'{"data": []}'), method="GET")
    saved(folder / "a.mitm", OWN, busy, plain("Retried."), failed(), cut_off(), *map(redacted_copy, (token, models)))
    saved(
        folder / "plain.mitm",
        plain("Plain."),
        plain("Trusted.", '{"name": "get_time", "arguments": {}}', "api.openai.com"),
    )
    saved(folder / "own.mitm", plain("Own rules."))
    (folder / "own.rules").mkdir()
    (folder / "own.rules" / "mine.yaml").write_text("version: 1\nextends: passthrough\nmatch: {hosts: [llm.example]}\n")
    with ExitStack() as stack:
        yield started(stack, home, ["--set", f"toolmend_replay={folder}", "-w", home / "again.mitm"])


def ask(offline, text):
    return httpx.post(offline.url + CHAT, json=asking(text), timeout=60)


def through(offline):
    trust = ssl.create_default_context(cafile=offline.folder / "mitmproxy-ca-cert.pem")
    return httpx.Client(proxy=offline.url, verify=trust, timeout=60)


def test_a_request_matches_however_it_is_spelled_and_whatever_its_key(offline):
    respelled = json.dumps(asking("Ours."), indent=1, sort_keys=True)
    with through(offline) as client:
        answers = [client.post(f"{base}{CHAT}?key={SECRET}", content=respelled) for base in (MODEL, offline.url)]
    assert [each.content for each in answers] == [OWN.response.content] * 2


def test_a_recording_is_mended_by_the_rules_of_its_host_or_its_own(offline):
    lifted = {text: b'"tool_calls"' in ask(offline, text).content for text in ("Plain.", "Trusted.", "Own rules.")}
    assert lifted == {"Plain.": True, "Trusted.": False, "Own rules.": False}


def test_recordings_of_one_request_answer_in_turn(offline):
    assert [ask(offline, "Retried.").status_code for _ in range(4)] == [429, 200, 429, 200]


def test_other_requests_are_answered_too_but_only_for_their_host(offline):
    with through(offline) as client:
        assert client.get(f"{MODEL}/v1/models?b=c&key=other").json() == {"data": []}
        assert client.post(f"{MODEL}/token", data={"refresh_token": "second"}).json() == {"access_token": "REDACTED"}
        assert "it was recorded for llm.example" in client.get("https://other.example/v1/models?b=c").text
    assert httpx.get(f"{offline.url}/health").json()["status"] == "ok"


def test_a_recorded_failure_fails_again(offline):
    answer = ask(offline, "Failed.")
    assert (answer.status_code, "connection refused" in answer.json()["error"]["message"]) == (502, True)


def test_an_unrecorded_request_gets_an_error_that_says_where_it_differs(offline):
    with (
        openai.OpenAI(base_url=f"{offline.url}/v1", api_key="unused") as client,
        pytest.raises(openai.NotFoundError, match=r"no recording of POST /v1/chat/completions: .* at \$\.temperature"),
    ):
        client.chat.completions.create(**asking("Ours."), temperature=1)


def test_no_request_and_no_tunnel_reaches_the_network(offline):
    with socket.create_server(("127.0.0.1", 0)) as server, through(offline) as client:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        codes = [client.post(f"{scheme}://{address}{CHAT}", json={}).status_code for scheme in ("http", "https")]
        with socket.create_connection(("127.0.0.1", httpx.URL(offline.url).port), timeout=60) as tunnel:
            tunnel.sendall(f"CONNECT {address} HTTP/1.1\r\n\r\n".encode())
            tunnel.recv(1000)
            tunnel.sendall(b"\x00\x01 neither TLS nor HTTP\n")
            closed_or_connected = select.select([tunnel, server], [], [], 60)[0]
        assert (codes, closed_or_connected) == ([404, 404], [tunnel])


def test_what_is_answered_can_be_recorded_again(offline):
    ask(offline, "Ours.")
    again = read_flows(offline.folder / "again.mitm")[-1]
    assert (again.request.url, again.response.content) == (OWN.request.url, OWN.response.content)
    assert again.metadata == OWN.metadata


def test_a_reply_that_broke_off_breaks_off_again(offline):
    with pytest.raises(httpx.RemoteProtocolError):
        ask(offline, "Cut.")


def test_a_damaged_recording_stops_the_start(tmp_path):
    (file := tmp_path / "bad.mitm").write_bytes(b"9:")
    result = toolmend("serve", "--replay", file, "--", "--no-server", "--set", f"confdir={tmp_path}")
    assert (result.returncode, "bad.mitm: cannot be read as saved flows" in result.stdout + result.stderr) == (1, True)


def test_serve_answers_from_a_recording_and_refuses_to_record_over_it(tmp_path):
    (folder := tmp_path / "flows").mkdir()
    before = (file := saved(folder / "a.mitm", OWN)).read_bytes()
    refused = toolmend("serve", "--replay", folder, "--record", file)
    assert (refused.returncode, "--record would write over" in refused.stderr, file.read_bytes()) == (2, True, before)
    with reserved_port() as port, serving(tmp_path, "--port", port, "--replay", folder):
        assert httpx.post(f"http://127.0.0.1:{port}{CHAT}", json=asking("Ours.")).content == OWN.response.content
