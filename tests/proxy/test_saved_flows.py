"""Recording through a real mitmdump, and mitmproxy's own ways to replay."""

import json
import stat
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
from mitmproxy import io
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.addons.save import Save
from mitmproxy.test import taddons

from tests.conftest import reverse, started
from tests.support.commands import wait_for
from tests.support.conversations import WRITE
from tests.support.exchanges import MENDER, body_of, request_for
from tests.support.flow_files import read_flows
from tests.support.recordings import CHAT, plain, recorded, reread, saved
from tests.support.replies import reply
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer, Upstream
from toolmend.mend.stages import End
from toolmend.proxy.addon import Toolmend
from toolmend.proxy.launch import process
from toolmend.proxy.recordings.compare import replay
from toolmend.proxy.recordings.recording import RECORDING_KEY, Recording

SECRET = "hush-hush"
CREDENTIALS = dict.fromkeys(("authorization", "x-api-key", "x-goog-api-key", "cookie"), SECRET)
ANSWERS = {
    "whole": reply("openai-chat", [f"Voilà. {LS_TEXT}"]),
    "streamed": reply("openai-chat", [f"Voilà. {LS_TEXT}"], 5),
    "refused": Answer(b'{"error": "Bad key: hush-hush"}', status=401, headers={"set-cookie": SECRET}),
    "broken": Answer(reply("openai-chat", [f"Now. {LS_TEXT}"], 5).body[:6], "text/event-stream", complete=False),
    "unreadable": Answer([b"not gzip"], "text/event-stream", headers={"content-encoding": "gzip"}),
}
MENDED, FAULTY = ["whole", "streamed"], ["broken", "unreadable"]
PROBE = """
drivers = []

def responseheaders(flow):
    drivers.append(flow.response.stream.driver)

def response(flow):
    relay = flow.response.stream
    print("retained:", list(flow.metadata), flow.response.raw_content, [each.chunks for each in drivers[0].received if each.chunks], relay.sent, relay.driver)
"""


def asking(text):
    """Its call has no result, so the request is mended too."""
    turns = [("user", text), ("calls", [("a", "Bash", {})])]
    return json.dumps(request_for("openai-chat") | WRITE["openai-chat"](turns)).encode()


def ask(url, name, key=SECRET):
    """What arrives, even if the connection then breaks."""
    body = b""
    with (
        httpx.stream("POST", f"{url}{CHAT}?key={key}", content=asking(name), headers=CREDENTIALS, timeout=60) as got,
        suppress(httpx.TransportError),
    ):
        for chunk in got.iter_bytes():
            body += chunk
    return body


@dataclass
class Session:
    """`sent` and `got` hold what the upstream and the client saw, by the name of the answer."""

    upstream: Upstream
    folder: Path
    sent: dict
    got: dict
    log: str = ""


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """Records own.mitm and own.har with the addon, and plain.mitm without it."""
    folder, release = tmp_path_factory.mktemp("recorded"), threading.Event()

    def unfinished():
        yield from ANSWERS["streamed"].body[:4]
        release.wait(60)

    def answer(request):
        if request.path == "/token":
            return Answer(b'{"access_token": "hush-hush", "scope": "a"}')
        name = request.json["messages"][0]["content"]
        return ANSWERS.get(name) or Answer(unfinished(), "text/event-stream", complete=False)

    with Upstream() as upstream, ExitStack() as clients:
        upstream.answer, made = answer, Session(upstream, folder, {}, {})
        with ExitStack() as stack:
            saving = ["-w", folder / "own.mitm", "--set", f"hardump={folder / 'own.har'}", "--flow-detail", "3"]
            forward = stack.enter_context(process.reserved_port())
            modes = [*reverse(upstream), "--mode", f"regular@{forward}"]
            own = started(stack, tmp_path_factory.mktemp("own"), [*modes, *saving])
            bare = started(stack, folder, [*reverse(upstream), "-w", folder / "plain.mitm"], None)
            for name in ANSWERS:
                made.got[name] = ask(own.url, name)
                made.sent[name] = upstream.requests[-1]
            for name in MENDED:
                ask(bare.url, name)
            with process.reserved_port() as closed, httpx.Client(proxy=f"http://127.0.0.1:{forward}") as client:
                client.post(
                    f"http://127.0.0.1:{closed}{CHAT}?key={SECRET}", content=asking("failed"), headers=CREDENTIALS
                )
            made.got["token"] = httpx.post(f"{own.url}/token", data={"refresh_token": SECRET}).content
            waiting = httpx.stream("POST", own.url + CHAT, content=asking("open"), headers=CREDENTIALS)
            chunks = clients.enter_context(waiting).iter_bytes()
            made.got["open"] = next(chunks)
        release.set()
        made.log = own.log
        yield made


