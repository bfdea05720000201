"""`--web`, through the API that mitmweb's page uses."""

import json
import re
import shutil
import subprocess
import sys

import httpx
import pytest

from tests.support.commands import environment, serving, toolmend, wait_for
from tests.support.conversations import chat
from tests.support.exchanges import PATHS, request_for
from tests.support.forked import PATIENCE, forked
from tests.support.ports import free_port
from tests.support.recordings import CHAT, SECRET, flow_of, recorded
from tests.support.replies import reply
from tests.support.tools import READ_TEXT
from toolmend.proxy.recordings.readable import writing

ADDRESS = re.compile(r"browse the turns at (http://127\.0\.0\.1:\d+)/\?token=(\w{32})")
HTML = "<img src=x>"
TASK = [("user", "Go.")]
RESULT = f"Error: no such file; {'.' * 22} {SECRET}"  # The row ends within the key.
ANSWERED = [*TASK, ("calls", [("c", "read_file", {"path": "a.txt"})]), ("result", "c", "read_file", RESULT)]
# Asks once, and prints the rows. It learns the address from the file that is its standard error.
BROWSING = """
import json, re, sys, urllib.request as u
u.urlopen(sys.argv[1], sys.argv[2].encode()).read()
base, token = re.search(sys.argv[3], open("/proc/self/fd/2").read()).groups()
direct = u.build_opener(u.ProxyHandler({}))
try:
    direct.open(f"{base}/missing?token={token}")
except OSError:
    pass
print(*(each["comment"] for each in json.load(direct.open(f"{base}/flows?token={token}"))))
"""


def page(said):
    wait_for(lambda: ADDRESS.search(said.read_text()))
    base, token = ADDRESS.search(said.read_text()).groups()
    return httpx.Client(base_url=base, params={"token": token}, trust_env=False, timeout=60)


@pytest.mark.slow
def test_serve_tells_each_turn_in_its_row_and_needs_the_token(upstream, tmp_path):
    port = free_port()
    upstream.answer = reply("openai-chat", [READ_TEXT], 4)
    (tmp_path / "config.yaml").write_text("web_host: 127.0.0.2\n")
    with (
        serving(tmp_path, "--web", "--port", port, "--record", tmp_path / "run.mitm") as said,
        page(said) as web,
        httpx.Client(proxy=f"http://127.0.0.1:{port}", headers={"authorization": f"Bearer {SECRET}"}) as client,
    ):
        for history in (TASK, ANSWERED):
            client.post(upstream.url + PATHS["openai-chat"], json=request_for("openai-chat") | chat(history))
        client.get(f"{upstream.url}/other?key=1")
        wait_for(lambda: web.get("/flows").json()[-1]["comment"].endswith("200"))
        first, second, other = web.get("/flows").json()
        view = web.get(f"/flows/{second['id']}/request/content/auto.json").json()
        assert httpx.get(web.base_url.join("/flows"), trust_env=False).status_code == 403
    assert re.fullmatch(r"#1 read_file a.txt \[hermes] → Error: no such file; \.+ REDACT…", first["comment"])
    assert second["comment"] == "#2 read_file a.txt [repeat of #1, hermes]"
    assert other["comment"] == f"GET {upstream.url}/other → 200"
    assert "call: read_file\n" in view["text"] and "Go." not in view["text"]
    assert web.params["token"] not in (tmp_path / "log").read_text()
    assert SECRET[:6].encode() not in (tmp_path / "run.mitm").read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="the program reads its standard error through /proc")
def test_run_serves_the_page_while_its_program_runs_and_logs_no_token(upstream, tmp_path):
    upstream.answer = reply("openai-chat", [READ_TEXT])
    body = json.dumps(request_for("openai-chat"))
    command = [sys.executable, "-c", BROWSING, upstream.url + PATHS["openai-chat"], body, ADDRESS.pattern]
    ended = toolmend("run", "--web", "--log", tmp_path / "log", "--", *command)
    assert (ended.returncode, ended.stdout) == (0, "#1 read_file a.txt [hermes]\n"), ended.stderr
    assert ended.stderr.count("token=") == 1 and "token=" not in (tmp_path / "log").read_text()


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """A YAML recording, which mitmweb itself cannot read. Its model writes HTML."""
    folder = tmp_path_factory.mktemp("shown")
    flows = [
        recorded(flow_of(f"https://llm.example{CHAT}", request_for("openai-chat") | chat(history), answer=answer))
        for history, answer in [(TASK, reply("openai-chat", [READ_TEXT])), (ANSWERED, reply("openai-chat", [HTML]))]
    ]
    (folder / "run.yaml").write_text(writing.document(flows))
    (folder / "scratch").mkdir()
    command = ["toolmend", "show", "--web", folder / "run.yaml"]
    env = environment(TMPDIR=folder / "scratch", HOME=folder / "scratch")
    with forked(command, env, folder / "said", folder / "said") as process, page(folder / "said") as web:
        yield web
    assert (process.exitcode, [*(folder / "scratch").iterdir()]) == (0, [])
    assert len((folder / "said").read_text().splitlines()) == 1


def test_show_lists_a_recordings_turns_and_opens_no_proxy(shown):
    first, second = (each["comment"] for each in shown.get("/flows").json())
    assert first.startswith("#1 read_file a.txt [hermes] → Error: no such file") and second == f'#2 "{HTML}"'
    assert shown.get("/state").json()["servers"] == {}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_a_browser_shows_the_rows_and_the_view_as_text(shown, tmp_path):
    flow = shown.get("/flows").json()[1]["id"]
    command = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", "--no-proxy-server"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--virtual-time-budget=60000", "--dump-dom"]
    url = f"{shown.base_url}/?token={shown.params['token']}#/flows/{flow}/response"
    dom = subprocess.run([*command, url], capture_output=True, text=True, timeout=PATIENCE).stdout
    assert "#1 read_file a.txt [hermes] → Error: no such file" in dom
    assert "# toolmend found nothing to mend in this reply" in dom
    assert dom.count("&lt;img") >= 2 and HTML not in dom


def test_show_names_a_file_that_is_no_recording(tmp_path):
    (tmp_path / "notes.yaml").write_text("colour: blue\n")
    ended = toolmend("show", "--web", tmp_path / "notes.yaml")
    assert (ended.returncode, "notes.yaml" in ended.stderr, "token" in ended.stderr) == (2, True, False)
