"""Signed requests, through a real mitmdump and the in-process clients, to a Bedrock that checks each signature."""

import asyncio
import hashlib
import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from datetime import datetime
from unittest.mock import patch

import anthropic
import httpx2
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

import toolmend
from agents.aws import KEY_ID, REGION, SECRET, SESSION_TOKEN, VARIABLES, is_signed_rightly
from tests.conftest import reverse, started
from tests.support import bedrock
from tests.support.bedrock import invoke_reply, reply, request, said, use
from tests.support.exchanges import MENDER, request_for
from tests.support.replies import Native
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer
from toolmend.mend import signing
from toolmend.mend.signing import Signature
from toolmend.proxy.recordings.compare import replay

CONVERSE = "/model/arn%3Aaws%3Abedrock%3Ar%3A1%3Aprofile%2Fm/converse"
SOUND = request()
UNANSWERED = request(said("user", "Go."), said("assistant", use("a", "Bash", command="ls")), said("user", "Stop."))
NO_TOOLS = Answer(b'{"message": "This model doesn\'t support tool use."}', status=400)
BAD_SIGNATURE = Answer(b'{"message": "The signature does not match."}', status=403)


def signed(url, document, *, key_id=KEY_ID, secret=SECRET, headers=()):
    """The body and the headers. Like Anthropic's SDK, this signs the length and the encodings too."""
    body = json.dumps(document).encode()
    fields = {"content-length": str(len(body)), "accept-encoding": "gzip", "idempotency-key": "once"}
    fields["x-amz-content-sha256"] = hashlib.sha256(body).hexdigest()
    asked = AWSRequest("POST", url, fields | dict(headers), body)
    SigV4Auth(Credentials(key_id, secret, SESSION_TOKEN), "bedrock", REGION).add_auth(asked)
    return body, {name.lower(): value for name, value in asked.headers.items()}


def script(upstream, *answers):
    """Gives the list of the requests to come."""
    waiting = iter(answers)
    upstream.answer = lambda asked: next(waiting) if is_right(asked) else BAD_SIGNATURE
    upstream.requests.clear()
    return upstream.requests


def is_right(asked):
    return is_signed_rightly(asked.path, asked.headers, asked.body)


@pytest.fixture(scope="module", autouse=True)
def credentials(tmp_path_factory):
    with patch.dict(os.environ, VARIABLES, HOME=str(tmp_path_factory.mktemp("home"))):
        yield


@pytest.fixture(autouse=True)
def nothing_looked_up(monkeypatch):
    monkeypatch.setattr(signing, "_keys", signing._Keys())


@pytest.fixture(scope="module")
def signing_proxy(credentials, tmp_path_factory):
    with ExitStack() as stack:
        running = started(stack, tmp_path_factory.mktemp("proxy"), [])
        yield running
        assert not any(each in running.log for each in ("Traceback", "a fault in toolmend", SECRET, SESSION_TOKEN))


@pytest.fixture(params=["proxy", "sync", "async"])
def post(request, signing_proxy):
    async def in_loop(url, body, headers):
        transport = toolmend.AsyncTransport(httpx2.AsyncHTTPTransport(), mender=MENDER.anew())
        async with httpx2.AsyncClient(transport=transport) as client:
            return await client.post(url, content=body, headers=headers)

    def send(url, body, headers):
        if request.param == "async":
            return asyncio.run(in_loop(url, body, headers))
        transport = httpx2.HTTPTransport(proxy=signing_proxy.url)
        if request.param == "sync":
            transport = toolmend.Transport(httpx2.HTTPTransport(), mender=MENDER.anew())
        with httpx2.Client(transport=transport) as client:
            return client.post(url, content=body, headers=headers)

    return send


@pytest.fixture
def url(upstream, request):
    """Each test has its own model, so that the shared proxy remembers nothing of it."""
    return upstream.url + CONVERSE.replace("%2Fm/", f"%2Fm{hashlib.sha256(request.node.name.encode()).hexdigest()}/")