def by_name(file):
    recordings = ((flow, Recording.of(flow)) for flow in read_flows(file))
    return {json.loads(kept.first.request)["messages"][0]["content"]: flow for flow, kept in recordings if kept}


def test_live_traffic_keeps_its_secrets(session):
    sent = session.sent["streamed"]
    assert ({name: sent.headers[name] for name in CREDENTIALS}, sent.path) == (CREDENTIALS, f"{CHAT}?key={SECRET}")
    assert session.got["refused"] == ANSWERS["refused"].body
    assert json.loads(session.got["token"])["access_token"] == SECRET


@pytest.mark.parametrize("name", ["own.mitm", "own.har"])
def test_a_recording_is_private_and_holds_both_sides_and_no_secret(session, name):
    file = session.folder / name
    assert (stat.S_IMODE(file.stat().st_mode), SECRET.encode() in file.read_bytes()) == (0o600, False)
    flows = by_name(file)
    for name, answer in ANSWERS.items():
        flow, kept = flows[name], Recording.of(flows[name]).first
        readable = b"" if name == "unreadable" else body_of(answer)
        original, got = (each.replace(SECRET.encode(), b"REDACTED") for each in (readable, session.got[name]))
        assert (kept.request, b"".join(kept.reply)) == (asking(name), original)
        assert (flow.request.content, flow.response.content) == (session.sent[name].body, got)
    assert [each["rule"] for each in flows["streamed"].metadata["toolmend"]["repairs"]] == ["answer_calls", "hermes"]
    assert {each.differs for each in replay(file, MENDER)} == {()}


def test_what_mitmdump_prints_holds_no_secret(session):
    assert ("authorization: REDACTED" in session.log, SECRET in session.log) == (True, False)


def test_a_flow_that_got_no_reply_is_saved_with_its_original_request(session):
    flow = by_name(session.folder / "own.mitm")["failed"]
    assert (flow.response, bool(flow.error), Recording.of(flow).first.request) == (None, True, asking("failed"))


def test_a_flow_that_is_open_at_shutdown_is_saved_as_far_as_it_got(session):
    flow = by_name(session.folder / "own.mitm")["open"]
    assert flow.response.content.startswith(session.got["open"])
    assert (Recording.of(flow).first.ending, flow.request.headers["authorization"]) == (End.ABANDONED, "REDACTED")


@pytest.mark.parametrize(
    ("name", "asked"), [("own.mitm", [*MENDED, *FAULTY]), ("own.har", [*MENDED, "broken"]), ("plain.mitm", MENDED)]
)
def test_reading_a_file_gives_the_live_result(session, name, asked, tmp_path):
    flows, live = by_name(reread(tmp_path, "-r", session.folder / name)), by_name(session.folder / "own.mitm")
    for each in asked:
        flow = flows[each]
        assert (flow.request.content, flow.response.content) == (session.sent[each].body, session.got[each])
        report, before = flow.metadata["toolmend"], live[each].metadata["toolmend"]
        assert report | {"errors": set(report["errors"])} == before | {"errors": set(before["errors"])}


