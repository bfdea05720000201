"""The in-process clients, against a loopback server and through the official SDKs."""

import asyncio
import gzip
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import anthropic
import httpx
import httpx2
import ollama
import openai
import pytest
from google import genai

import toolmend
from tests.support.exchanges import MENDER, body_of, exchange, mended, request_for
from tests.support.replies import reply
from tests.support.sdks import CHAT_TOOLS, QUESTION
from tests.support.sites import CHAT, REQUEST, Authority, call_as_text, is_mended
from tests.support.tools import LS_TEXT, TOOLS
from tests.support.upstream import Answer, Upstream
from toolmend.report import Kind
from toolmend.wire.transcript import transcribe

both_ways = pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
both_sizes = pytest.mark.parametrize("size", [0, 5], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def server():
    with Upstream() as running:
        yield running


@pytest.fixture
def upstream(server):
    server.requests.clear()
    return server


def post(url, is_async, body=REQUEST, headers=None, **options):
    """The response, the bytes that came, and the error that broke them off, if any."""
    chunks, responses = [], []

    async def post_async():
        transport = toolmend.AsyncTransport(httpx2.AsyncHTTPTransport(), **{"mender": MENDER, **options})
        async with (
            httpx2.AsyncClient(transport=transport) as client,
            client.stream("POST", url, content=body, headers=headers) as response,
        ):
            responses.append(response)
            async for chunk in response.aiter_bytes():
                chunks.append(chunk)

    def post_sync():
        transport = toolmend.Transport(httpx2.HTTPTransport(), **{"mender": MENDER, **options})
        with (
            httpx2.Client(transport=transport) as client,
            client.stream("POST", url, content=body, headers=headers) as response,
        ):
            responses.append(response)
            chunks.extend(response.iter_bytes())

    try:
        asyncio.run(post_async()) if is_async else post_sync()
    except httpx2.TransportError as error:
        return responses and responses[0], b"".join(chunks), error
    return responses[0], b"".join(chunks), None


@both_sizes
def test_openai(upstream, size):
    upstream.answer, reports = reply("openai-chat", [LS_TEXT], size), []
    http = toolmend.http_client(on_report=reports.append)
    with openai.OpenAI(base_url=f"{upstream.url}/v1", api_key="k", http_client=http) as client:
        answer = client.chat.completions.create(model="m", messages=QUESTION, tools=CHAT_TOOLS, stream=bool(size))
        messages = [each.delta for chunk in answer for each in chunk.choices] if size else [answer.choices[0].message]
    assert next(each.tool_calls for each in messages if each.tool_calls)[0].function.name == "Bash"
    assert [(report.errors, report.reply_tool_call_count) for report in reports] == [([], 1)]
    assert upstream.requests[0].headers["accept-encoding"] == "identity"


def test_anthropic_async(upstream):
    upstream.answer = reply("anthropic", [LS_TEXT], 5)
    asked = request_for("anthropic") | {"messages": QUESTION, "max_tokens": 9}

    async def ask():
        client = anthropic.AsyncAnthropic(base_url=upstream.url, api_key="k", http_client=toolmend.async_http_client())
        async with client, client.messages.stream(**asked) as stream:
            return await stream.get_final_message()

    assert asyncio.run(ask()).content[-1].name == "Bash"


@both_ways
def test_google_genai(upstream, is_async):
    upstream.answer = reply("gemini", [LS_TEXT], 5)
    declared = [{"name": each["name"], "parameters_json_schema": each["parameters"]} for each in TOOLS]
    asked = {"model": "m", "contents": "Go.", "config": {"tools": [{"function_declarations": declared}]}}
    clients = {"httpx_client": toolmend.http_client(), "httpx_async_client": toolmend.async_http_client()}
    client = genai.Client(vertexai=False, api_key="k", http_options={"base_url": upstream.url, **clients})

    async def ask():
        return [each async for each in await client.aio.models.generate_content_stream(**asked)]

    replies = asyncio.run(ask()) if is_async else list(client.models.generate_content_stream(**asked))
    assert [call.name for each in replies for call in each.function_calls or []] == ["Bash"]


@both_ways
def test_ollama_on_httpx(upstream, is_async):
    upstream.answer = reply("ollama", [LS_TEXT], 5)

    async def ask():
        client = ollama.AsyncClient(upstream.url, transport=toolmend.AsyncTransport(httpx.AsyncHTTPTransport()))
        return [each async for each in await client.chat("m", QUESTION, tools=CHAT_TOOLS, stream=True)]

    client = ollama.Client(upstream.url, transport=toolmend.Transport(httpx.HTTPTransport()))
    lines = asyncio.run(ask()) if is_async else list(client.chat("m", QUESTION, tools=CHAT_TOOLS, stream=True))
    assert [call.function.name for each in lines for call in each.message.tool_calls or []] == ["Bash"]


@both_ways
@both_sizes
@pytest.mark.parametrize("path", [CHAT, "/v1/files"])
def test_what_needs_no_repair_passes_byte_for_byte(upstream, is_async, size, path):
    upstream.answer = reply("openai-chat", ["Hello."], size)
    assert post(upstream.url + path, is_async)[1:] == (body_of(upstream.answer), None)
    assert [each.body for each in upstream.requests] == [REQUEST.encode()]


@both_ways
def test_a_mended_request_and_a_compressed_reply(upstream, is_async):
    past = {"id": "a", "type": "function", "function": {"name": "Bash", "arguments": "{}"}}
    body = request_for("openai-chat") | {"messages": [{"role": "assistant", "tool_calls": [past]}, *QUESTION]}
    upstream.answer = Answer(gzip.compress(reply("openai-chat", [LS_TEXT]).body), headers={"content-encoding": "gzip"})
    response, received, _ = post(upstream.url + CHAT, is_async, json.dumps(body))
    assert (is_mended(received), int(response.headers["content-length"])) == (True, len(received))
    assert upstream.requests[0].json["messages"][1]["role"] == "tool"


@both_ways
def test_a_broken_upstream_gives_the_held_text_and_then_raises(upstream, is_async):
    frames, reports = reply("openai-chat", [LS_TEXT], 5).body[:5], []
    upstream.answer = Answer(frames, "text/event-stream", complete=False)
    _, received, error = post(upstream.url + CHAT, is_async, on_report=reports.append)
    assert (received.startswith(b"".join(frames)), type(error)) == (True, httpx2.RemoteProtocolError)
    assert [Kind.BROKEN_OFF in {each.kind for each in report.problems} for report in reports] == [True]


@both_ways
def test_a_damaged_compressed_stream_raises(upstream, is_async):
    upstream.answer = Answer([b"not gzip"], "text/event-stream", headers={"content-encoding": "gzip"})
    assert "could not be decompressed" in str(post(upstream.url + CHAT, is_async)[2])


def test_prose_is_not_delayed_and_a_client_that_leaves_closes_the_upstream():
    events, reports = [], []

    class Endless(httpx2.SyncByteStream):
        def __iter__(self):
            yield from reply("openai-chat", ["Hello there. "], 5).body[:3]
            events.append("read too far")

        def close(self):
            events.append("closed")

    inner = httpx2.MockTransport(lambda _: httpx2.Response(200, stream=Endless()))
    client = toolmend.http_client(transport=inner, on_report=reports.append)
    with client.stream("POST", f"http://llm.example{CHAT}", content=REQUEST) as response:
        next(chunk for chunk in response.iter_bytes() if b"Hello" in chunk)
    assert (events, len(reports)) == (["closed"], 1)


def test_a_failing_callback_is_logged_and_the_reply_arrives(upstream, caplog):
    upstream.answer = call_as_text
    assert is_mended(post(upstream.url + CHAT, False, on_report=lambda report: 1 / 0)[1])
    assert "on_report failed" in caplog.text


@pytest.mark.parametrize(
    "header", ["authorization", "x-portkey-api-key", "cf-aig-authorization", "x-amz-security-token"]
)
def test_the_key_stays_out_of_the_report(header, upstream, caplog):
    key, reports = "sk-0123456789", []
    upstream.answer = Answer(f"bad key {key}".encode())
    post(upstream.url + CHAT, False, headers={header: f"Bearer {key}"}, on_report=reports.append)
    assert reports[0].context["json_parsing"][0]["preview"] == "bad key REDACTED"
    assert key not in caplog.text


def test_a_rule_folder(upstream, tmp_path):
    (tmp_path / "mine.yaml").write_text("version: 1\nextends: passthrough\nmatch:\n  hosts: [127.0.0.1]\n")
    upstream.answer = call_as_text
    assert not is_mended(toolmend.http_client(tmp_path).post(upstream.url + CHAT, content=REQUEST).content)


@both_ways
def test_proxy_and_ca_variables(upstream, tmp_path, monkeypatch, is_async):
    def fetch(url):
        if is_async:
            return asyncio.run(toolmend.async_http_client().post(url, content=REQUEST)).content
        return toolmend.http_client().post(url, content=REQUEST).content

    authority = Authority(tmp_path)
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, upstream.url)
    monkeypatch.setenv("no_proxy", "localhost")
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.root))
    with Upstream(authority.tls) as secure:
        upstream.answer = secure.answer = call_as_text
        assert is_mended(fetch(upstream.url + CHAT)) and is_mended(fetch(secure.url + CHAT))
    assert [each.path for each in upstream.requests] == [upstream.url + CHAT]  # Only a proxy is sent a whole URL.


