"""How a reply ends, what it cost, and what the client hears when it goes wrong."""

import json

import pytest

from tests.bridge.talk import (
    ANTHROPIC,
    CHAT,
    GEMINI,
    GO,
    PATHS,
    RESPONSES,
    TRANSLATED,
    ask,
    chunks_of,
    events,
    hear,
    losses,
    read,
    relay,
)
from tests.support.replies import Native, chunk, reply, sse
from tests.support.tools import LS, LS_TEXT
from tests.support.upstream import Answer
from toolmend.bridge.translation import Translation
from toolmend.mend.stages import End
from toolmend.report import Report

pairs = pytest.mark.parametrize(("client", "upstream"), TRANSLATED)
streams = pytest.mark.parametrize("stream", [False, True])
from_chat = pytest.mark.parametrize("client", [ANTHROPIC, RESPONSES])
CALL = Native("Bash", '{"command":"ls"}')
HALF = Native("Bash", '{"command":"rm -r build/ca', "call_2")
CUT = {CHAT: "length", ANTHROPIC: "max_tokens", RESPONSES: "max_output_tokens"}
FILTERED = {CHAT: "content_filter", ANTHROPIC: "refusal", RESPONSES: "content_filter"}


def streamed(*events):
    return Answer(sse(events), "text/event-stream")


def candidate(*parts, **more):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **more}]}


def said(upstream, text, reason=None):
    return candidate({"text": text}, finishReason=reason) if upstream == GEMINI else chunk({"content": text}, reason)


@pairs
@streams
def test_finish_reasons(client, upstream, stream):
    def ending(answer):
        return hear(ask(client, upstream, stream=stream), answer).ending

    assert (
        ending(reply(upstream, ["Hi."], stream))
        == {CHAT: "stop", ANTHROPIC: "end_turn", RESPONSES: "completed"}[client]
    )
    assert (
        ending(reply(upstream, [CALL], stream))
        == {CHAT: "tool_calls", ANTHROPIC: "tool_use", RESPONSES: "completed"}[client]
    )
    assert ending(reply(upstream, ["Hi"], stream, cut=True)) == CUT[client]
    assert (
        ending(streamed(said(upstream, "Hi", "SAFETY" if upstream == GEMINI else "content_filter"))) == FILTERED[client]
    )
    assert ending(streamed(said(upstream, "Hi", "OTHER"))) is None


@pytest.mark.parametrize("client", PATHS)
def test_a_blocked_prompt(client):
    crossing = ask(client, GEMINI)
    assert hear(crossing, Answer(b'{"promptFeedback": {"blockReason": "SAFETY"}}')).ending == FILTERED[client]
    assert "the upstream blocked the prompt: SAFETY" in crossing.report.warnings


def test_a_stop_sequence_is_named_if_the_upstream_names_it():
    last = chunk({"content": "Hi"}, "stop")
    last["choices"][0]["stop_reason"] = "END"
    message = json.loads(relay(ask(ANTHROPIC, CHAT, stop_sequences=["END"]), sse([last])))
    assert (message["stop_reason"], message["stop_sequence"]) == ("stop_sequence", "END")


@pairs
@streams
def test_usage(client, upstream, stream):
    details = {"prompt_tokens_details": {"cached_tokens": 60}, "completion_tokens_details": {"reasoning_tokens": 20}}
    chat = {"prompt_tokens": 100, "completion_tokens": 30, "total_tokens": 130, **details}
    gemini = {
        "promptTokenCount": 100,
        "cachedContentTokenCount": 60,
        "candidatesTokenCount": 10,
        "thoughtsTokenCount": 20,
    }
    counted = {"usageMetadata": gemini} if upstream == GEMINI else {"choices": [], "usage": chat}
    crossing = ask(client, upstream, stream=stream, stream_options={"include_usage": True})
    assert (
        hear(crossing, streamed(said(upstream, "Hi.", "STOP"), counted)).usage
        == {
            CHAT: chat,
            ANTHROPIC: {
                "input_tokens": 40,
                "cache_read_input_tokens": 60,
                "cache_creation_input_tokens": 0,
                "output_tokens": 30,
            },
            RESPONSES: {
                "input_tokens": 100,
                "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 0},
                "output_tokens": 30,
                "output_tokens_details": {"reasoning_tokens": 20},
                "total_tokens": 130,
            },
        }[client]
    )


def test_usage_in_other_forms():
    last = chunk({"content": "Hi."}, "stop")
    assert hear(crossing := ask(RESPONSES, CHAT), streamed(last)).usage["total_tokens"] == 0
    assert "counted no tokens" in crossing.report.warnings[0]
    last["choices"][0]["usage"] = {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 9}
    assert hear(ask(RESPONSES, CHAT), streamed(last)).usage["output_tokens"] == 4


@pairs
def test_prose_is_not_delayed(client, upstream):
    stream = ask(client, upstream, stream=True, tools=[]).reply_stream("text/event-stream")
    assert all(word.encode() in stream.feed(sse([said(upstream, word)])[0]) for word in ("One", " two"))


@pairs
def test_a_keep_alive_is_sent_only_in_an_open_stream(client, upstream):
    stream = ask(client, upstream, stream=True).reply_stream("text/event-stream")
    stream.feed(sse([said(upstream, "One")])[0])
    assert stream.keep_alive().startswith(
        {ANTHROPIC: b"event: ping", RESPONSES: b"event: response.in_"}.get(client, b":")
    )
    stream.end(End.COMPLETE, "")
    assert stream.keep_alive() == ask(client, upstream).reply_stream("").keep_alive() == b""


@from_chat
@streams
def test_a_call_that_the_token_limit_cut_is_left_out(client, stream):
    crossing = ask(client, CHAT, stream=stream)
    heard = hear(crossing, reply(CHAT, [CALL, HALF], 4 * stream, cut=True))
    assert (heard.calls, heard.ending, crossing.report.valid) == ([LS], CUT[client], False)


