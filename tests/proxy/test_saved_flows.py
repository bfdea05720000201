import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner
from mitmproxy.io import read_flows_from_paths

from tests.proxy.test_addon import BROKEN, CHAT, ROOT
from tests.support.exchanges import MENDER, body_of
from tests.support.replies import reply
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer
from toolmend.cli.main import main
from toolmend.proxy.recording import Recording
from toolmend.proxy.replay import replay

SAVED = sorted((ROOT / "flows").glob("*.mitm"))
SECRET = "hush-hush"


def test_there_are_saved_flows():
    assert SAVED


@pytest.mark.parametrize("file", SAVED, ids=lambda file: file.stem)
def test_a_saved_flow_comes_out_as_it_was_saved(file):
    results = replay(file, MENDER)
    assert [each.differs for each in results] == [()] * len(results)
    assert all(each.repairs for each in results) != file.stem.endswith("untouched")


def reread(file, folder):
    command = [
        Path(sys.executable).with_name("mitmdump"),
        "-n",
        "-r",
        file,
        "-s",
        "addon.py",
        "-w",
        folder / "again.mitm",
    ]
    subprocess.run([*command, "--set", f"confdir={folder}"], cwd=ROOT, check=True, capture_output=True, timeout=60)
    return read_flows_from_paths([str(folder / "again.mitm")])


def test_recordings_hold_both_sides_and_no_secret_and_replay_alike(start_proxy, upstream, tmp_path):
    own, plain = tmp_path / "own.mitm", tmp_path / "plain.mitm"
    mending, bare = start_proxy("-w", own), start_proxy("-w", plain, script=None)
    headers = dict.fromkeys(("authorization", "x-api-key", "x-goog-api-key", "cookie"), SECRET)
    answers, live = [reply("openai-chat", [f"Now. {LS_TEXT}"], size) for size in (0, 5)], []
    for upstream.answer in answers:
        upstream.answer.headers["set-cookie"] = SECRET
        response = httpx.post(f"{mending.url}{CHAT}?key={SECRET}", content=BROKEN, headers=headers)
        assert (response.headers["set-cookie"], upstream.requests[-1].headers["authorization"]) == (SECRET, SECRET)
        live.append((upstream.requests[-1].body, response.content))
        httpx.post(bare.url + CHAT, content=BROKEN)
    upstream.answer = Answer(b'{"access_token": "hush-hush", "scope": "a"}')
    assert httpx.post(f"{mending.url}/token", data={"refresh_token": SECRET}).json()["access_token"] == SECRET
    start_proxy.stop()

    assert SECRET.encode() not in own.read_bytes()
    saved = read_flows_from_paths([str(own)])[:2]
    assert [(Recording.of(each).request, b"".join(Recording.of(each).reply)) for each in saved] == [
        (BROKEN, body_of(each)) for each in answers
    ]
    for flows in (saved, reread(own, tmp_path)[:2], reread(plain, tmp_path)):
        assert [(each.request.content, each.response.content) for each in flows] == live
        assert all(
            [repair["rule"] for repair in each.metadata["toolmend"]["repairs"]] == ["answer_calls", "hermes"]
            for each in flows
        )


def test_a_flow_that_is_open_at_shutdown_holds_no_secret(start_proxy, upstream, tmp_path):
    release = threading.Event()

    def body():
        yield b": waiting\n\n"
        release.wait(30)

    upstream.answer = Answer(body(), "text/event-stream", complete=False)
    proxy = start_proxy("-w", tmp_path / "open.mitm")
    with httpx.stream("POST", proxy.url + CHAT, content=BROKEN, headers={"authorization": SECRET}):
        start_proxy.stop()
    release.set()
    (flow,) = read_flows_from_paths([str(tmp_path / "open.mitm")])
    assert flow.request.headers["authorization"] == "REDACTED"


def test_the_replay_command(tmp_path):
    file = tmp_path / "copy.mitm"
    file.write_bytes((ROOT / "flows" / "chat-hermes-stream.mitm").read_bytes())

    def run(*arguments):
        return CliRunner().invoke(main, ["replay", str(tmp_path), *arguments])

    assert [run().exit_code, run("--provider", "passthrough").exit_code] == [0, 1]
    assert [run("--provider", "passthrough", "--update").exit_code, run().exit_code] == [0, 1]
    file.write_bytes(file.read_bytes()[:300])
    assert (run().exit_code, "copy.mitm" in run().output) == (2, True)
