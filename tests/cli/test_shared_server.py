"""`toolmend serve` for a team: its addresses, its token, its metrics, its home and its end."""

import json
import re
import socket
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import Process
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from tests.support.commands import PATIENCE, TOOLMEND, environment, toolmend, wait_for
from tests.support.forked import forked
from tests.support.replies import reply
from tests.support.sdks import CHAT_TOOLS, QUESTION
from tests.support.sites import Authority
from tests.support.upstream import Answer, Upstream
from toolmend import Mender
from toolmend.cli.main import main
from toolmend.proxy.launch import home
from toolmend.proxy.launch.process import reserved_port
from toolmend.proxy.recordings.compare import replay

TOKEN = "0123-open-sesame-4567"
KEY = "key-of-the-proxy"
BEARER = {"authorization": f"Bearer {TOKEN}"}
CHAT = "/v1/chat/completions"
BODY = {"model": "mine/m", "messages": QUESTION}
HELLO = reply("openai-chat", ["Hello."])


@dataclass
class Server:
    process: Process
    port: int
    folder: Path
    url: str

    @property
    def said(self):
        return (self.folder / "said").read_text()

    def as_proxy(self, password):
        return self.url.replace("//", f"//anyone:{password}@")


@contextmanager
def served(folder, upstream, *arguments, address="127.0.0.1", **variables):
    env = environment(**{"HOME": folder, "TOOLMEND_ACCESS_TOKEN": ""} | variables)
    with reserved_port() as port:
        command = ["toolmend", "serve", f"--port={port}", f"--upstream=mine={upstream.url}/v1", *arguments]
        with forked(command, env, folder / "said", folder / "said") as process:
            server = Server(process, port, folder, f"http://{address}:{port}")
            wait_for(lambda: "export" in server.said or not process.is_alive())
            assert process.is_alive(), server.said
            yield server
    assert "Traceback" not in server.said


@pytest.fixture(scope="module")
def team(tmp_path_factory, upstream):
    folder = tmp_path_factory.mktemp("team")
    (folder / "passing.yaml").write_text(
        f"version: 1\nupstream: {{url: '{upstream.url}/v1', pass_key: true, key_env: OWN_KEY}}"
    )
    arguments = ["--listen=127.0.0.2", f"--rules={folder}", f"--record={folder}/flows", f"--report={folder}/reports"]
    arguments += ["--", "--flow-detail=3"]
    with served(folder, upstream, *arguments, address="127.0.0.2", TOOLMEND_ACCESS_TOKEN=TOKEN, OWN_KEY=KEY) as server:
        yield server
    assert [name for name in ("said", "flows", "reports") if TOKEN.encode() in (folder / name).read_bytes()] == []


@pytest.fixture(autouse=True)
def no_token_upstream(upstream):
    upstream.answer = HELLO
    upstream.requests.clear()
    yield
    assert [each.path for each in upstream.requests if TOKEN in f"{each.path} {each.headers}"] == []


def ask(url, method="GET", proxy=None, verify=False, **options):
    return httpx.request(method, url, proxy=proxy, verify=verify, trust_env=False, timeout=PATIENCE, **options)


@pytest.mark.parametrize("host", [None, "toolmend.invalid", "localhost:1"])
def test_all_but_health_needs_the_token_by_whatever_name(team, upstream, host):
    named = {"host": host} if host else {}
    for sent, status in (({}, 401), ({"x-api-key": TOKEN[:-1]}, 401), (BEARER, 200)):
        assert ask(f"{team.url}/health", headers=named | sent).json()["status"] == "ok"
        assert ask(f"{team.url}/metrics", headers=named | sent).status_code == status
        assert ask(team.url + CHAT, "POST", json=BODY, headers=named | sent).status_code == status
    assert len(upstream.requests) == 1


def test_the_token_is_no_key_and_lets_no_web_page_in(team, upstream):
    tries = [{"x-api-key": TOKEN}, {"x-toolmend-token": TOKEN, "authorization": "Bearer own"}]
    tries.append(BEARER | {"origin": "https://page.example"})
    asked = [ask(team.url + CHAT, "POST", json=BODY | {"model": "passing/m"}, headers=each) for each in tries]
    asked.append(ask(f"{team.url}{CHAT}?key={TOKEN}", "POST", json=BODY | {"model": "passing/m"}))
    assert [each.status_code for each in asked] == [200, 200, 403, 200]
    assert [each.headers["authorization"][7:] for each in upstream.requests] == [KEY, "own", KEY]


