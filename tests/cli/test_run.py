"""`toolmend run`, with real clients and servers on loopback."""

import json
import shutil
import signal
import socket
import subprocess
import sys
from base64 import b64encode
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner
from mitmproxy import io

from tests.support.commands import PATIENCE, TOOLMEND, environment, toolmend
from tests.support.sites import CHAT, REQUEST, Authority, call_as_text, is_mended
from tests.support.upstream import Upstream
from toolmend.cli.main import main
from toolmend.proxy.launch import process

PYTHON, OTHERS = ["urllib", "requests", "httpx"], ["curl", "node", "node-http"]
# Posts to each URL with each client, and prints the replies as {client: {url: body}}.
CLIENTS = """
import json, subprocess, sys, urllib.request

body, clients, *urls = sys.argv[1:]
headers = {"content-type": "application/json"}
fetch = "fetch(process.argv[1], {method: 'POST', body: process.argv[2]}).then(r => r.text()).then(console.log)"
request = "require(process.argv[1].split(':')[0]).request(process.argv[1], {method: 'POST'}, r => r.pipe(process.stdout)).end(process.argv[2])"
output = lambda *command: subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
posts = {
    "urllib": lambda url: urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers)).read().decode(),
    "requests": lambda url: __import__("requests").post(url, body, headers=headers).text,
    "httpx": lambda url: __import__("httpx").post(url, content=body, headers=headers, timeout=60).text,
    "curl": lambda url: output("curl", "-sS", "-H", "content-type: application/json", "-d", body, url),
    "node": lambda url: output("node", "-e", fetch, url, body),
    "node-http": lambda url: output("node", "-e", request, url, body),
}
print(json.dumps({client: {url: posts[client](url) for url in urls} for client in clients.split()}))
"""


def ask(clients, *urls):
    return ["--", sys.executable, "-c", CLIENTS, REQUEST, " ".join(clients), *urls]


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """`named` and `unnamed` are one server, under two names."""
    authority = Authority(tmp_path_factory.mktemp("authority"))
    with Upstream(authority.tls) as secure, Upstream() as plain:
        secure.answer = plain.answer = call_as_text
        yield SimpleNamespace(
            root=authority.root,
            named=f"https://localhost:{secure.server_port}{CHAT}",
            unnamed=f"https://127.0.0.1:{secure.server_port}{CHAT}",
            plain=f"http://localhost:{plain.server_port}{CHAT}",
        )


@pytest.fixture(scope="module")
def ran(sites, tmp_path_factory):
    """One run of every client. The servers' root is one that the user had trusted in one variable only."""
    folder, scratch, home = map(tmp_path_factory.mktemp, ["run", "scratch", "home"])
    clients = PYTHON + [each for each in OTHERS if shutil.which(each.partition("-")[0])]
    ended = toolmend(
        *(
            "run",
            "--host",
            "LocalHost",
            "--record",
            folder / "flows",
            "--report",
            folder / "report",
            "--log",
            folder / "log",
        ),
        *ask(clients, sites.named, sites.unnamed, sites.plain),
        REQUESTS_CA_BUNDLE=sites.root,
        NO_PROXY="localhost,127.0.0.1",
        TMPDIR=scratch,
        HOME=home,
    )
    assert ended.returncode == 0, ended.stderr
    left = [*scratch.iterdir(), *home.iterdir()]
    return SimpleNamespace(replies=json.loads(ended.stdout), said=ended.stderr, folder=folder, left=left)


@pytest.mark.parametrize("client", PYTHON + OTHERS)
def test_a_named_host_and_plain_localhost_are_mended_and_another_host_is_not(ran, sites, client):
    if client not in ran.replies:
        pytest.skip(f"{client} is not installed")
    mended = {url: is_mended(body) for url, body in ran.replies[client].items()}
    assert mended == {sites.named: True, sites.plain: True, sites.unnamed: False}


def test_the_summary_counts_repairs_and_lists_undecrypted_hosts(ran):
    clients = len(ran.replies)
    assert f"toolmend: {2 * clients} exchanges, {2 * clients} repairs, 0 with errors" in ran.said
    assert ran.said.split()[-2:] == [str(clients), "127.0.0.1"]
    assert f"{2 * clients}  hermes" in ran.said


def test_only_the_files_asked_for_are_left(ran):
    exchanges = 2 * len(ran.replies)
    assert len(io.read_flows_from_paths([str(ran.folder / "flows")])) == exchanges
    assert len((ran.folder / "report").read_text().splitlines()) == exchanges
    assert (ran.folder / "log").read_text().count("hermes") == exchanges
    assert ran.left == []


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_node_goes_round_the_proxy_for_a_host_in_no_proxy(sites):
    by_number = sites.plain.replace("localhost", "127.0.0.1")
    _, *command = ask(["node", "node-http"], sites.named, sites.plain, by_number)
    ended = toolmend("run", "--host", "*", "env", "NO_PROXY=localhost", *command, SSL_CERT_FILE=sites.root)
    mended = [[*map(is_mended, replies.values())] for replies in json.loads(ended.stdout).values()]
    assert mended == [[False, False, True]] * 2


