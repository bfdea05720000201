"""Anthropic's models behind Bedrock's InvokeModel."""

import base64
import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.bedrock import EVENT_STREAM, HOST, KEY, events_in, frame, invoke_reply
from tests.support.bedrock import INVOKE_REQUEST as REQUEST
from tests.support.exchanges import MENDER, body_of
from tests.support.flow_files import read_flows
from tests.support.recordings import flow_of, recorded, saved
from tests.support.replies import TOKENS, Native, Thought, reply
from tests.support.second_requests import talk
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer
from toolmend import Mender
from toolmend.proxy.recordings.compare import replay
from toolmend.proxy.recordings.recording import Recording
from toolmend.proxy.recordings.redaction import redacted_copy
from toolmend.report import Kind
from toolmend.wire.bedrock.invoke import ChunkStream
from toolmend.wire.protocols import protocol_for
from toolmend.wire.transcript import transcribe

PATH = "/model/us.anthropic.claude-sonnet-4-5-v1%3A0/invoke-with-response-stream"
PROFILE = "/model/arn:aws:bedrock:us-east-1:1:application-inference-profile%2Fabc/invoke"
LS = Native("Bash", '{"command": "ls"}')


def exchange(request=REQUEST, path=PATH):
    return MENDER.exchange(f"https://{HOST}{path}", json.dumps(request))


def messages_events(body):
    return [json.loads(base64.b64decode(each["chunk"]["bytes"])) for each in events_in(body)]


@pytest.mark.parametrize("size", [0, 4])
def test_what_needs_no_repair_passes_byte_for_byte(size):
    body = body_of(invoke_reply([Thought("Hm."), "Look: a < b.", LS], size))
    begun = exchange()
    assert (begun.request, begun.mend_reply(body)) == (json.dumps(REQUEST).encode(), body)
    assert (begun.report.model, begun.report.has_notes) == ("us.anthropic.claude-sonnet-4-5-v1:0", False)
    assert begun.report.reply_tool_call_count == 1


@given(st.integers(1, 30), st.integers(1, 400))
def test_a_stream_is_mended_as_that_of_messages_wherever_it_is_cut(size, chunk_size):
    parts = [Thought("Hm."), f"Søk.\n{LS_TEXT}"]
    body = body_of(invoke_reply(parts, size))
    stream = exchange().reply_stream(EVENT_STREAM)
    mended = b"".join(stream.feed(body[at : at + chunk_size]) for at in range(0, len(body), chunk_size))
    events = messages_events(mended + stream.close())
    plain = exchange(path="/v1/messages").mend_reply(body_of(reply("anthropic", parts, size)))
    assert events == [json.loads(line[6:]) for line in plain.splitlines() if line.startswith(b"data: ")]
    assert events[-2]["delta"]["stop_reason"] == "tool_use"


@pytest.mark.parametrize("damaged", [False, True])
def test_frames_that_come_one_by_one_give_the_same_with_few_of_them_parsed(damaged):
    frames = invoke_reply([f"{'Søk i mappen. ' * 30}\n{LS_TEXT}"], 4).body
    if damaged:
        frames[80] = frames[80].replace(b"abcdefgh", b"abcdefgi")
    stream = exchange().reply_stream(EVENT_STREAM)
    with patch.object(ChunkStream, "decode", autospec=True, side_effect=ChunkStream.decode) as decode:
        mended = b"".join(map(stream.feed, frames)) + stream.close()
    assert mended == exchange().mend_reply(b"".join(frames))
    assert decode.call_count < len(frames) / 3


def test_a_stream_that_stops_in_a_call_ends_with_an_exception():
    mended = exchange().mend_reply(b"".join(invoke_reply([LS_TEXT], 9).body[:5]))
    assert "the upstream ended its reply" in events_in(mended)[-1]["modelStreamErrorException"]["message"]


def test_the_upstreams_exception_passes_and_is_reported():
    failure = frame("throttlingException", {"message": "Too many tokens."}, "exception")
    body = b"".join([*invoke_reply(["Hello."], 3).body[:3], failure])
    begun = exchange()
    assert begun.mend_reply(body) == body
    assert begun.report.has_error(Kind.PROVIDER_ERROR)


@pytest.mark.parametrize("payload", [{"bytes": "abc"}, {"bytes": 1}, {"bytes": "W10="}, {"bytes": "é"}, {}])
def test_a_chunk_that_holds_no_event_passes(payload):
    first, *rest = invoke_reply(["Hello."], 3).body
    body = b"".join([first, frame("chunk", payload), *rest])
    begun = exchange()
    assert begun.mend_reply(body) == body
    assert not begun.report.has_error(Kind.FAULT)


def test_other_models_are_left_alone():
    assert protocol_for("/model/amazon.nova-pro-v1:0/invoke") is None
    unanswered = [{"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "Bash", "input": {}}]}]
    request = REQUEST | {"messages": [*unanswered, {"role": "user", "content": "Stop."}]}
    assert exchange(request, PROFILE).report.repairs
    del request["anthropic_version"]
    assert not exchange(request, PROFILE).report.has_notes


def test_a_rule_for_anthropics_protocol_holds(tmp_path):
    entry = {"when": {"protocol": "anthropic"}, "cap": {"max_tokens": 100}}
    rules = {"version": 1, "extends": "bedrock", "request": {"settings": {"short": entry}}}
    (tmp_path / "bedrock.yaml").write_text(json.dumps(rules))
    begun = Mender(tmp_path).exchange(f"https://{HOST}{PATH}", json.dumps(REQUEST | {"max_tokens": 900}))
    assert json.loads(begun.request)["max_tokens"] == 100


def test_the_model_is_asked_again_and_the_tokens_are_counted():
    answers = [invoke_reply(["Well. " * 200, Native("Bash", "{}")], 9), invoke_reply([LS], 9)]
    outcome = talk(PATH, json.dumps(REQUEST), answers)
    (said,) = transcribe(outcome.body)
    assert [json.loads(each.arguments) for each in said.calls] == [{"command": "ls"}]
    assert not outcome.requests[1].keys() & {"model", "stream"}
    assert [each.output_tokens for each in outcome.report.attempts] == [TOKENS, TOKENS]


def test_an_empty_stream_is_noticed():
    outcome = talk(PATH, json.dumps(REQUEST), [Answer(invoke_reply([], 9).body, EVENT_STREAM)], retries=0)
    assert outcome.report.has_error(Kind.EMPTY)


def test_a_saved_stream_hides_no_key_in_its_base64(tmp_path):
    answer = invoke_reply([f"The key is {KEY}.\n{LS_TEXT}"], 7)
    request = REQUEST | {"messages": [{"role": "user", "content": KEY}]}
    flow = recorded(flow_of(f"https://{HOST}{PATH}", request, {"authorization": f"Bearer {KEY}"}, answer))
    file = saved(tmp_path / "a.mitm", redacted_copy(flow))
    (flow,) = read_flows(file)
    texts = [transcribe(each)[0].text for each in (Recording.of(flow).first.body, flow.response.content)]
    assert texts == [f"The key is REDACTED.\n{LS_TEXT}", "The key is REDACTED.\n"]
    assert [each.differs for each in replay(file, MENDER)] == [()]
