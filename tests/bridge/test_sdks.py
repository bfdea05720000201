"""Pairs of protocols through a real `toolmend serve`, with the official SDKs and an upstream that refuses wrong requests."""

import json
import threading
from dataclasses import dataclass

import anthropic
import httpx
import openai
import pytest
from google import genai

from agents import refusals, streams
from tests.bridge.talk import (
    ANTHROPIC,
    CHAT,
    DECLARED,
    GEMINI,
    GO,
    MODELS,
    PATHS,
    TRANSLATED,
    answers,
    history_key,
    past_turn,
)
from tests.support.commands import PATIENCE, serving
from tests.support.replies import TOKENS, Native, Thought, chunk, reply, sse
from tests.support.sdks import anthropic_client, called, chat_completion, gemini_client, openai_client
from tests.support.tools import LS, LS_TEXT, READ
from tests.support.upstream import Answer
from toolmend.proxy.launch.process import reserved_port

six_pairs = pytest.mark.parametrize(("client", "provider"), [*TRANSLATED, (CHAT, CHAT)])
translated = pytest.mark.parametrize(("client", "provider"), TRANSLATED)
both_ways = pytest.mark.parametrize("stream", [False, True])
API_ERRORS = (openai.APIError, anthropic.APIError)
SSE = "text/event-stream"


@pytest.fixture(scope="module")
def url(upstream, tmp_path_factory):
    addresses = ["--upstream", f"gemini={upstream.url}/v1beta", "--upstream", f"qwen={upstream.url}/v1"]
    keys = {"GEMINI_API_KEY": "gemini-key", "DASHSCOPE_API_KEY": "qwen-key", "TOOLMEND_ACCESS_TOKEN": ""}
    with reserved_port() as port, serving(tmp_path_factory.mktemp("gateway"), "--port", port, *addresses, **keys):
        yield f"http://127.0.0.1:{port}"


@dataclass
class Turn:
    text: str
    calls: dict  # By their ids.
    tokens: int
    echo: list  # The SDK's own objects, as a program sends them back.


def turn(url, client, model, stream, history=(GO,)):
    request = {"model": model, history_key(client): list(history), "tools": DECLARED[client]}
    if client == CHAT:
        usage = {"stream_options": {"include_usage": True}} if stream else {}
        completion = chat_completion(openai_client(url), stream, **request, **usage)
        message = completion.choices[0].message
        calls = {each.id: called(each.function.name, each.function.arguments) for each in message.tool_calls or []}
        assert completion.choices[0].finish_reason == ("tool_calls" if calls else "stop")
        return Turn(message.content or "", calls, completion.usage.completion_tokens, [message])
    if client == ANTHROPIC:
        request |= {"max_tokens": 2000, "thinking": {"type": "adaptive"}}
        if stream:
            with anthropic_client(url).messages.stream(**request) as live:
                message = live.get_final_message()
        else:
            message = anthropic_client(url).messages.create(**request)
        calls = {each.id: called(each.name, each.input) for each in message.content if each.type == "tool_use"}
        assert message.stop_reason == ("tool_use" if calls else "end_turn")
        text = "".join(each.text for each in message.content if each.type == "text")
        return Turn(text, calls, message.usage.output_tokens, [{"role": "assistant", "content": message.content}])
    if stream:
        with openai_client(url).responses.stream(**request) as live:
            response = live.get_final_response()
    else:
        response = openai_client(url).responses.create(**request)
    calls = {
        each.call_id: called(each.name, each.arguments) for each in response.output if each.type == "function_call"
    }
    return Turn(response.output_text, calls, response.usage.output_tokens, response.output)


def opening(provider, stream):
    """Reasoning and two calls, the first with Gemini's signature."""
    parts = [
        Thought("Hm."),
        *(Native(each["name"], json.dumps(each["arguments"]), each["name"]) for each in (READ, LS)),
    ]
    answer = reply(provider, parts, 5 * stream)
    if provider == GEMINI:
        plain = b'{"functionCall": {"name": "read_file"'
        signed = b'{"thoughtSignature": "c2ln", ' + plain[1:]
        answer.body = (
            [each.replace(plain, signed) for each in answer.body] if stream else answer.body.replace(plain, signed)
        )
    return answer


@six_pairs
@both_ways
@pytest.mark.parametrize("keeps", ["all", "calls"])
def test_a_tool_loop(url, upstream, client, provider, stream, keeps):
    upstream.answer = opening(provider, stream)
    first = turn(url, client, MODELS[provider], stream)
    assert (list(first.calls.values()), first.tokens) == ([READ, LS], TOKENS)

    results = dict(zip(first.calls, ("The file.", "The list."), strict=True))
    past = [*first.echo, *answers(client, results)] if keeps == "all" else past_turn(client, first.calls, results)
    upstream.answer = reply(provider, ["Both read."], 5 * stream)
    second = turn(url, client, MODELS[provider], stream, [GO, *past])
    assert (second.text, second.calls) == ("Both read.", {})

    received = upstream.requests[-1]
    if provider == GEMINI:
        verb = "streamGenerateContent?alt=sse" if stream else "generateContent"
        assert (received.path, list(refusals.gemini(received.json))) == (f"/v1beta/models/gemini-3-pro:{verb}", [])
        _, calls, answered = (each["parts"] for each in received.json["contents"])
        assert [each.get("thoughtSignature") for each in calls] == ["c2ln", None]
        assert [each["functionResponse"]["response"]["output"] for each in answered] == list(results.values())
    else:
        _, calls, *answered = received.json["messages"]
        assert client == CHAT or list(refusals.chat(received.json)) == []
        assert calls.get("reasoning_content") == ("Hm." if keeps == "all" else None)
        assert {each["tool_call_id"]: each["content"] for each in answered} == results


