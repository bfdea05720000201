"""The addon in a real mitmdump."""

import gzip
import json
import ssl
import threading
import time

import brotli
import httpx
import openai
import pytest
from mitmproxy import certs

from tests.conftest import ADDON
from tests.support import sdks
from tests.support.commands import mitmdump
from tests.support.conversations import WRITE
from tests.support.exchanges import body_of, request_for
from tests.support.ports import free_port
from tests.support.replies import chunk, reply, sse
from tests.support.tools import LS, LS_TEXT
from tests.support.upstream import Answer, Upstream
from toolmend.mend.compression import zstd

CHAT = "/v1/chat/completions"
REQUEST = request_for("openai-chat")
BROKEN = json.dumps(REQUEST | WRITE["openai-chat"]([("user", "Go."), ("calls", [("a", "Bash", {})])])).encode()


def eventually(read):
    """The proxy writes a report after the client has its reply."""
    deadline = time.monotonic() + 20
    while not (value := read()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value


def test_the_openai_sdk_completes_a_tool_loop_over_https(start_proxy, tmp_path):
    authority = certs.CertStore.from_store(tmp_path, "upstream", 2048)
    leaf = authority.get_cert("localhost", [certs.x509.DNSName("localhost")])
    (tmp_path / "leaf.pem").write_bytes(leaf.cert.to_pem() + (tmp_path / "upstream-ca.pem").read_bytes())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "leaf.pem")

    def model(request):
        last, size = request.json["messages"][-1], 4 if request.json.get("stream") else 0
        return reply(
            "openai-chat", [f"Found {last['content']}." if last["role"] == "tool" else f"Listing. {LS_TEXT}"], size
        )

    proxy = start_proxy("--set", f"ssl_verify_upstream_trusted_ca={tmp_path / 'upstream-ca-cert.pem'}", regular=True)
    trust = ssl.create_default_context(cafile=proxy.folder / "mitmproxy-ca-cert.pem")
    with Upstream(tls) as secure:
        secure.answer = model
        http = openai.DefaultHttpxClient(proxy=proxy.url, verify=trust)
        client = openai.OpenAI(base_url=f"{secure.url}/v1", api_key="test", http_client=http, max_retries=0)
        for stream in (False, True):
            (made,) = sdks.chat_completion(client, stream).choices[0].message.tool_calls
            assert sdks.called(made.function.name, made.function.arguments) == LS
            asked = {
                "id": made.id,
                "type": "function",
                "function": {"name": "Bash", "arguments": made.function.arguments},
            }
            messages = [
                *sdks.QUESTION,
                {"role": "assistant", "tool_calls": [asked]},
                {"role": "tool", "tool_call_id": made.id, "content": "a.txt"},
            ]
            (choice,) = sdks.chat_completion(client, stream, messages=messages).choices
            assert (choice.message.content, choice.finish_reason) == ("Found a.txt.", "stop")
            assert secure.requests[-1].json["messages"] == messages
    assert proxy.log.count(f"hermes at reply, characters 9-{9 + len(LS_TEXT)}: text became a call to Bash") == 2


def test_health_belongs_to_the_proxy_in_regular_mode_only(start_proxy, proxy, upstream):
    upstream.answer = Answer(b'"upstream"')
    regular = start_proxy(regular=True)
    assert httpx.get(f"{regular.url}/health").json()["status"] == "ok"
    assert "HTTPS_PROXY" in httpx.post(f"{regular.url}/api/chat").json()["error"]["message"]
    assert httpx.get(f"{upstream.url}/health", proxy=regular.url).json() == "upstream"
    assert httpx.get(f"{proxy.url}/health").json() == "upstream"


@pytest.mark.parametrize(
    ("encoding", "compress"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstd.compress)]
)
@pytest.mark.parametrize("size", [0, 5])
def test_a_compressed_reply(proxy, upstream, encoding, compress, size):
    plain = reply("openai-chat", [LS_TEXT], size)
    packed = compress(body_of(plain))
    upstream.answer = Answer(
        [packed[:30], packed[30:]] if size else packed, plain.content_type, headers={"content-encoding": encoding}
    )
    assert sdks.chat(proxy.url, bool(size)).calls == [LS]
    assert upstream.requests[-1].headers["accept-encoding"] == "identity"


