"""Routing and keys through a real proxy. Translation has tests of its own."""

import gzip
import json
import os
import sys
import threading
from contextlib import ExitStack
from http.client import HTTPConnection

import httpx
import openai
import pytest

from tests.conftest import ADDON, started
from tests.support.commands import mitmdump, wait_for
from tests.support.ports import free_port
from tests.support.replies import reply
from tests.support.routes import keyless_at
from tests.support.sdks import QUESTION, anthropic_client, chat_completion, gemini_client, openai_client
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer

KEY = "key-of-the-proxy"
CLIENT_KEY = "sk-ant-of-the-client"
# Prints a new token each time, and waits while a file named "hold" is there.
COMMAND = """
import os, sys, time
os.chdir(sys.argv[1])
with open("runs", "a") as runs:
    runs.write("x")
while os.path.exists("hold"):
    time.sleep(0.01)
print(f"token-{os.path.getsize('runs')}-of-the-command")
"""


def write_rules(folder, **upstreams):
    for name, upstream in upstreams.items():
        (folder / f"{name}.yaml").write_text(json.dumps({"version": 1, "extends": "generic", "upstream": upstream}))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rules")


@pytest.fixture(scope="module")
def gateway(upstream, folder, tmp_path_factory):
    url = f"{upstream.url}/v1"
    write_rules(
        folder,
        own={"url": url, "key_env": "OWN_KEY", "aliases": {"claude-*": "large"}, "default": "small"},
        keyless={"url": url},
        unset={"url": url, "key_env": "UNSET_KEY"},
        passing={"url": url, "pass_key": True},
        cloud={"url": url, "key_command": [sys.executable, "-c", COMMAND, str(folder)], "project": "p-1"},
        failing={"url": url, "key_command": [sys.executable, "-c", "print('half-a-secret'); exit(3)"]},
        endless={"url": url, "key_command": [sys.executable, "-c", "while True: print('y' * 999)"]},
        absent={"url": url, "key_command": [str(folder / "nothing")]},
        down={"url": f"http://127.0.0.1:{free_port()}/v1"},
    )
    arguments = ["--set", f"toolmend_rules={folder}", "--flow-detail", "2"]
    for name, address in {"gemini": f"{upstream.url}/v1beta", "anthropic": url}.items():
        arguments += ["--set", f"toolmend_upstream={name}={address}"]
    arguments += [f"--set=toolmend_upstream={each}" for each in (*keyless_at(url), f"lmstudio={url}")]
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            for name in ("OWN_KEY", "GEMINI_API_KEY", "ANTHROPIC_API_KEY"):
                patch.setenv(name, KEY)
            patch.delenv("TOOLMEND_ACCESS_TOKEN", raising=False)
            running = started(stack, tmp_path_factory.mktemp("proxy"), arguments)
        yield running
        assert [each for each in (KEY, "of-the-command", "half-a-secret", "Traceback") if each in running.log] == []


@pytest.fixture
def post(gateway, upstream):
    upstream.answer = reply("openai-chat", ["Hello."])
    upstream.requests.clear()

    def post(model, path="/v1/chat/completions", headers=None, url=gateway.url):
        body = {"model": model, "messages": QUESTION, "max_tokens": 9}
        return httpx.post(url + path, json=body, headers=headers, timeout=60)

    return post


def refusal(response):
    return response.status_code, response.json()["error"]["message"]


@pytest.mark.parametrize("stream", [False, True])
def test_one_protocol_on_both_sides_is_mended_and_not_translated(gateway, upstream, stream):
    upstream.answer = reply("openai-chat", [LS_TEXT], 5 * stream)
    made = chat_completion(openai_client(gateway.url), stream, model="own/org/m", extra_body={"unheard_of": [1]})
    sent = upstream.requests[-1]
    assert made.choices[0].message.tool_calls[0].function.name == "Bash"
    assert (sent.path, sent.json["model"], sent.json["unheard_of"]) == ("/v1/chat/completions", "org/m", [1])
    assert (sent.headers["authorization"], sent.headers["host"]) == (f"Bearer {KEY}", upstream.url[7:])


def test_anthropic_and_gemini_clients_reach_their_own_providers(gateway, upstream):
    upstream.answer = Answer(b'{"input_tokens": 1234}')
    request = {"model": "anthropic/c", "messages": QUESTION, "extra_query": {"beta": "true"}}
    counted = anthropic_client(gateway.url).beta.messages.count_tokens(**request)
    sent = upstream.requests[-1]
    assert (counted.input_tokens, sent.path, sent.headers["x-api-key"]) == (
        1234,
        "/v1/messages/count_tokens?beta=true",
        KEY,
    )
    assert "token-counting" in sent.headers["anthropic-beta"]

    upstream.answer = reply("gemini", ["Hello."], 3)
    replies = gemini_client(gateway.url).models.generate_content_stream(model="gemini/g", contents="Go.")
    assert "".join(each.text or "" for each in replies) == "Hello."
    sent = upstream.requests[-1]
    assert (sent.path, sent.headers["x-goog-api-key"]) == ("/v1beta/models/g:streamGenerateContent?alt=sse", KEY)