def test_a_mended_request_is_signed_again(post, upstream, url):
    requests = script(upstream, reply([LS_TEXT]))
    response = post(f"{url}?b=2&a=1", *signed(f"{url}?b=2&a=1", UNANSWERED))
    assert response.json()["stopReason"] == "tool_use"
    assert [each.json["messages"][2]["content"][0]["toolResult"]["toolUseId"] for each in requests] == ["a"]


def test_a_sound_request_keeps_its_bytes_and_needs_no_credentials(post, upstream, url):
    requests = script(upstream, reply([LS_TEXT]))
    body, headers = signed(url, SOUND)
    assert post(url, body, headers).json()["stopReason"] == "tool_use"
    assert [(each.body, {name: each.headers[name] for name in headers}) for each in requests] == [(body, headers)]
    assert vars(signing._keys)["_next_lookup"] == 0


@pytest.mark.parametrize("size", [0, 5], ids=["whole", "streamed"])
@pytest.mark.parametrize("is_refused", [True, False], ids=["refit", "retry"])
def test_a_second_request_is_signed(post, upstream, url, is_refused, size):
    first = NO_TOOLS if is_refused else reply([Native("Bash", "{}")], size)
    second = reply([LS_TEXT if is_refused else Native("Bash", '{"command": "ls"}')], size)
    requests = script(upstream, first, second)
    blocks, _ = bedrock.read(post(url, *signed(url, SOUND)).content)
    assert ([each["toolUse"]["input"] for each in blocks], len(requests)) == ([{"command": "ls"}], 2)


@pytest.mark.parametrize(
    ("keys", "cause"), [({"secret": "another"}, "does not match"), ({"key_id": "OTHER"}, "other AWS credentials")]
)
def test_our_credentials_are_not_lent(post, upstream, url, keys, cause):
    requests = script(upstream)
    body, headers = signed(url, UNANSWERED, **keys)
    response = post(url, body, headers)
    assert [(each.body, each.headers["authorization"]) for each in requests] == [(body, headers["authorization"])]
    assert response.status_code == 403
    assert cause in response.headers["x-toolmend-hint"]


def test_a_signature_does_not_carry_over_to_another_body(post, upstream, url):
    requests = script(upstream)
    body, headers = signed(url, UNANSWERED)
    assert post(url, body.replace(b"Stop.", b"Halt."), headers).status_code == 403
    assert [b"toolResult" in each.body for each in requests] == [False]


def test_only_the_host_that_was_signed_for_gets_our_signature(post, upstream, url):
    requests = script(upstream, NO_TOOLS)
    body, headers = signed(url, UNANSWERED, headers={"host": bedrock.HOST})
    post(url, body, headers)
    assert [(each.body, each.headers["authorization"]) for each in requests] == [(body, headers["authorization"])]


@pytest.mark.parametrize(
    "first", [NO_TOOLS, reply([Native("Bash", "{}")]), reply([Native("Bash", "{}")], 5)], ids=["400", "whole", "stream"]
)
def test_the_first_reply_stands_if_no_second_request_can_be_signed(post, upstream, url, first):
    upstream.answer = first
    upstream.requests.clear()
    response = post(url, *signed(url, SOUND, key_id="OTHER"))
    assert (response.status_code, len(upstream.requests)) == (first.status, 1)
    if first is NO_TOOLS:
        assert "other AWS credentials" in response.headers["x-toolmend-hint"]
    else:
        assert [each["toolUse"]["input"] for each in bedrock.read(response.content)[0]] == [{}]


def test_the_report_of_a_request_that_was_not_resent_says_why(upstream, url):
    reports = []
    upstream.answer = NO_TOOLS
    body, headers = signed(url, SOUND, key_id="OTHER")
    with toolmend.http_client(on_report=reports.append, trust_env=False) as client:
        client.post(url, content=body, headers=headers)
    (report,) = reports
    assert [each.status for each in report.attempts] == [400]
    assert "refit" not in [each.rule for each in report.repairs]
    assert [each.rpartition(": ")[2] for each in report.warnings] == [
        "the client has other AWS credentials than toolmend"
    ]


