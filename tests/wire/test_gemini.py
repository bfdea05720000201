"""What is particular to Gemini."""

import json

import pytest

from tests.support.exchanges import MENDER, events_in, exchange, mended
from tests.support.replies import gemini, sse
from tests.support.tools import LS_TEXT, TOOLS
from tests.support.upstream import Answer
from toolmend.wire.history import NO_SIGNATURE

LS_PART = {"functionCall": {"name": "Bash", "args": {"command": "ls"}}}
GOOGLE = "generativelanguage.googleapis.com"


def parts_of(replies):
    return [part for each in replies for part in each["candidates"][0]["content"]["parts"]]


@pytest.mark.parametrize("lead", ["", 'Now "}" \\ '])
def test_the_json_array_stays_an_array(lead):
    _, events = gemini([lead + LS_TEXT], 4, False)
    body = ("[" + ",\r\n".join(json.dumps(each, indent=2) for each in events) + "\n]").encode()
    stream = exchange("gemini").reply_stream("application/json")
    parts = parts_of(json.loads(b"".join(stream.feed(bytes([byte])) for byte in body) + stream.close()))
    assert ("".join(part.get("text", "") for part in parts), parts[-1]) == (lead, LS_PART)


@pytest.mark.parametrize(
    "url",
    [
        "https://europe-west4-aiplatform.googleapis.com/v1/projects/p/locations/l/publishers/google/models/m:generateContent",
        f"https://{GOOGLE}/v1beta/models/m%3AgenerateContent?key=k",
    ],
)
def test_other_paths_and_snake_case_keys(url):
    declared = {"name": "Bash", "parameters": {"type": "OBJECT", "properties": {"timeout": {"type": "INTEGER"}}}}
    begun = MENDER.exchange(url, json.dumps({"contents": [], "tools": {"function_declarations": [declared]}}).encode())
    part = {"function_call": {"name": "bash", "args": {"timeout": "5"}}, "thought_signature": "c2ln"}
    out = begun.mend_reply(
        json.dumps({"candidates": [{"content": {"parts": [part]}, "finish_reason": "STOP"}]}).encode()
    )
    assert parts_of([json.loads(out)]) == [{**part, "function_call": {"name": "Bash", "args": {"timeout": 5}}}]
    assert [each.rule for each in begun.report.repairs] == ["mend_calls"]


def test_the_code_assist_envelope():
    contents = [{"role": "user", "parts": [{"text": "Go."}]}, {"role": "model", "parts": [LS_PART]}]
    request = {
        "model": "gemini-3-pro",
        "project": "p",
        "request": {"contents": contents, "tools": [{"functionDeclarations": TOOLS}]},
    }
    begun = MENDER.exchange(
        "https://cloudcode-pa.googleapis.com/v1internal:streamGenerateContent?alt=sse", json.dumps(request).encode()
    )
    assert json.loads(begun.request)["request"]["contents"][1]["parts"] == [
        {**LS_PART, "thoughtSignature": NO_SIGNATURE}
    ]
    events = [{"response": each, "traceId": "t"} for each in gemini([LS_TEXT], 9, False)[1]]
    (out,) = events_in(mended(begun, Answer(sse(events), "text/event-stream")))
    assert (parts_of([out["response"]]), out["traceId"]) == ([LS_PART], "t")


def malformed(message):
    return json.dumps(
        {"candidates": [{"content": {}, "finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": message}]}
    ).encode()


@pytest.mark.parametrize("attempt", ['print(default_api.Bash(command="ls"))\n', "call:default_api:Bash{command:ls}"])
def test_a_complete_malformed_call_is_recovered(attempt):
    (candidate,) = json.loads(exchange("gemini").mend_reply(malformed(f"Malformed function call: {attempt}")))[
        "candidates"
    ]
    assert candidate == {"content": {"role": "model", "parts": [LS_PART]}, "finishReason": "STOP"}


@pytest.mark.parametrize(
    "attempt",
    [
        'print(default_api.Bash(command="rm -r',
        'print(default_api.Bash(command="ls")',
        "rm(a=1)",
        'Bash(command="ls")\nx = 1',
        "",
    ],
)
def test_any_other_malformed_call_passes_as_it_came(attempt):
    begun, body = exchange("gemini"), malformed(f"Malformed function call: {attempt}")
    assert begun.mend_reply(body) == body
    assert not begun.report.valid


def test_a_signed_text_part_outlives_its_text():
    body = {
        "candidates": [{"content": {"parts": [{"text": LS_TEXT, "thoughtSignature": "c2ln"}]}, "finishReason": "STOP"}]
    }
    out = exchange("gemini").mend_reply(json.dumps(body).encode())
    assert parts_of([json.loads(out)]) == [{"text": "", "thoughtSignature": "c2ln"}, LS_PART]


def test_mode_none_lifts_nothing():
    body = json.dumps(gemini([LS_TEXT], 1, False)[0]).encode()
    assert exchange("gemini", tool_config={"function_calling_config": {"mode": "NONE"}}).mend_reply(body) == body