@streams
@pytest.mark.parametrize("fields", [{}, {"tools": []}, {"model": "openai/gpt-5"}], ids=str)
def test_done_in_the_middle_of_a_call_is_an_error(stream, fields):
    *frames, _finish, _usage, done = reply(CHAT, [CALL, HALF], 4).body
    crossing = ask(ANTHROPIC, CHAT, stream=stream, **fields)
    heard = read(crossing, relay(crossing, [*frames, done]))
    assert (heard.calls, heard.error["type"]) == ([], "api_error")


@from_chat
@streams
def test_a_finish_reason_does_not_make_half_a_call_whole(client, stream):
    heard = hear(crossing := ask(client, CHAT, stream=stream), reply(CHAT, [HALF], 4 * stream))
    assert (heard.calls, heard.ending, crossing.report.valid) == ([], CUT[client], False)


@from_chat
@streams
def test_a_call_with_unreadable_arguments_becomes_text(client, stream):
    heard = hear(crossing := ask(client, CHAT, stream=stream), reply(CHAT, [Native("Bash", "?! }")], 4 * stream))
    assert (heard.calls, heard.text, crossing.report.valid) == ([], "[Unreadable call to Bash: ?! }]", False)


@from_chat
def test_done_stands_in_for_a_finish_reason_after_whole_calls(client):
    *frames, _finish, _usage, done = reply(CHAT, [CALL], 4).body
    crossing = ask(client, CHAT, stream=True)
    assert read(crossing, relay(crossing, [*frames, done])).calls == [LS]


@pytest.mark.parametrize("client", PATHS)
def test_a_malformed_call_is_recovered_or_an_error(client):
    def heard(attempt):
        ending = {"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": f"Malformed function call: {attempt}"}
        return hear(ask(client, GEMINI, stream=True), streamed(candidate(**ending)))

    assert heard("print(default_api.Bash(command='ls'))").calls == [LS]
    assert "MALFORMED_FUNCTION_CALL" in heard("print(default_api.Bash(command='l").error["message"]


def test_gemini_cannot_be_told_to_make_one_call():
    crossing = ask(RESPONSES, GEMINI, parallel_tool_calls=False)
    assert hear(crossing, reply(GEMINI, [CALL, Native("get_time", "{}")])).calls == [LS]
    assert "1 calls after the first" in losses(crossing)


def test_a_part_without_a_form_is_reported():
    crossing = ask(ANTHROPIC, GEMINI)
    assert (
        hear(
            crossing, streamed(candidate({"text": "See."}, {"inlineData": {"data": "aW1n"}}, finishReason="STOP"))
        ).text
        == "See."
    )
    assert losses(crossing) == "not translated: reply.inlineData"


@pairs
@streams
@pytest.mark.parametrize(
    "frame",
    [
        b'data: {"error": {"code": 429, "message": "Slow down.", "status": "RESOURCE_EXHAUSTED"}}\n\n',
        b'{\n  "error": {"code": 429, "message": "Slow down."}\n}\n',
        b'data: [{"error": {"code": "429", "message": "Slow down."}}]\n\n',
        b'data: {"error": {"code": "rate_limit_exceeded", "message": "Slow down."}}\n\n',
        b'error: {"code": 429, "message": "Slow down."}\n\n',
        b'event: error\ndata: {"type": "rate_limit_error", "message": "Slow down."}\n\n',
    ],
)
def test_an_error_in_mid_reply_keeps_its_status_and_gives_no_call(client, upstream, stream, frame):
    crossing = ask(client, upstream, stream=stream)
    heard = read(crossing, relay(crossing, [*sse([said(upstream, f"Hi.\n{LS_TEXT}")]), frame]))
    assert (heard.calls, heard.error["type"], heard.error["message"]) == ([], "rate_limit_error", "Slow down.")
    assert (heard.error.get("status"), crossing.failed_with) == ((429, None) if stream else (None, 429))
    assert "Slow down" not in str(crossing.report.errors)


def test_codex_reads_the_code_of_a_failed_response():
    def code(**error):
        return events(relay(ask(RESPONSES, GEMINI, stream=True), sse([{"error": error}])))[-1]["response"]["error"][
            "code"
        ]

    assert code(code=429, message="Slow down.", status="RESOURCE_EXHAUSTED") == "rate_limit_exceeded"
    assert (
        code(code=400, message="The input exceeds the maximum number of tokens allowed.") == "context_length_exceeded"
    )


@pairs
@streams
@pytest.mark.parametrize(
    "body",
    [b"", b"{}", b"[]", b"null", b"<html>Sign in</html>", b"data: [DONE]\n\n", b'{"choices": [], "candidates": []}'],
)
def test_a_reply_that_says_nothing_is_an_error(client, upstream, stream, body):
    assert (
        hear(crossing := ask(client, upstream, stream=stream), Answer(body)).error["message"].startswith("toolmend: ")
    )
    assert not crossing.report.valid


@pairs
@pytest.mark.parametrize("flood", ["one frame", "text", "calls"])
def test_what_is_held_has_a_limit(client, upstream, flood):
    request = {"input" if client == RESPONSES else "messages": [GO]}
    stream = Translation(client, upstream, request, "m", Report(), held_bytes=1000).reply("text/event-stream")
    call = chunks_of(reply(upstream, [CALL, "x"], 99))[upstream == CHAT]
    piece = {"one frame": b"data: x", "text": sse([said(upstream, "x")])[0], "calls": call}[flood]
    assert "limits.held_bytes" in json.loads(b"".join(stream.feed(piece) for _ in range(200)))["error"]["message"]