@pytest.mark.parametrize(("name", "asked"), [("own.mitm", [*MENDED, *FAULTY]), ("plain.mitm", MENDED)])
def test_server_replay_gives_the_live_result_once_and_never_asks_the_upstream(session, name, asked, tmp_path):
    upstream, before = session.upstream, len(session.upstream.requests)
    with ExitStack() as stack:
        proxy = started(stack, tmp_path, [*reverse(upstream), "-S", session.folder / name, "--set", "keepserving"])
        assert [ask(proxy.url, each, key="another") for each in asked] == [session.got[each] for each in asked]
        assert b"is used up" in ask(proxy.url, "whole")
        assert b"differs at $.messages[0].content" in ask(proxy.url, "new")
    assert len(upstream.requests) == before


def test_client_replay_starts_from_the_original_request(session, tmp_path):
    flow = by_name(session.folder / "own.mitm")["streamed"]
    (file := tmp_path / "one.mitm").write_bytes(io.tnetstring.dumps(flow.get_state()))
    options = ["--set", "toolmend_provider=passthrough", "--modify-headers", f"/~q/authorization/{SECRET}"]
    again = reread(tmp_path, "-C", file, *options)
    arrived = session.upstream.requests[-1]
    assert (arrived.body, arrived.headers["authorization"]) == (asking("streamed"), SECRET)
    assert by_name(again)["streamed"].response.content == body_of(ANSWERS["streamed"])
    assert SECRET.encode() not in again.read_bytes()


def test_a_flow_of_a_later_release_is_named_and_left_as_it_is(tmp_path):
    (flow := plain()).metadata[RECORDING_KEY] = {"version": 99}
    again = reread(tmp_path, "-r", saved(tmp_path / "later.mitm", flow)).read_bytes()
    assert (b"tool_calls" in again, b"7:version;2:99#" in again) == (False, True)
    assert "later.mitm was left as it is: the flow was saved by a later release" in (tmp_path / "said").read_text()


def test_a_save_by_hand_is_redacted_and_the_flow_is_not(tmp_path):
    flow, saver = recorded(plain(headers=CREDENTIALS)), Save()
    with taddons.context(Proxyserver(), addon := Toolmend(), saver) as context:
        context.configure(addon, toolmend_mode="mend")
        saver.save([flow], str(file := tmp_path / "a.mitm"))
    assert (SECRET.encode() in file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (False, 0o600)
    assert flow.request.headers["authorization"] == SECRET


def test_files_of_later_periods_are_private_and_one_that_is_appended_to_keeps_its_mode(tmp_path):
    (shared := tmp_path / "shared.mitm").write_bytes(io.tnetstring.dumps(plain().get_state()))
    shared.chmod(0o640)
    with taddons.context(Proxyserver(), addon := Toolmend(), saver := Save()) as context:
        context.configure(addon, toolmend_mode="mend")
        for path in (f"+{shared}", f"{tmp_path}/%f/a.mitm"):
            context.configure(saver, save_stream_file=path)
            time.sleep(0.001)
            saver.response(plain())
        saver.done()
    written = [file for file in tmp_path.rglob("*.mitm") if file.stat().st_size]
    assert {file.name: stat.S_IMODE(file.stat().st_mode) for file in written} == {"shared.mitm": 0o640, "a.mitm": 0o600}


def test_nothing_is_retained_when_nobody_records(start_proxy, upstream, tmp_path):
    (probe := tmp_path / "probe.py").write_text(PROBE)
    proxy, upstream.answer = start_proxy("-s", probe), ANSWERS["streamed"]
    assert b"tool_calls" in ask(proxy.url, "streamed")
    wait_for(lambda: "retained:" in proxy.log)
    assert "retained: ['toolmend'] None [] [] None" in proxy.log


def test_a_download_is_passed_on_before_it_ends(proxy, upstream):
    release = threading.Event()

    def body():
        yield b"first"
        yield b"last" if release.wait(60) else b"late"

    upstream.answer = Answer(body(), "application/octet-stream")
    with httpx.stream("GET", f"{proxy.url}/file", timeout=30) as response:
        chunks = response.iter_bytes()
        first = next(chunks)
        release.set()
        assert first + b"".join(chunks) == b"firstlast"