@six_pairs
@both_ways
def test_a_call_in_text_is_lifted(url, upstream, client, provider, stream):
    upstream.answer = reply(provider, [f"Looking.\n{LS_TEXT}"], 3 * stream)
    seen = turn(url, client, MODELS[provider], stream)
    assert (seen.text.strip(), list(seen.calls.values())) == ("Looking.", [LS])


def test_tool_code_in_a_gemini_stream_becomes_tool_use_events(url, upstream):
    text = 'Let me see.\n```tool_code\nprint(default_api.read_file(path="a.txt", limit=5))\n```'
    upstream.answer = Answer([each.encode() for each in streams.gemini(text, 1)], SSE)
    request = {"model": "gemini/gemini-pro", "max_tokens": 99, "messages": [GO], "tools": DECLARED[ANTHROPIC]}
    events = list(anthropic_client(url).messages.create(**request, stream=True))
    for event in events:
        type(event).model_validate(event.to_dict())
    start, delta, stop, ending, last = events[-5:]
    assert (start.index, start.content_block.type, start.content_block.name) == (1, "tool_use", "read_file")
    assert (delta.index, json.loads(delta.delta.partial_json)) == (1, {"path": "a.txt", "limit": 5})
    assert (stop.type, ending.delta.stop_reason, last.type) == ("content_block_stop", "tool_use", "message_stop")
    assert (
        "".join(each.delta.text for each in events[:-5] if each.type == "content_block_delta").strip() == "Let me see."
    )


def test_every_responses_event_fits_the_sdks_types(url, upstream):
    upstream.answer = reply(CHAT, [Thought("Hm."), "Hi.", Native("get_time", "{}")], 2)
    events = list(openai_client(url).responses.create(model=MODELS[CHAT], input="Go.", stream=True))
    assert [type(each).model_validate(each.to_dict()).type for each in events][-1] == "response.completed"


@pytest.mark.parametrize("client", PATHS)
def test_a_model_without_tools_is_told_of_them_in_its_prompt(url, upstream, client):
    upstream.answer = reply(GEMINI, [LS_TEXT], 4)
    first = turn(url, client, "gemini/gemma-3-27b-it", True)
    assert list(first.calls.values()) == [LS]
    upstream.answer = reply(GEMINI, ["Done."], 4)
    turn(
        url,
        client,
        "gemini/gemma-3-27b-it",
        True,
        [GO, *first.echo, *answers(client, dict.fromkeys(first.calls, "a.txt"))],
    )
    received = upstream.requests[-1]
    assert ("tools" in received.json, b"functionCall" in received.body, b"a.txt" in received.body) == (
        False,
        False,
        True,
    )


def test_one_protocol_on_both_sides_passes_byte_for_byte(url, upstream):
    upstream.answer = reply(CHAT, [Thought("Hm."), "Hi."], 2)
    request = {"model": MODELS[CHAT], "messages": [GO], "tools": DECLARED[CHAT], "n": 2, "max_tokens": 10**6}
    assert httpx.post(url + PATHS[CHAT], json=request, timeout=PATIENCE).content == b"".join(upstream.answer.body)
    assert upstream.requests[-1].json == request | {"model": "qwen3-coder-plus"}


@translated
def test_text_arrives_while_the_upstream_still_writes(url, upstream, client, provider):
    heard, frames = threading.Event(), reply(provider, ["Long prose. " * 200], 1200).body

    def slowly():
        yield from frames[: 1 + (provider == CHAT)]
        assert heard.wait(PATIENCE)
        yield from frames[1 + (provider == CHAT) :]

    upstream.answer = Answer(slowly(), SSE)
    request = {"model": MODELS[provider], history_key(client): [GO], "stream": True}
    with httpx.stream("POST", url + PATHS[client], json=request, timeout=PATIENCE / 2) as response:
        for line in response.iter_lines():
            if "Long prose" in line:
                heard.set()
    assert heard.is_set()


@pytest.mark.parametrize("provider", MODELS)
def test_tokens_are_counted_without_the_upstream(url, upstream, provider):
    upstream.requests.clear()
    counted = anthropic_client(url).beta.messages.count_tokens(
        model=MODELS[provider], messages=[GO], system="word " * 80
    )
    assert (100 < counted.input_tokens < 120, upstream.requests) == (True, [])