def test_a_stream_that_cannot_be_decompressed_ends_with_an_error(proxy, upstream):
    start = gzip.compress(b"".join(sse([chunk({"role": "assistant", "content": "Hi. "})])))
    upstream.answer = Answer(
        [start, b"junk that is no gzip"], "text/event-stream", headers={"content-encoding": "gzip"}
    )
    with pytest.raises(openai.APIError, match="could not be decompressed"):
        sdks.chat(proxy.url, True)


def test_a_compressed_request(proxy, upstream):
    upstream.answer = Answer(b"{}")
    httpx.post(proxy.url + CHAT, content=gzip.compress(BROKEN), headers={"content-encoding": "gzip"})
    assert json.loads(gzip.decompress(upstream.requests[-1].body))["messages"][-1]["role"] == "tool"


def test_a_stream_with_a_content_length(proxy, upstream):
    upstream.answer = Answer(body_of(reply("openai-chat", [LS_TEXT], 5)), "text/event-stream")
    assert sdks.chat(proxy.url, True).calls == [LS]


def test_a_stream_from_an_http_1_0_server_goes_on_as_valid_http(proxy, upstream):
    upstream.answer = Answer(body_of(reply("openai-chat", [LS_TEXT], 5)), "text/event-stream", old=True)
    response = httpx.post(proxy.url + CHAT, json=REQUEST)
    assert (response.http_version, response.headers["transfer-encoding"]) == ("HTTP/1.1", "chunked")
    assert b'"tool_calls":[' in response.content


@pytest.mark.parametrize("path", [CHAT, "/mcp"])
def test_the_first_words_do_not_wait_for_the_rest(proxy, upstream, path):
    arrived, in_time = threading.Event(), []

    def body():
        yield from sse([chunk({"role": "assistant", "content": "Here we go, "})])
        in_time.append(arrived.wait(20))
        yield from sse([chunk({}, "stop"), "[DONE]"])

    upstream.answer = Answer(body(), "text/event-stream")
    with httpx.stream("POST", proxy.url + path, json=REQUEST, timeout=30) as response:
        for _ in response.iter_lines():
            arrived.set()
    assert in_time == [True]


def test_a_broken_upstream_never_looks_like_a_clean_end(proxy, upstream):
    upstream.answer = Answer(reply("openai-chat", [f"Now. {LS_TEXT}"], 5).body[:8], "text/event-stream", complete=False)
    with pytest.raises(httpx.RemoteProtocolError):
        httpx.post(proxy.url + CHAT, json=REQUEST)


@pytest.mark.parametrize("status", [200, 502])
def test_what_is_not_json_passes_both_ways(proxy, upstream, status):
    upstream.answer = Answer(b"<html>\xff busy", "text/html", status)
    for sent in (b"{not json", json.dumps(REQUEST).encode()):
        response = httpx.post(proxy.url + CHAT, content=sent)
        assert (upstream.requests[-1].body, response.status_code, response.content) == (
            sent,
            status,
            b"<html>\xff busy",
        )


def test_a_request_that_cannot_be_signed_again_is_not_altered_and_its_reply_is_mended(proxy, upstream):
    upstream.answer = reply("openai-chat", [LS_TEXT])
    headers = {"authorization": "AWS4-HMAC-SHA256 Credential=x", "accept-encoding": "gzip"}
    assert b'"tool_calls":[' in httpx.post(proxy.url + CHAT, content=BROKEN, headers=headers).content
    assert (upstream.requests[-1].body, upstream.requests[-1].headers["accept-encoding"]) == (BROKEN, "gzip")


def test_an_endpoint_that_passes_unrepaired_is_named_once(proxy, upstream):
    upstream.answer = Answer(b"{}")
    for verb in ("invoke", "invoke-with-response-stream"):
        httpx.post(f"{proxy.url}/model/a.b-v1:0/{verb}", content=BROKEN)
        assert upstream.requests[-1].body == BROKEN
    assert proxy.log.count("traffic to Bedrock's InvokeModel for other models than Claude passes unrepaired") == 1