@pytest.mark.parametrize("way", ["proxy", "mounts"])
def test_a_proxy_or_a_mount_that_is_given_is_repaired_too(upstream, way):
    upstream.answer = call_as_text
    given = {"proxy": upstream.url, "mounts": {"http://": httpx2.HTTPTransport(proxy=upstream.url)}}
    with toolmend.http_client(**{way: given[way]}) as client:
        assert is_mended(client.post(upstream.url + CHAT, content=REQUEST).content)
    assert [each.path for each in upstream.requests] == [upstream.url + CHAT]


def test_the_client_waits_and_keeps_its_connection_alive_as_the_sdks_own_does(upstream):
    upstream.answer = call_as_text
    with toolmend.http_client() as client, client.stream("POST", upstream.url + CHAT, content=REQUEST) as response:
        connection = response.extensions["network_stream"].get_extra_info("socket")
        assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    assert client.timeout == toolmend.async_http_client().timeout == anthropic.DEFAULT_TIMEOUT
    assert toolmend.http_client(timeout=3).timeout.read == 3


def test_threads_share_a_client_and_each_gets_its_own_reply():
    def answer(request):
        text = LS_TEXT.replace("ls", json.loads(request.content)["model"])
        return httpx2.Response(200, content=reply("openai-chat", [text], 3).body)

    def ask(model):
        return client.post(f"http://{model}.example{CHAT}", json=request_for("openai-chat", model=model)).content

    models, interval = [f"m{number}" for number in range(100)], sys.getswitchinterval()
    client = toolmend.http_client(transport=httpx2.MockTransport(answer))
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(ask, models))
    finally:
        sys.setswitchinterval(interval)
    assert together == [*map(ask, models)]
    assert all(b'"name":"Bash"' in each for each in together)