@pytest.mark.parametrize("stream", [False, True])
def test_anthropics_sdk_is_mended_both_ways(upstream, stream):
    requests = script(upstream, invoke_reply([LS_TEXT], 5 * stream))
    call = {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "ls"}}
    turns = [("user", "Go."), ("assistant", [call]), ("user", "Stop.")]
    asked = {"model": "us.anthropic.claude-sonnet-4-6", "max_tokens": 99, "tools": request_for("anthropic")["tools"]}
    asked["messages"] = [{"role": role, "content": content} for role, content in turns]
    client = toolmend.http_client(trust_env=False)
    with anthropic.AnthropicBedrock(base_url=upstream.url, max_retries=0, http_client=client) as sdk:
        if stream:
            with sdk.messages.stream(**asked) as events:
                message = events.get_final_message()
        else:
            message = sdk.messages.create(**asked)
    assert ([each.input for each in message.content], message.stop_reason) == ([{"command": "ls"}], "tool_use")
    assert requests[0].json["messages"][2]["content"][0]["tool_use_id"] == "a"


@pytest.mark.parametrize("name", ["talk.yaml", "talk.mitm"])
def test_saved_flows_hold_no_secret_and_replay_without_credentials(start_proxy, upstream, tmp_path, name):
    def replies(proxy):
        exchanges = [(UNANSWERED, KEY_ID), (SOUND, KEY_ID), (UNANSWERED, "OTHER"), (SOUND, "OTHER")]
        for number, (document, key_id) in enumerate(exchanges):
            url = f"{proxy.url}/model/m{number}/converse"
            body, headers = signed(url, document, key_id=key_id, headers={"host": bedrock.HOST})
            response = httpx2.post(url, content=body, headers=headers, trust_env=False)
            yield response.status_code, response.headers.get("x-toolmend-hint"), response.content

    file = tmp_path / name
    answers = iter([reply([f"{SESSION_TOKEN} {SECRET}"]), NO_TOOLS, reply([LS_TEXT]), NO_TOOLS, NO_TOOLS])
    upstream.answer = lambda _: next(answers)
    live = list(replies(start_proxy("-w", file)))
    start_proxy.stop()
    assert [(status, bool(hint)) for status, hint, _ in live] == [(200, False)] * 2 + [(400, True)] * 2
    assert not any(each.encode() in file.read_bytes() for each in (SECRET, SESSION_TOKEN, KEY_ID, "Signature="))
    with without_credentials():
        assert [each.differs for each in replay(file, MENDER)] == [()] * 4
        assert list(replies(start_proxy("--set", f"toolmend_replay={file}")))[1:] == live[1:]


@contextmanager
def without_credentials(**more):
    with patch.dict(os.environ, more):
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
            del os.environ[name]
        yield


def signature(body=None, headers=None):
    if not headers:
        body, headers = signed(f"https://{bedrock.HOST}{CONVERSE}", SOUND)
    return Signature(bedrock.HOST, CONVERSE, headers, body, (bedrock.HOST, 443))


def test_the_date_moves_on_from_the_clients_own():
    """So a retry after a slow reply is in time, and an old request is not made valid."""
    with patch("botocore.auth.get_current_datetime", return_value=datetime(2020, 1, 1, 23, 59)):
        body, headers = signed(f"https://{bedrock.HOST}{CONVERSE}", SOUND)
    with patch("time.monotonic", return_value=1000.0):
        old = signature(body, dict(headers))
    assert old.verify() == ""
    with patch("time.monotonic", return_value=1600.0):
        old.renew(headers, body)
    assert headers["x-amz-date"] == "20200102T000900Z"
    assert f"{KEY_ID}/20200102/{REGION}/bedrock/" in headers["authorization"]
    assert signature(body, headers).verify() == ""