def test_forwarding_needs_the_token_as_the_proxys_password(team, upstream):
    for proxy in (team.url, team.as_proxy("guess")):
        assert ask(f"{upstream.url}/health", proxy=proxy, headers=BEARER).status_code == 407
    assert ask(f"{team.url}/x", headers={"host": upstream.url[7:]}).status_code == 407
    assert ask(f"{upstream.url}/x", proxy=team.url, headers={"proxy-authorization": "Basic ="}).status_code == 407
    assert upstream.requests == []
    assert ask(f"{upstream.url}/x?key={TOKEN}&a=b", proxy=team.as_proxy(TOKEN), headers=BEARER).is_success
    assert [(each.path, each.headers["proxy-authorization"]) for each in upstream.requests] == [("/x?a=b", None)]


def test_a_tunnel_needs_it_too(team, upstream, tmp_path):
    authority = Authority(tmp_path)
    trust = ssl.create_default_context(cafile=authority.root)
    with Upstream(authority.tls) as secure:
        for proxy in (team.url, team.as_proxy("guess")):
            with pytest.raises(httpx.ProxyError, match="407"):
                ask(secure.url, proxy=proxy, verify=trust)
        assert secure.requests == []
        assert ask(secure.url, proxy=team.as_proxy(TOKEN), verify=trust).is_success
    # Requests that we read inside a tunnel do not repeat the password.
    assert ask(f"https://localhost:{team.port}/metrics", proxy=team.as_proxy(TOKEN)).is_success


def test_what_it_says_to_export_works(team, upstream):
    assert f"gateway at {team.url}/v1" in team.said
    exports = "\n".join(re.findall(r"export .*", team.said))
    shell = ["sh", "-c", f'{exports}\nprintf %s "$HTTP_PROXY"']
    proxy = subprocess.check_output(shell, env=environment(TOOLMEND_ACCESS_TOKEN=TOKEN), text=True)
    assert ask(upstream.url, proxy=proxy).is_success


def metrics(team, model):
    families = text_string_to_metric_families(ask(f"{team.url}/metrics", headers=BEARER).text)
    return [each for family in families for each in family.samples if each.labels["model"] == model]


def test_metrics_have_statuses_and_the_delay(team, upstream):
    for upstream.answer in (HELLO, reply("openai-chat", ["Hello."], 2), Answer(b"{}", status=429)):
        ask(team.url + CHAT, "POST", json=BODY | {"model": "mine/counted"}, headers=BEARER)
    ask(team.url + CHAT, "POST", json=BODY | {"model": "nobody/m"}, headers=BEARER)
    samples = metrics(team, "counted")
    statuses = {each.labels["status"]: each.value for each in samples if each.name == "toolmend_responses_total"}
    delay = {each.name.rpartition("_")[2]: each.value for each in samples if "added_delay" in each.name}
    assert statuses == {"200": 2, "429": 1}
    assert (delay["count"], delay["bucket"], delay["sum"] > 0) == (3, 3, True)
    assert [each.value for each in metrics(team, "") if each.labels.get("status") == "404"] == [1]


def test_metrics_have_tokens(team, upstream):
    usage = {"usage": {"prompt_tokens": 11, "completion_tokens": 3, "total_tokens": 14}}
    last_event = b"data: %s\n\n" % json.dumps(usage | {"choices": []}).encode()
    events = b"".join(reply("openai-chat", ["Hello."], 2).body).replace(b"data: [DONE]", last_event + b"data: [DONE]")
    whole = Answer(json.dumps(json.loads(HELLO.body) | usage).encode())
    for upstream.answer in (whole, Answer([events], "text/event-stream")):
        ask(team.url + CHAT, "POST", json=BODY | {"model": "mine/billed", "tools": CHAT_TOOLS}, headers=BEARER)
    samples = metrics(team, "billed")
    tokens = {each.labels["direction"]: each.value for each in samples if "direction" in each.labels}
    sent = [(each.labels["cause"], each.labels["status"], each.value) for each in samples if "cause" in each.labels]
    assert (tokens, sent) == ({"input": 22, "output": 6}, [("first", "200", 2)])


