"""An upstream quotes its key in every way, through a real proxy that reports, logs and saves."""

import gzip
import json
from contextlib import ExitStack, suppress

import brotli
import httpx
import pytest

from tests.conftest import started
from tests.support.exchanges import request_for
from tests.support.replies import Native, reply
from tests.support.upstream import Answer, Upstream

KEY = "sk-hush-hush/0123456789"
TELLTALE = "hush-hush"
SSE = "text/event-stream"
ERROR = json.dumps({"error": {"message": f"Bad key {KEY}", "code": 401}}).encode()
EVENT = b"data: " + ERROR + b"\n\n"


def pieces(body):
    return [body[at : at + 3] for at in range(0, len(body), 3)]


QUOTING = {
    "an error": Answer(ERROR, status=401),
    "under 200": Answer(ERROR),
    "under 202": Answer(pieces(ERROR), status=202),
    "escaped": Answer(ERROR.replace(b"/", b"\\/").replace(b"sk", b"\\u0073k"), status=400),
    "gzip": Answer(gzip.compress(ERROR), status=401, headers={"content-encoding": "gzip"}),
    "a header": Answer(ERROR, status=401, headers={"www-authenticate": f'Bearer error="{KEY}"'}),
    "stream": Answer(pieces(EVENT), SSE, headers={"x-key": KEY}),
    "stream with a length": Answer(EVENT, SSE),
    "stream in brotli": Answer(pieces(brotli.compress(EVENT)), SSE, headers={"content-encoding": "br"}),
    "text": Answer(f"Bad key {KEY}".encode(), "text/plain"),
    "text in gzip": Answer(pieces(gzip.compress(KEY.encode())), "text/plain", headers={"content-encoding": "gzip"}),
    "text that a preview cuts": Answer(f"{'.' * 82}{KEY}".encode()),
}
OTHERS = {
    "unknown encoding": Answer(ERROR, status=401, headers={"content-encoding": "odd"}),
    "stream in an unknown encoding": Answer([EVENT], SSE, headers={"content-encoding": "odd"}),
    "not gzip": Answer(ERROR, headers={"content-encoding": "gzip"}),
    "stream that breaks in the key": Answer([EVENT[: EVENT.index(b"6789")]], SSE, complete=False),
    "a header that cannot be read": Answer(b"", headers={"x": f"1\r\n{KEY}"}),
}
ANSWERS = QUOTING | OTHERS | {f"Write {KEY}": reply("openai-chat", [Native("Bash", json.dumps({"command": KEY}))])}
PATHS = {"openai-chat": "/v1/chat/completions", "anthropic": "/v1/messages"}


def ask(url, protocol, text, **options):
    body = request_for(protocol, model="qwen/m") | {"messages": [{"role": "user", "content": text}]}
    body |= {"stream": text.startswith("stream"), "max_tokens": 9}
    with httpx.stream("POST", url + PATHS[protocol], json=body, timeout=60, verify=False, **options) as got:
        seen = f"{got.status_code} {got.headers.raw}".encode()
        with suppress(httpx.TransportError):
            for chunk in got.iter_bytes():
                seen += chunk
    return seen.decode()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quoted")
    with Upstream() as upstream, pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        upstream.answer = lambda request: ANSWERS[request.json["messages"][-1]["content"]]
        patch.setenv("DASHSCOPE_API_KEY", KEY)
        options = [f"toolmend_upstream=qwen={upstream.url}/v1", f"toolmend_report={folder / 'report'}"]
        proxy = started(stack, folder, ["--set", options[0], "--set", options[1], "-w", folder / "flows"])
        seen = {(protocol, text): ask(proxy.url, protocol, text) for protocol in PATHS for text in ANSWERS}
        own = {"proxy": proxy.url, "headers": {"authorization": f"Bearer {KEY}"}}
        seen |= {("forwarded", text): ask(upstream.url, "openai-chat", text, **own) for text in QUOTING}
    return seen, {"log": proxy.log} | {name: (folder / name).read_text("latin-1") for name in ("report", "flows")}


@pytest.mark.parametrize("protocol", PATHS)
def test_the_client_never_gets_the_key(run, protocol):
    assert [text for text in QUOTING | OTHERS if TELLTALE in run[0][protocol, text]] == []


def test_the_client_gets_the_rest(run):
    assert [text for text in QUOTING if "REDACTED" not in run[0]["openai-chat", text]] == []


@pytest.mark.parametrize(
    ("text", "status"), [("unknown encoding", "401"), ("stream in an unknown encoding", "502"), ("not gzip", "502")]
)
def test_a_body_that_cannot_be_searched_becomes_an_error(run, text, status):
    seen = run[0]["openai-chat", text]
    assert (seen[:3], "could not be decompressed" in seen) == (status, True)


@pytest.mark.parametrize("place", ["log", "report", "flows"])
def test_nothing_that_is_kept_holds_the_key(run, place):
    assert run[1][place]
    assert [line[-300:] for line in run[1][place].splitlines() if TELLTALE in line] == []


def test_the_report_says_that_the_key_was_replaced(run):
    reports = [json.loads(line) for line in run[1]["report"].splitlines()]
    warned = ["quoted the key" in str(each["warnings"]) for each in reports]
    assert warned[: len(QUOTING)] == [True] * len(QUOTING)
    assert not warned[len(ANSWERS) - 1]


def test_a_call_stays_exact_if_the_client_wrote_the_key_itself(run):
    assert KEY in run[0]["openai-chat", f"Write {KEY}"]


def test_a_client_with_its_own_key_gets_the_reply_as_it_came(run):
    assert run[0]["forwarded", "an error"].endswith(ERROR.decode())
