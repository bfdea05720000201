"""boto3, a real mitmdump and a scripted Bedrock on loopback."""

import json
from contextlib import contextmanager

import httpx
import pytest
from botocore.exceptions import EventStreamError

from tests.support import bedrock
from tests.support.bedrock import HOST, KEY, converse, reply, request, result, said, use
from tests.support.exchanges import body_of
from tests.support.replies import Native, Thought
from tests.support.tools import LS_TEXT, READ_TEXT
from tests.support.upstream import Answer
from toolmend.wire.bedrock.eventstream import EventStream

STREAMED = pytest.mark.parametrize("stream", [False, True])
UNANSWERED = request(said("user", "Go."), said("assistant", use("a", "Bash", command="ls")), said("user", "Stop."))


@contextmanager
def connected(proxy, *, bearer):
    """The Host header picks the rules, and the connection stays on loopback."""
    with bedrock.environment(bearer=bearer):
        sdk = bedrock.client(
            proxy.url.replace("http:", "https:"), proxy.folder / "mitmproxy-ca-cert.pem", bearer=bearer
        )
        sdk.sent = []
        sdk.meta.events.register("before-sign", lambda request, **_: request.headers.add_header("Host", HOST))
        sdk.meta.events.register("before-send", lambda request, **_: sdk.sent.append(request))
        yield sdk
        sdk.close()


@pytest.fixture
def with_key(proxy):
    with connected(proxy, bearer=True) as sdk:
        yield sdk


@pytest.fixture
def signing(proxy):
    with connected(proxy, bearer=False) as sdk:
        yield sdk


@STREAMED
@pytest.mark.parametrize("model", ["qwen.qwen3-32b-v1:0", "us.deepseek.r1-v1:0"])
def test_a_tool_loop_with_a_model_that_writes_its_calls_as_text(with_key, upstream, model, stream):
    def answer(asked):
        if "deepseek" in asked.path and b"toolUse" in asked.body:
            return Answer(b'{"message": "This model does not support tool use."}', status=400)
        text = "It says hello." if b"hello" in asked.body else READ_TEXT if b"a.txt" in asked.body else LS_TEXT
        return reply([Thought("Hm."), f"Well.\n{text}"], 5 * stream)

    upstream.answer = answer
    body = request()
    ran = []
    for _ in range(3):
        blocks, reason = converse(with_key, body, stream=stream, model=model)
        body["messages"].append(said("assistant", *blocks))
        if reason == "tool_use":
            call = blocks[-1]["toolUse"]
            ran.append((call["name"], call["input"]))
            body["messages"].append(said("user", result(call["toolUseId"], "a.txt" if len(ran) == 1 else "hello")))
    assert ran == [("Bash", {"command": "ls"}), ("read_file", {"path": "a.txt"})]
    assert (blocks[-1], reason) == ({"text": "Well.\nIt says hello."}, "end_turn")
    assert ("toolConfig" in upstream.requests[-1].json) == ("qwen" in model)


def test_a_request_with_a_key_is_mended(with_key, upstream):
    upstream.answer = reply(["Stopped."])
    converse(with_key, UNANSWERED, stream=False)
    asked = upstream.requests[-1]
    assert asked.headers["authorization"] == f"Bearer {KEY}"
    assert asked.json["messages"][2]["content"][0]["toolResult"]["toolUseId"] == "a"


@STREAMED
def test_without_credentials_a_signed_request_stays_as_it_is_and_its_reply_is_mended(signing, upstream, stream):
    upstream.answer = reply([LS_TEXT], 5 * stream)
    blocks, reason = converse(
        signing, UNANSWERED, stream=stream, model="arn:aws:bedrock:r:1:profile/us.deepseek.r1-v1:0"
    )
    assert ([each["toolUse"]["input"] for each in blocks], reason) == ([{"command": "ls"}], "tool_use")
    (sent,) = signing.sent
    asked = upstream.requests[-1]
    headers = {name: value.decode() if isinstance(value, bytes) else value for name, value in sent.headers.items()}
    assert headers["Authorization"].startswith("AWS4-HMAC-SHA256")
    assert dict(asked.headers) == headers | {"Accept-Encoding": "identity"}  # Python's HTTP client adds that.
    assert asked.body == sent.body
    assert sent.url.endswith(asked.path)


@STREAMED
def test_what_needs_no_repair_passes_byte_for_byte(proxy, upstream, stream):
    answer = upstream.answer = reply([Thought("Hm."), "Look: a < b.", Native("Bash", '{"command": "ls"}')], 4 * stream)
    body = json.dumps(request(), indent=1).encode()
    response = httpx.post(f"{proxy.url}/model/m/converse{'-stream' * stream}", content=body, headers={"host": HOST})
    assert (upstream.requests[-1].body, response.content) == (body, body_of(answer))


def test_a_stream_that_stops_in_a_call_raises(with_key, upstream):
    upstream.answer = Answer(reply([LS_TEXT], 9).body[:5], bedrock.EVENT_STREAM)
    with pytest.raises(EventStreamError, match="toolmend: the upstream ended its reply"):
        converse(with_key, request(), stream=True)


def test_boto3_skips_a_keep_alive(with_key, upstream):
    frames = reply(["Hello."], 3).body
    upstream.answer = Answer([frames[0], EventStream.filler, *frames[1:]], bedrock.EVENT_STREAM)
    assert len(list(with_key.converse_stream(modelId="m", **request())["stream"])) == len(frames)


def test_a_readable_recording_is_replayed_to_boto3(start_proxy, upstream, tmp_path):
    def replies(proxy):
        with connected(proxy, bearer=True) as sdk:
            return [converse(sdk, request(), stream=stream) for stream in (True, False)]

    file = tmp_path / "talk.yaml"
    upstream.answer = lambda asked: reply([f"Look.\n{LS_TEXT}"], 9 * asked.path.endswith("stream"))
    live = replies(start_proxy("-w", file))
    start_proxy.stop()
    asked = len(upstream.requests)
    assert replies(start_proxy("--set", f"toolmend_replay={file}")) == live
    assert ([reason for _, reason in live], len(upstream.requests)) == (["tool_use"] * 2, asked)


@pytest.mark.parametrize(
    ("model", "refusal", "refused"),
    [
        ("a", "This model doesn't support tool use in streaming mode.", lambda body: "toolConfig" in body),
        (
            "b",
            "messages.1.content: Conversation blocks and tool use blocks cannot be provided in the same turn.",
            lambda body: len(body["messages"][1]["content"]) > 1,
        ),
    ],
)
def test_a_refused_request_is_refitted(with_key, upstream, model, refusal, refused):
    error = Answer(
        json.dumps({"message": refusal}).encode(), status=400, headers={"x-amzn-errortype": "ValidationException"}
    )
    upstream.answer = lambda asked: error if refused(asked.json) else reply([READ_TEXT], 9)
    body = request(
        said("user", "Go."), said("assistant", "Look.", use("a", "get_time")), said("user", result("a", "x"))
    )
    blocks, _ = converse(with_key, body, stream=True, model=model)
    assert [each["toolUse"]["name"] for each in blocks] == ["read_file"]