@six_pairs
@both_ways
def test_an_error_keeps_its_status_and_retry_after(url, upstream, client, provider, stream):
    upstream.answer = Answer(b'[{"error": {"message": "Slow down."}}]', status=429, headers={"retry-after": "7"})
    with pytest.raises((openai.RateLimitError, anthropic.RateLimitError), match="Slow down") as raised:
        turn(url, client, MODELS[provider], stream)
    assert (raised.value.type, raised.value.response.headers["retry-after"]) == ("rate_limit_error", "7")


@pytest.mark.parametrize("client", PATHS)
@both_ways
def test_a_scope_error_keeps_its_remedy(url, upstream, client, stream):
    error = {"code": 403, "message": "Insufficient.", "details": [{"reason": "ACCESS_TOKEN_SCOPE_INSUFFICIENT"}]}
    upstream.answer = Answer(json.dumps({"error": error}).encode(), status=403)
    with pytest.raises(
        (openai.PermissionDeniedError, anthropic.PermissionDeniedError), match=r"Insufficient.*a fresh sign-in"
    ):
        turn(url, client, MODELS[GEMINI], stream)


@translated
@both_ways
def test_an_error_under_status_200_raises(url, upstream, client, provider, stream):
    frames = opening(provider, True).body[:2]
    upstream.answer = Answer([*frames, *sse([{"error": {"code": 429, "message": "Slow down."}}])], SSE)
    with pytest.raises(API_ERRORS, match="Slow down") as raised:
        turn(url, client, MODELS[provider], stream)
    assert stream or raised.value.status_code == 429


@translated
@both_ways
@pytest.mark.parametrize("complete", [False, True], ids=["broken", "early"])
def test_an_upstream_that_stops_raises_in_the_sdk(url, upstream, client, provider, stream, complete):
    body = opening(provider, stream).body
    kept = body[: len(body) * 2 // 3]
    upstream.answer = Answer(kept if stream else [kept], SSE if stream else "application/json", complete=complete)
    with pytest.raises(API_ERRORS, match=r"toolmend|No reply from") as raised:
        turn(url, client, MODELS[provider], stream)
    assert stream or raised.value.status_code == 502


@pytest.mark.parametrize("client", PATHS)
def test_a_redirect_is_not_handed_to_the_client(url, upstream, client):
    upstream.requests.clear()
    upstream.answer = Answer(sse([chunk({})]), "text/plain", 307, {"location": f"{upstream.url}/elsewhere"})
    with pytest.raises(API_ERRORS, match=r"set upstream\.url in qwen\.yaml"):
        turn(url, client, MODELS[CHAT], True)
    assert len(upstream.requests) == 1


def test_a_request_that_cannot_be_translated_is_refused(url):
    with pytest.raises(openai.BadRequestError, match="toolmend stores nothing"):
        openai_client(url).responses.create(model=MODELS[GEMINI], input="Go.", previous_response_id="resp_1")


@both_ways
def test_geminis_sdk_runs_a_tool_loop_on_a_chat_upstream(url, upstream, stream):
    config = {"tools": DECLARED[GEMINI], "thinking_config": {"include_thoughts": True}}
    chat = gemini_client(url).chats.create(model=MODELS[CHAT], config=config)

    def send(message):
        return list(chat.send_message_stream(message)) if stream else [chat.send_message(message)]

    upstream.answer = opening(CHAT, stream)
    *_, last = send("Go.")
    assert [called(each.name, each.args) for each in last.function_calls] == [READ, LS]
    assert last.usage_metadata.candidates_token_count == TOKENS

    upstream.answer = reply(CHAT, ["Both read."], 5 * stream)
    results = [
        genai.types.Part.from_function_response(name=each["name"], response={"output": each["name"]})
        for each in (READ, LS)
    ]
    assert "".join(each.text for each in send(results)) == "Both read."
    request = upstream.requests[-1].json
    _, calls, *answered = request["messages"]
    assert (calls["reasoning_content"], list(refusals.chat(request))) == ("Hm.", [])
    assert [each["content"] for each in answered] == [READ["name"], LS["name"]]


@pytest.mark.parametrize("status", [200, 429])
def test_geminis_sdk_raises_an_upstreams_error(url, upstream, status):
    error = {"error": {"code": 429, "message": "Slow down."}}
    upstream.answer = Answer(json.dumps(error).encode(), status=status)
    if status == 200:
        upstream.answer = Answer([*opening(CHAT, True).body[:2], *sse([error])], SSE)
    with pytest.raises(genai.errors.ClientError) as raised:
        list(gemini_client(url).models.generate_content_stream(model=MODELS[CHAT], contents="Go."))
    assert (raised.value.code, raised.value.status, raised.value.message) == (429, "RESOURCE_EXHAUSTED", "Slow down.")


def test_geminis_sdk_gets_an_estimate(url):
    assert 100 < gemini_client(url).models.count_tokens(model=MODELS[CHAT], contents="word " * 80).total_tokens < 120