def test_headers_that_only_other_sdks_sign_are_verified():
    class JavaScript(SigV4Auth):
        def canonical_headers(self, headers):
            return f":authority:{bedrock.HOST}\nuser-agent:a b\nx-amz-date:{headers['x-amz-date']}"

        def signed_headers(self, headers):
            return ":authority;user-agent;x-amz-date"

    asked = AWSRequest("POST", f"https://{bedrock.HOST}{CONVERSE}", {"user-agent": "a  b"}, b"{}")
    JavaScript(Credentials(KEY_ID, SECRET), "bedrock", REGION).add_auth(asked)
    assert signature(b"{}", {name.lower(): value for name, value in asked.headers.items()}).verify() == ""


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"authorization": "AWS4-ECDSA-P256-SHA256 Credential=a"}, "only an AWS4-HMAC-SHA256 signature"),
        ({"x-amz-date": "yesterday"}, "malformed"),
    ],
)
def test_a_signature_of_another_form_is_left_alone(change, cause):
    body, headers = signed(f"https://{bedrock.HOST}{CONVERSE}", SOUND)
    assert cause in signature(body, headers | change).verify()


def test_a_missing_extra_or_missing_credentials_are_named():
    with patch.dict(sys.modules, {"botocore.session": None}):
        assert "install toolmend[aws]" in signature().verify()
    with without_credentials():
        assert "found no AWS credentials" in signature().verify()


def test_a_broken_credentials_file_is_not_quoted(tmp_path):
    (tmp_path / "credentials").write_text(f"aws_secret_access_key = {SECRET}\n")
    with without_credentials(AWS_SHARED_CREDENTIALS_FILE=str(tmp_path / "credentials")):
        assert signature().verify().endswith("toolmend could not load AWS credentials (ConfigParseError)")


def test_rotated_credentials_are_found_after_a_pause(tmp_path):
    file = tmp_path / "credentials"
    profile = "[default]\naws_access_key_id = {}\naws_secret_access_key = {}\n".format
    with without_credentials(AWS_SHARED_CREDENTIALS_FILE=str(file)), patch("time.monotonic") as clock:
        clock.side_effect = [0, 0, 0, 1]  # The lookup takes a second.
        file.write_text(profile("OLD", "old"))
        assert "other AWS credentials" in signature().verify()
        file.write_text(profile(KEY_ID, SECRET))
        clock.side_effect = None
        clock.return_value = 10
        assert "other AWS credentials" in signature().verify()
        clock.return_value = 30
        assert signature().verify() == ""


def test_a_slow_lookup_keeps_no_other_request_waiting(upstream, tmp_path):
    """The program that gives the credentials waits until another request has been through the proxy."""
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    (tmp_path / "config").write_text(f"[default]\ncredential_process = cat {pipe}\n")
    script(upstream, reply(["First."]), reply(["Second."]))

    async def both(url):
        async with httpx2.AsyncClient(trust_env=False) as client:

            def post(document):
                body, headers = signed(url, document)
                return client.post(url, content=body, headers=headers)

            waiting = asyncio.create_task(post(UNANSWERED))
            with await asyncio.to_thread(pipe.open, "w") as program:
                first = await post(SOUND)
                json.dump({"Version": 1, "AccessKeyId": KEY_ID, "SecretAccessKey": SECRET}, program)
            return [bedrock.read(each.content)[0] for each in (first, await waiting)]

    with without_credentials(AWS_CONFIG_FILE=str(tmp_path / "config")), ExitStack() as stack:
        proxy = started(stack, tmp_path, reverse(upstream))
        assert asyncio.run(both(proxy.url + CONVERSE)) == [[{"text": "First."}], [{"text": "Second."}]]
    assert b"toolResult" in upstream.requests[-1].body


@pytest.mark.slow
def test_botocore_is_not_imported_at_the_start():
    program = "import sys, toolmend.proxy.addon, toolmend.transport; sys.exit('botocore' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
