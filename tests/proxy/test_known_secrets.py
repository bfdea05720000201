"""Secrets that a flow only quotes: those of our environment, and those that the gateway takes off a request."""

import json
from random import Random

import httpx
import httpx2
import pytest

from tests.proxy.test_readable import run
from tests.proxy.test_recorder import record
from tests.support.exchanges import MENDER, PATHS, request_for
from tests.support.flow_files import read_flows
from tests.support.recordings import CHAT, asking, flow_of, plain, recorded, saved
from tests.support.replies import reply
from toolmend.credentials import Secrets, secrets_in
from toolmend.proxy.recordings.in_process import offline_transport
from toolmend.proxy.recordings.match_rules import MatchRules
from toolmend.proxy.recordings.offline import OfflineModel
from toolmend.proxy.recordings.redaction import redacted_copy

KEY = "ghp_0123456789abcdefXYZ"


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("GITHUB_TOKEN", KEY, True),
        ("app_secret", "hunter2222", True),
        ("A_KEY", "correct horse battery staple", True),
        ("TOOLMEND_ACCESS_TOKEN", "team-secret", True),
        ("GITHUB_USER", KEY, False),
        ("SORT_KEY", "name", False),
        ("SORT_KEY", "created_at", False),
        ("MODEL_KEY", "gpt-4o-mini", False),
        ("MAX_TOKEN", "10000000", False),
        ("BOS_TOKEN", "<|begin_of_text|>", False),
        ("SSH_KEY", __file__, False),
        ("EMPTY_KEY", "", False),
    ],
)
def test_only_a_value_that_looks_secret_goes(name, value, is_secret, monkeypatch):
    monkeypatch.setenv(name, value)
    text = f"{name}={value}"
    assert secrets_in("/", []).hide_text(text) == (f"{name}=REDACTED" if is_secret else text)


def test_a_key_of_several_lines_goes_line_by_line(monkeypatch):
    monkeypatch.setenv("PRIVATE_KEY", f"-----BEGIN KEY-----\n{KEY}\n-----END KEY-----")
    assert secrets_in("/", []).hide_text(f"2 {KEY}\n3 -----END KEY-----") == "2 REDACTED\n3 -----END KEY-----"


@pytest.mark.parametrize("seed", range(5))
def test_a_secret_goes_however_events_split_it(seed):
    random = Random(seed)
    text = f"a {KEY}{KEY} ghp_0 {KEY}"
    for _ in range(40):
        cuts = sorted(random.choices(range(len(text)), k=random.randint(0, 30)))
        pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        events = [json.dumps({"id": "x", "text": piece}).encode() for piece in pieces]
        safe = Secrets([KEY.encode()]).hide_across(events)
        assert "".join(json.loads(each)["text"] for each in safe) == text.replace(KEY, "REDACTED")


@pytest.mark.parametrize("name", ["a.yaml", "a.har", "a.mitm"])
@pytest.mark.parametrize("protocol", PATHS)
def test_a_key_that_the_model_repeats_is_not_saved_and_the_flow_replays(protocol, name, tmp_path, monkeypatch):
    said = f'Using {KEY}. <tool_call>{{"name": "Bash", "arguments": {{"command": "login {KEY}"}}}}</tool_call>'
    url = f"https://llm.example{PATHS[protocol].format(model='m')}"
    flow = recorded(flow_of(url, request_for(protocol) | {"user": KEY}, answer=reply(protocol, [said], 3)))
    with monkeypatch.context() as patch:
        patch.setenv("GITHUB_TOKEN", KEY)
        record(file := tmp_path / name, redacted_copy(flow))
    shown = run("show", file).stdout
    assert (KEY[4:12] in shown, KEY.encode() in file.read_bytes(), "login REDACTED" in shown) == (False, False, True)
    assert ": same" in run("replay", file).stdout


def test_any_one_word_matches_what_was_redacted(tmp_path):
    file = saved(tmp_path / "a.mitm", plain("A=REDACTED\nB=REDACTED ok"))
    client = httpx2.Client(transport=offline_transport(OfflineModel([file], MENDER, MatchRules()), MENDER))
    texts = [f"A={KEY}\nB=dummy ok", "A=REDACTED\nB=REDACTED ok", "A=a\nB=b c ok", "A=a\nC=c\nB=b ok", "A=a\nB=b ok!"]
    statuses = [client.post(f"https://llm.example{CHAT}", json=asking(text)).status_code for text in texts]
    assert statuses == [200, 200, 404, 404, 404]


def test_the_gateway_saves_neither_its_token_nor_the_clients_key(start_proxy, upstream, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLMEND_ACCESS_TOKEN", token := "team-token")
    upstream.answer = reply("openai-chat", [f"I see {KEY} and {token} in \u202e\x9b."], 3)
    file, report = tmp_path / "a.yaml", tmp_path / "a.jsonl"
    options = {"record": file, "report": report, "upstream": f"lab={upstream.url}/v1"}
    proxy = start_proxy(*(f"--set=toolmend_{name}={value}" for name, value in options.items()), regular=True)
    request = request_for("anthropic", model="lab/m\u202e\x9b") | {"max_tokens": 9, "stream": True}
    request["messages"] = [{"role": "user", "content": f"{KEY} {token}"}]
    for _ in range(2):  # The first has been saved once the second is answered.
        httpx.post(f"{proxy.url}/v1/messages", json=request, headers={"x-toolmend-token": token, "x-api-key": KEY})
    assert b"REDACTED REDACTED" in read_flows(file)[0].request.content
    for text in (file.read_text(), report.read_text()):
        assert (KEY in text, token in text, text.replace("\n", "").isprintable()) == (False, False, True)
    assert json.loads(report.read_text().split("\n")[0])["model"] == "m\u202e\x9b"
    assert run("replay", file).exit_code == 0