def test_a_recording_of_a_provider_with_no_rule_file_replays(team):
    ask(team.url + CHAT, "POST", json=BODY, headers=BEARER)
    replayed = replay(team.folder / "flows", Mender(team.folder))
    assert {each.diff for each in replayed} == {()}


def test_a_token_in_the_environment_does_not_lock_out_the_program_that_is_run(upstream):
    fetch = f"import urllib.request as web; print(web.urlopen('{upstream.url}').status)"
    python = Path(TOOLMEND).with_name("python")
    assert toolmend("run", "--", python, "-c", fetch, TOOLMEND_ACCESS_TOKEN=TOKEN).stdout == "200\n"


def test_other_machines_are_not_let_in_without_a_token():
    ended = CliRunner().invoke(main, ["serve", "--listen", "0.0.0.0"], env={"TOOLMEND_ACCESS_TOKEN": " "})
    assert (ended.exit_code, "set TOOLMEND_ACCESS_TOKEN" in ended.output) == (2, True)


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


def test_sigterm_lets_requests_finish_and_takes_no_more(tmp_path, upstream):
    go_on = threading.Event()
    streamed = reply("openai-chat", ["Hello."], 2)
    large = Answer(HELLO.body.replace(b"Hello.", b"long " * (1 << 20)))

    def chunks():
        yield streamed.body[0]
        go_on.wait(PATIENCE)
        yield from streamed.body[1:]

    def answer(request):
        if request.json["stream"]:
            return Answer(chunks(), streamed.content_type)
        go_on.wait(PATIENCE)
        return large

    upstream.answer = answer
    with served(tmp_path, upstream) as server, ThreadPoolExecutor() as pool, httpx.Client(trust_env=False) as idle:
        for page in ("health", "metrics"):  # With no token, as behind a mapped port.
            assert idle.get(f"{server.url}/{page}", headers={"host": "localhost:1"}).is_success
        asked = [pool.submit(ask, server.url + CHAT, "POST", json=BODY | {"stream": each}) for each in (True, False)]
        wait_for(lambda: len(upstream.requests) == 2)
        server.process.terminate()
        wait_for(lambda: "requests in flight: 2" in server.said)
        try:
            assert (is_listening(server), idle.get(f"{server.url}/health").status_code) == (False, 503)
        finally:
            go_on.set()
        assert [each.result().content for each in asked] == [b"".join(streamed.body), large.body]
        server.process.join(PATIENCE)
        assert server.process.exitcode == 0
    assert "2 exchanges" in server.said


def test_the_wait_is_bounded_and_a_home_is_not_needed(tmp_path, upstream):
    upstream.answer = lambda request: threading.Event().wait()
    (tmp_path / "file").touch()
    with served(tmp_path, upstream, "--drain=1", HOME=tmp_path / "file") as server, ThreadPoolExecutor() as pool:
        asked = pool.submit(ask, server.url + CHAT, "POST", json=BODY)
        wait_for(lambda: upstream.requests)
        server.process.terminate()
        server.process.join(PATIENCE)
        assert server.process.exitcode == 0
        assert isinstance(asked.exception(), httpx.TransportError)
    assert "requests cut off, as the time is up: 1" in server.said
    assert server.said.count("cannot keep the certificate authority in ~/.mitmproxy: not a directory") == 1
    assert not Path(re.search(r"SSL_CERT_FILE=(.*)", server.said)[1]).parent.exists()


def test_a_named_folder_that_cannot_be_used_stops_start_up(tmp_path):
    (tmp_path / "file").touch()
    ended = CliRunner().invoke(main, ["serve", "--", "--set", f"confdir={tmp_path}/file/x"])
    assert (ended.exit_code, ended.output.count("\n"), "not a directory" in ended.output) == (1, 1, True)
    assert home.fault_of(f"{tmp_path}/new/folder") == ""