def test_no_mitmproxy_is_imported():
    program = "import sys, toolmend; toolmend.http_client(); sys.exit('mitmproxy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_mender_takes_text_bytes_and_none():
    assert MENDER.text(LS_TEXT.encode(), TOOLS).calls == MENDER.text(LS_TEXT, TOOLS).calls != []
    assert (MENDER.text(None, TOOLS).text, MENDER.text(None, TOOLS).calls) == ("", [])
    answer = reply("openai-chat", [LS_TEXT])
    assert mended(MENDER.exchange(f"https://llm.example{CHAT}", REQUEST), answer) == mended(
        exchange("openai-chat"), answer
    )


def refused(message, status=400):
    return Answer(json.dumps({"error": {"message": message}}).encode(), status=status, headers={"x-attempt": "refused"})


def said(text, size=5, **changes):
    return replace(reply("openai-chat", [text], size), **changes)


NO_TOOLS = refused("m does not support tools")
CUT = Answer([b"{"], status=500, complete=False)
INVALID = '<tool_call>{"name": "Bash", "arguments": {}}</tool_call>'


@both_ways
@pytest.mark.parametrize(
    ("answers", "status", "helped"),
    [
        pytest.param([NO_TOOLS, said(LS_TEXT)], 200, True, id="refitted"),
        pytest.param([NO_TOOLS, said(LS_TEXT, 0)], 200, True, id="refitted-whole"),
        pytest.param([NO_TOOLS, refused("Still no.", 422)], 400, False, id="refused-twice"),
        pytest.param([NO_TOOLS, refused("Slow down.", 429)], 429, False, id="refused-then-limited"),
        pytest.param([NO_TOOLS, CUT], 400, False, id="refused-then-broken"),
        pytest.param([said(INVALID, 0), said(LS_TEXT, 0)], 200, True, id="asked-again-whole"),
        pytest.param([said(INVALID, 0), refused("No.", 503)], 200, False, id="whole-then-refused"),
        pytest.param([said(INVALID), said(LS_TEXT)], 200, True, id="carried-on"),
        pytest.param([said(INVALID), said(LS_TEXT, 0)], 200, True, id="carried-on-whole"),
        pytest.param([said(INVALID), refused("No.", 503)], 200, False, id="streamed-then-refused"),
        pytest.param([said(INVALID), CUT], 200, False, id="streamed-then-broken"),
        pytest.param([said(INVALID), said(LS_TEXT, complete=False)], 200, False, id="broken-in-the-second"),
        pytest.param([said(INVALID), said(LS_TEXT, headers={"content-encoding": "gzip"})], 200, False, id="damaged"),
        pytest.param([NO_TOOLS, said(INVALID), said(LS_TEXT)], 200, True, id="both-kinds"),
    ],
)
def test_the_client_sees_one_reply_however_many_requests_it_takes(upstream, is_async, answers, status, helped):
    reports = []
    upstream.answer = lambda request: answers[len(upstream.requests) - 1]
    response, received, error = post(upstream.url + CHAT, is_async, mender=MENDER.anew(), on_report=reports.append)
    assert (response.status_code, error, len(upstream.requests)) == (status, None, len(answers))
    assert ("x-attempt" in response.headers) == (status != 200)
    assert [each.status for each in reports[0].attempts] == [each.status for each in answers]
    if status == 200:
        (choice,) = transcribe(received)
        assert [json.loads(each.arguments) for each in choice.calls] == [{"command": "ls"} if helped else {}]


@pytest.mark.parametrize(("first", "options"), [(NO_TOOLS, {"refit": False}), (said(INVALID), {"retries": 0})])
def test_second_requests_can_be_turned_off(upstream, first, options):
    upstream.answer = first
    with toolmend.http_client(**options) as client:
        assert client.post(upstream.url + CHAT, content=REQUEST).status_code == first.status
    assert len(upstream.requests) == 1


def test_a_bad_number_of_retries_is_named():
    with pytest.raises(ValueError, match="retries must be a whole number from 0 to 5, not -1"):
        toolmend.http_client(retries=-1)