def test_a_websocket_for_responses_is_declined_only_if_its_client_falls_back(proxy, upstream):
    upstream.answer = Answer(b"{}")
    upgrade = {
        "upgrade": "websocket",
        "connection": "upgrade",
        "sec-websocket-version": "13",
        "sec-websocket-key": "YQ==",
    }
    clients = ["codex_exec/0.150.0", "Codex Desktop/1.0", "OpenAI/Python 3.76.0", "OpenAI/JS 7.0.0"]
    answers = [httpx.get(f"{proxy.url}/v1/responses", headers=upgrade | {"user-agent": each}) for each in clients]
    assert [each.status_code for each in answers] == [426, 426, 200, 200]
    assert proxy.log.count("traffic to openai-responses over WebSocket passes unrepaired") == 1
    assert "the upgrade was declined" in proxy.log


def test_a_key_in_the_query_reaches_the_upstream_and_not_the_log(proxy, upstream):
    upstream.answer = Answer(b"{}")
    httpx.post(f"{proxy.url}/v1beta/models/logged:generateContent?key=hush-hush", json={})
    assert upstream.requests[-1].path.endswith("?key=hush-hush")
    assert eventually(lambda: "models/logged" in proxy.log)
    assert "hush-hush" not in proxy.log


def test_observe_mode_reports_and_changes_nothing(start_proxy, upstream, tmp_path):
    file = tmp_path / "reports.jsonl"
    proxy = start_proxy("--set", "toolmend_mode=observe", "--set", f"toolmend_report={file}")
    for size in (0, 5):
        upstream.answer = reply("openai-chat", [LS_TEXT], size)
        assert httpx.post(f"{proxy.url}{CHAT}?key=hush", content=BROKEN).content == body_of(upstream.answer)
        assert upstream.requests[-1].body == BROKEN
    assert eventually(lambda: file.read_text().count("\n") == 2)
    for report in map(json.loads, file.read_text().splitlines()):
        assert [each["rule"] for each in report["repairs"]] == ["answer_calls", "hermes"]
        assert (report["path"], report["valid"], report["tool_call_count"], report["responded_tool_call_count"]) == (
            CHAT,
            True,
            1,
            0,
        )


def test_an_edit_takes_effect_and_a_broken_edit_keeps_the_last_good_rules(start_proxy, upstream, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("version: 1\nextends: generic\n")
    proxy = start_proxy("--set", f"toolmend_rules={tmp_path}", "--set", "toolmend_provider=mine")
    upstream.answer = reply("openai-chat", [LS_TEXT])
    assert sdks.chat(proxy.url, False).calls == [LS]
    file.write_text("version: 1\nextends: generic\nresponse: {never_lift: [Bash]}\n")
    assert sdks.chat(proxy.url, False).calls == []
    file.write_text("version: 1\nextends: generic\nresponse: {never_lfit: []}\n")
    assert sdks.chat(proxy.url, False).calls == sdks.chat(proxy.url, False).calls == []
    assert proxy.log.count("mine.yaml:3: unknown key 'never_lfit'; did you mean 'never_lift'?") == 1
    file.write_text("version: 1\nextends: generic\n")
    assert sdks.chat(proxy.url, False).calls == [LS]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("toolmend_rules={folder}", "bad.yaml:2: unknown key 'extend'; did you mean 'extends'?"),
        ("toolmend_rules={folder}/none", "is not a folder"),
        ("toolmend_provider=gemeni", "did you mean 'gemini'?"),
        ("toolmend_mode=observ", "did you mean 'observe'?"),
        ("toolmend_rule=x", "did you mean 'toolmend_rules'?"),
        ("toolmend_report={folder}", "cannot write"),
        ("stream_large_bodies=1k", "leave it unset"),
    ],
)
def test_a_mistake_stops_start_up(tmp_path, setting, message):
    (tmp_path / "bad.yaml").write_text("version: 1\nextend: generic\n")
    options = ["--set", f"confdir={tmp_path}", "--set", setting.format(folder=tmp_path)]
    ended = mitmdump("-q", "-s", ADDON, "--mode", f"regular@127.0.0.1:{free_port()}", *options)
    assert ended.returncode == 1
    assert message in ended.stdout + ended.stderr
    assert "Traceback" not in ended.stdout + ended.stderr