def test_aliases_and_the_default(post, upstream):
    for model in ("Claude-opus-5", "gpt-5"):
        post(model)
    assert [each.json["model"] for each in upstream.requests] == ["large", "small"]


def test_the_routes_are_listed_for_both_sdks(gateway, upstream):
    upstream.answer = Answer(b'{"data": [{"id": "org/m"}]}')
    for client in (openai_client(gateway.url), anthropic_client(gateway.url)):
        names = {each.id for each in client.models.list()}
        assert {"qwen/*", "own/small", "own/large", "claude-*", "lmstudio/org/m"} <= names
        assert "generic/*" not in names


def test_no_credential_of_the_client_goes_on(post, upstream):
    headers = dict.fromkeys(("x-api-key", "api-key", "cookie", "x-goog-api-key", "x-odd-secret"), CLIENT_KEY)
    for model in ("own/m", "keyless/m"):
        assert post(
            model, f"/v1/chat/completions?key={CLIENT_KEY}", headers | {"authorization": f"Bearer {CLIENT_KEY}"}
        ).is_success
    assert [CLIENT_KEY in f"{each.path} {each.headers}" for each in upstream.requests] == [False, False]
    assert "authorization" not in upstream.requests[-1].headers


def test_a_rule_can_pass_on_the_clients_key_but_never_an_anthropic_one(post, upstream):
    post("passing/m", headers={"x-api-key": "mine"})
    assert refusal(post("passing/m", headers={"authorization": f"Bearer {CLIENT_KEY}"}))[0] == 401
    assert [each.headers["authorization"] for each in upstream.requests] == ["Bearer mine"]


@pytest.mark.parametrize(
    ("model", "status", "words"),
    [
        ("gemni/m", 404, "did you mean 'gemini'?"),
        ("unset/m", 401, "set UNSET_KEY"),
        ("vertex/m", 404, "--upstream vertex=URL"),
        ("failing/m", 502, "ended with status 3"),
        ("endless/m", 502, "printed more than"),
        ("absent/m", 502, "could not be started"),
        ("down/m", 502, "No reply from down at http://127.0.0.1:"),
    ],
)
def test_an_error_says_what_to_set(post, upstream, model, status, words):
    seen, message = refusal(post(model))
    assert (seen, words in message, upstream.requests) == (status, True, []), message


def test_our_errors_have_the_clients_shape(post):
    assert post("unset/m", "/v1/messages").json()["type"] == "error"
    assert refusal(post("own/m", "/v1/moderations"))[0] == 404


def test_a_route_is_logged_on_first_use(gateway, post, upstream):
    assert [post("lmstudio/Org/logged").is_success for _ in range(2)] == [True, True]
    assert upstream.requests[-1].json["model"] == "Org/logged"
    post("keyless/last")
    wait_for(lambda: "'keyless/last' goes to" in gateway.log)
    assert gateway.log.count(f"'lmstudio/Org/logged' goes to lmstudio at {upstream.url}/v1, as 'Org/logged'") == 1


def test_embeddings_are_routed_and_passed_through(gateway, upstream):
    upstream.answer = Answer([b'{"data": [{"embedding": ', b"[0.5]}]}"])
    made = openai_client(gateway.url).embeddings.create(model="own/e", input=["a"], encoding_format="float")
    sent = upstream.requests[-1]
    assert (made.data[0].embedding, sent.path) == ([0.5], "/v1/embeddings")
    assert sent.headers["authorization"] == f"Bearer {KEY}"
    assert sent.json == {"model": "e", "input": ["a"], "encoding_format": "float"}


@pytest.mark.parametrize("status", [200, 401])
def test_embeddings_never_show_the_key(post, upstream, status):
    upstream.answer = Answer([KEY[:5].encode(), KEY[5:].encode()], status=status, headers={"x-seen": KEY})
    got = post("own/e", "/v1/embeddings")
    assert (got.status_code, got.text, got.headers["x-seen"]) == (status, "REDACTED", "REDACTED")


@pytest.mark.parametrize(("model", "status"), [("gemini/e", 404), ("unset/e", 401), ("down/e", 502)])
def test_embeddings_that_cannot_be_served(post, upstream, model, status):
    assert (refusal(post(model, "/v1/embeddings"))[0], upstream.requests) == (status, [])