def test_observing_changes_nothing_and_trouble_is_summarised(sites):
    with process.reserved_port() as port:
        closed = f"http://127.0.0.1:{port}{CHAT}"
        ended = toolmend("run", "--observe", "--host", "*", *ask(["requests"], sites.plain, sites.unnamed, closed))
    replies = json.loads(ended.stdout)["requests"]
    assert not is_mended(replies[sites.plain])
    assert "verify failed" in replies[sites.unnamed]  # Nobody trusted that server's root, so the proxy does not.
    assert "1 repair," in ended.stderr
    for words in ("nothing was changed", "Certificate verify failed", f"cannot connect to 127.0.0.1:{port}"):
        assert words in ended.stderr


def test_a_proxy_that_was_set_already_is_still_used(tmp_path):
    """Only the outer proxy knows where *.test is, and it wants a password."""
    (tmp_path / "outer.py").write_text(
        "def server_connect(data):\n"
        "    data.server.address = ('127.0.0.1', data.server.address[1])\n"
        "def http_connect(flow):\n"
        "    print('outer: CONNECT', flow.request.host)\n"
        "def request(flow):\n"
        "    print('outer:', flow.request.method, flow.request.host)\n"
    )
    authority = Authority(tmp_path, "named.test", "unnamed.test")
    arguments = ["--set", f"confdir={tmp_path}", "--proxyauth", "me:p@ss", "--ignore-hosts", "named.test"]
    arguments += ["--set", "connection_strategy=lazy"]
    with (
        Upstream(authority.tls) as secure,
        Upstream() as plain,
        process.background(arguments, tmp_path / "log", str(tmp_path / "outer.py")) as url,
    ):
        secure.answer = plain.answer = call_as_text
        expected = {
            f"https://named.test:{secure.server_port}{CHAT}": True,
            f"https://unnamed.test:{secure.server_port}{CHAT}": False,
            f"http://plain.test:{plain.server_port}{CHAT}": True,
            f"http://localhost:{plain.server_port}{CHAT}": True,
            f"https://localhost:{secure.server_port}{CHAT}": False,
        }
        outer = url.replace("//", "//me:p%40ss@")
        ended = toolmend(
            *("run", "--host", "named.test", "--record", tmp_path / "flows", *ask(["urllib"], *expected)),
            HTTPS_PROXY=outer,
            http_proxy=outer,
            SSL_CERT_FILE=authority.root,
        )
    assert ended.returncode == 0, ended.stderr
    assert {url: is_mended(body) for url, body in json.loads(ended.stdout)["urllib"].items()} == expected
    seen = [line for line in (tmp_path / "log").read_text().splitlines() if line.startswith("outer:")]
    assert seen == ["outer: CONNECT named.test", "outer: CONNECT unnamed.test", "outer: POST plain.test"]
    saved = io.read_flows_from_paths([str(tmp_path / "flows")])
    assert [flow.request.url for flow in saved] == [url for url, mended in expected.items() if mended]
    assert b64encode(b"me:p@ss") not in (tmp_path / "flows").read_bytes()
    assert [each for each in (*secure.requests, *plain.requests) if "proxy-authorization" in each.headers] == []


def test_a_signal_ends_the_command_and_then_the_proxy(tmp_path):
    command = [TOOLMEND, "run", "sh", "-c", "echo $TOOLMEND_URL; exec sleep 600"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment(TMPDIR=tmp_path), **pipes) as process:
        url = urlsplit(process.stdout.readline().strip())
        with socket.create_connection((url.hostname, url.port)):  # An open connection does not hold up the end.
            process.terminate()
            output, said = process.communicate(timeout=PATIENCE)
    assert (process.returncode, output) == (-signal.SIGTERM, "")
    assert said.startswith("toolmend: 0 exchanges, 0 repairs, 0 with errors\n  Expected some?")
    assert list(tmp_path.iterdir()) == []


def test_a_proxy_that_cannot_start_runs_nothing(tmp_path):
    ended = toolmend("run", "--provider", "gemeni", "echo", "ran", TMPDIR=tmp_path)
    assert (ended.returncode, ended.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert ended.stderr == "Error: unknown provider 'gemeni'; did you mean 'gemini'?\n"


def test_a_script_with_no_interpreter_line_runs_as_in_a_shell(tmp_path):
    (tmp_path / "script").write_text('echo "$1"; exit 7')
    (tmp_path / "script").chmod(0o700)
    ended = toolmend("run", tmp_path / "script", "a b")
    assert (ended.returncode, ended.stdout) == (7, "a b\n")


def test_a_file_that_cannot_be_run(tmp_path):
    (tmp_path / "notes").touch()
    ended = toolmend("run", tmp_path / "notes")
    assert (ended.returncode, ended.stderr) == (126, f"Error: {tmp_path}/notes: Permission denied\n")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--", "no-such-program"], 127, "no-such-program: command not found"),
        ([], 2, "Missing argument"),
        (["--host", "https://llm.example", "true"], 2, "no scheme, port or path"),
        (["--host", "llm.example:443", "true"], 2, "no scheme, port or path"),
        (["--host", "a.example,b.example", "true"], 2, "one host name"),
    ],
)
def test_mistakes_are_named(arguments, status, message):
    ended = CliRunner().invoke(main, ["run", *arguments])
    assert (ended.exit_code, message in ended.output) == (status, True)
