"""The one reader of providers' errors."""

import json

import pytest

from tests.support.exchanges import exchange
from tests.support.replies import chunk, sse
from tests.support.tools import LS_TEXT
from toolmend.mend.reply_ends import ReplyEnds
from toolmend.report import Kind, Report
from toolmend.wire.chat import CHAT
from toolmend.wire.errors import error_in, read_error

ERROR = {"message": "Slow down.", "code": "rate_limit_exceeded", "param": "tools[0]"}


def read(said):
    return read_error(json.dumps(said).encode())


def routed(said):
    return {"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": json.dumps(said)}}}


@pytest.mark.parametrize("said", [ERROR, {"error": ERROR}, [{"error": ERROR}], {"type": "error", "error": ERROR}])
def test_an_error_object_is_found(said):
    error = read(said)
    assert (error.message, error.code, error.status) == ("Slow down.", "rate_limit_exceeded", 429)
    assert (error.param, error.fields) == ("tools[0]", ERROR)


def test_a_router_relays_the_error_behind_it():
    error = read(routed({"error": ERROR}))
    assert (error.message, error.status, error.param) == ("Provider returned error: Slow down.", 400, "tools[0]")
    assert error.relayed.fields == ERROR
    assert read({"error": {"message": json.dumps({"error": ERROR})}}).message == "Slow down."


def test_a_chain_of_routers_is_followed_only_so_far():
    said = {"error": ERROR}
    for _ in range(200):
        said = {"message": "Relayed.", "metadata": {"raw": said}}
    assert read(said).relayed.relayed.relayed.relayed is None


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"", ""),
        (b"null", ""),
        (b"{}", ""),
        (b" No.\n", "No."),
        (b'"No."', "No."),
        (b'\xef\xbb\xbf{"detail": "No."}', "No."),
        (b"No\xff", "No\ufffd"),
        (b'{"detail":[{"loc":["body"]}]}', '{"detail":[{"loc":["body"]}]}'),
    ],
)
def test_any_body_is_read(body, message):
    assert read_error(body).message == message


@pytest.mark.parametrize(
    "event",
    [
        None,
        [],
        {"error": None},
        {"error": {}},
        {"type": "response.completed", "response": {"error": None}},
        {"choices": [{"error": None, "delta": {"content": '{"error": "x"}'}}]},
        {"content": [{"type": "tool_use", "input": {"error": "x"}}]},
    ],
)
def test_a_sound_event_is_no_error(event):
    assert error_in(event) is None


every_form = pytest.mark.parametrize(
    "form",
    [
        b'data: {"error": %s}\n\n',
        b'data: {"object": "error", "code": "rate_limit_exceeded", "x": %s}\n\n',
        b'data: {"choices": [{"index": 0, "delta": {}, "error": %s}]}\n\n',
        b'data: [{"error": %s}]\n\n',
        b"event: error\ndata: %s\n\n",
        b"error: %s\n\n",
        b'{"error": %s}\n',
    ],
)


@every_form
def test_an_error_in_a_stream_is_not_taken_for_an_empty_reply(form):
    body = sse([chunk({"role": "assistant"})])[0] + form % json.dumps(ERROR).encode()
    begun = exchange("openai-chat")
    stream = begun.reply_stream("text/event-stream")
    assert stream.feed(body) + stream.close() == body
    ends, unread = ReplyEnds(), Report()
    ends.feed(body)
    ends.note_failure(unread, CHAT, "text/event-stream")
    for report in (begun.report, unread):
        assert "reply: the provider sent an error (rate_limit_exceeded)" in report.errors
        assert not report.has_error(Kind.EMPTY)


@every_form
def test_no_call_is_lifted_from_a_reply_that_an_error_broke_off(form):
    error = (form % json.dumps(ERROR).encode()).rstrip() + b"\n\n"
    body = sse([chunk({"content": LS_TEXT.removesuffix("</tool_call>")})])[0] + error + b"data: [DONE]\n\n"
    stream = exchange("openai-chat").reply_stream("text/event-stream")
    assert stream.feed(body) + stream.close() == body