@pytest.mark.parametrize(
    ("body", "encoding", "status"),
    [
        (b"{", "identity", 400),
        (b"[]", "identity", 400),
        (b"junk", "gzip", 400),
        (b"{}", "lzma", 400),
        (None, "gzip", 413),
    ],
)
def test_a_body_that_cannot_be_read_is_refused(gateway, body, encoding, status):
    body = body or gzip.compress(bytes(1 << 20)) * 65
    response = httpx.post(
        f"{gateway.url}/v1/chat/completions", content=body, headers={"content-encoding": encoding}, timeout=60
    )
    assert refusal(response)[0] == status


def test_an_upstreams_error_keeps_its_status_and_never_shows_the_key(gateway, upstream):
    upstream.answer = Answer(f"<p>{KEY} is over its quota</p>".encode(), "text/html", 429, {"retry-after": "7"})
    with pytest.raises(openai.RateLimitError, match="REDACTED is over its quota") as raised:
        chat_completion(openai_client(gateway.url), True, model="own/m")
    assert raised.value.response.headers["retry-after"] == "7"


def test_a_token_command_runs_once_and_blocks_no_other_flow(post, upstream, folder):
    (folder / "hold").touch()
    waiting = [threading.Thread(target=post, args=["cloud/m"]) for _ in range(3)]
    for each in waiting:
        each.start()
    while not (folder / "runs").exists():
        assert post("keyless/m").is_success
    assert post("keyless/m").is_success
    (folder / "hold").unlink()
    for each in waiting:
        each.join()
    upstream.answer = Answer(b"{}", status=401)
    post("cloud/m")
    post("cloud/m")
    sent = [each.headers["authorization"] for each in upstream.requests if each.headers["x-goog-user-project"] == "p-1"]
    assert sent == ["Bearer token-1-of-the-command"] * 4 + ["Bearer token-2-of-the-command"]


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://page.example"},
        {"origin": "http://localhost:3000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"host": "page.invalid"},
        {"host": "page.invalid:PORT"},
    ],
)
def test_a_web_page_cannot_spend_a_key(gateway, post, upstream, headers):
    headers = {name: value.replace("PORT", gateway.url.rpartition(":")[2]) for name, value in headers.items()}
    assert (post("own/m", headers=headers).status_code, upstream.requests) == (403, [])


def test_a_forwarded_request_gets_no_key(gateway, post, upstream):
    with httpx.Client(proxy=gateway.url) as client:
        client.post(f"{upstream.url}/v1/chat/completions", json={"model": "own/m", "messages": QUESTION})
    assert (upstream.requests[-1].json["model"], upstream.requests[-1].headers["authorization"]) == ("own/m", None)


def test_an_edited_rule_file_cannot_redirect_a_key(post, upstream, folder):
    write_rules(folder, keyless={"url": f"{upstream.url}/elsewhere", "key_env": "OWN_KEY"})
    post("keyless/m")
    assert (upstream.requests[-1].path, upstream.requests[-1].headers["authorization"]) == (
        "/v1/chat/completions",
        None,
    )


def test_a_wrong_upstream_stops_start_up(tmp_path):
    wrong = ["--set", "toolmend_upstream=qwn=http://127.0.0.1:1", "--set", f"confdir={tmp_path}"]
    ended = mitmdump("-s", ADDON, "--no-server", *wrong)
    assert ended.returncode == 1
    assert "unknown provider 'qwn'; did you mean 'qwen'" in ended.stdout + ended.stderr


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root on Linux, to be another user")
@pytest.mark.parametrize(("name", "status"), [("own", 403), ("cloud", 403), ("keyless", 200), ("passing", 200)])
@pytest.mark.parametrize("tunnel", [False, True], ids=["direct", "by way of the proxy"])
def test_another_user_is_served_but_not_with_the_gateways_keys(gateway, upstream, name, status, tunnel):
    upstream.answer = Answer(b"{}")
    address = gateway.url.removeprefix("http://")
    connection = HTTPConnection(address)
    if tunnel:
        connection.set_tunnel(address)
    os.seteuid(65534)
    try:
        connection.connect()
    finally:
        os.seteuid(0)
    body = json.dumps({"model": f"{name}/m", "messages": QUESTION})
    connection.request("POST", "/v1/chat/completions", body, {"authorization": "Bearer its-own"})
    with connection.getresponse() as response:
        assert response.status == status
    connection.close()


@pytest.mark.parametrize("path", ["chat/completions", "messages", "responses", "embeddings"])
def test_a_request_that_is_nested_too_deeply_is_refused(gateway, path):
    deep = "[" * 5000 + "]" * 5000
    body = f'{{"model": "own/m", "input": {deep}, "messages": [{{"role": "user", "content": {deep}}}]}}'
    assert httpx.post(f"{gateway.url}/v1/{path}", content=body).status_code == 400
