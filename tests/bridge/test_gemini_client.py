"""A Gemini client reaches an upstream that speaks another protocol."""

import base64
import json

import pytest

from tests.bridge.talk import CHAT, GEMINI, GO, MENDER, answers, ask, chunks_of, hear, losses, relay, sent
from tests.support.replies import Native, Thought, reply
from toolmend.bridge.exchange import GatewayExchange, RoutedRequest
from toolmend.bridge.routes import Refused, Routes
from toolmend.bridge.tokens import estimate


def user(*parts):
    return {"role": "user", "parts": list(parts)}


def called(name, **fields):
    return {"functionCall": {"name": name, "args": {}, **fields}}


def result(name, response, **fields):
    return {"functionResponse": {"name": name, "response": response, **fields}}


def test_settings_are_read_in_either_spelling():
    schema = {"type": "OBJECT", "properties": {"n": {"type": "INTEGER", "nullable": True}}}
    config = {
        "max_output_tokens": 9,
        "topP": 0.5,
        "stop_sequences": ["x"],
        "response_mime_type": "application/json",
        "response_schema": schema,
        "thinking_config": {"thinking_level": "HIGH"},
    }
    crossing = ask(
        GEMINI,
        CHAT,
        model="generic/m",
        tools=[],
        generationConfig=config,
        system_instruction=user({"text": "Be brief."}),
    )
    plain = {"type": "object", "properties": {"n": {"type": ["integer", "null"]}}}
    assert sent(crossing) == {
        "model": "m",
        "messages": [{"role": "system", "content": "Be brief."}, GO],
        "max_tokens": 9,
        "top_p": 0.5,
        "stop": ["x"],
        "reasoning_effort": "high",
        "response_format": {"type": "json_schema", "json_schema": {"name": "output", "schema": plain}},
    }
    assert losses(crossing) == ""


@pytest.mark.parametrize(
    ("config", "choice"),
    [
        ({"mode": "VALIDATED"}, None),
        ({"mode": "NONE"}, "none"),
        ({"mode": "ANY"}, "required"),
        ({"mode": "ANY", "allowedFunctionNames": ["search"]}, {"type": "function", "function": {"name": "search"}}),
    ],
)
def test_the_calling_mode_becomes_the_tool_choice(config, choice):
    crossing = ask(GEMINI, CHAT, model="generic/m", toolConfig={"functionCallingConfig": config})
    assert sent(crossing).get("tool_choice") == choice


def test_results_are_paired_by_id_and_else_by_name_and_order():
    calls = {"role": "model", "parts": [called("f"), called("g"), called("f", id="x"), called("f")]}
    results = user(
        result("g", {"error": "G"}, id="made-up"),
        result("f", {"output": "1"}),
        result("f", {"a": 3}),
        result("f", {"result": "2"}, id="x"),
    )
    crossing = ask(GEMINI, CHAT, [GO, calls, results], model="generic/m")
    _, made, *answered = sent(crossing)["messages"]
    assert [each["tool_call_id"] for each in answered] == [each["id"] for each in made["tool_calls"]]
    assert ([each["content"] for each in answered], crossing.report.repairs) == (["1", "Error: G", "2", '{"a":3}'], [])


def test_a_call_that_was_never_answered_takes_no_later_result():
    step = {"role": "model", "parts": [{"text": "Now."}, called("f")]}
    history = [GO, step, user({"text": "Again."}), step, user(result("f", {"output": "R"}))]
    *_, made, answer = sent(ask(GEMINI, CHAT, history))["messages"]
    assert (answer["tool_call_id"], answer["content"]) == (made["tool_calls"][0]["id"], "R")


def test_a_reply_that_comes_back_in_its_streamed_pieces_is_one_text():
    pieces = [{"role": "model", "parts": [{"text": each}]} for each in ("Both", " re", "ad.", "")]
    assert sent(ask(GEMINI, CHAT, [GO, *pieces, GO]))["messages"][1] == {"role": "assistant", "content": "Both read."}


def test_media_is_carried_in_standard_base64():
    def inline(media_type, data):
        return {"inlineData": {"mimeType": media_type, "data": base64.urlsafe_b64encode(data).decode()}}

    parts = [inline("image/png", b"\xfb\xff"), inline("audio/mpeg", b"abc"), inline("text/csv", "é,2".encode())]
    parts.append({"fileData": {"mimeType": "image/png", "fileUri": "https://example.org/a"}})
    assert sent(ask(GEMINI, CHAT, [user(*parts)], model="generic/m"))["messages"][0]["content"] == [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,+/8="}},
        {"type": "input_audio", "input_audio": {"data": "YWJj", "format": "mp3"}},
        {"type": "text", "text": "é,2"},
        {"type": "image_url", "image_url": {"url": "https://example.org/a"}},
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"cachedContent": "cachedContents/1"}, "another provider stores"),
        ({"contents": [user({"fileData": {"fileUri": "gs://a/b"}})]}, "another provider stores"),
        ({"tools": [{"googleSearch": {}}]}, "built into another provider"),
        ({"generationConfig": {"candidateCount": 2}}, "candidateCount"),
        ({"generationConfig": {"responseModalities": ["TEXT", "IMAGE"]}}, "responseModalities"),
        ({"generationConfig": {"responseMimeType": "text/x.enum"}}, "responseMimeType"),
    ],
)
def test_what_would_change_the_answer_is_refused(fields, cause):
    with pytest.raises(Refused, match=cause):
        ask(GEMINI, CHAT, **fields)


@pytest.mark.parametrize("shown", [False, True])
def test_reasoning_returns_with_the_call_though_the_client_drops_its_thoughts(shown):
    config = {"thinkingConfig": {"includeThoughts": shown}}
    heard = hear(ask(GEMINI, CHAT, generationConfig=config), reply(CHAT, [Thought("Hm."), Native("get_time", "{}")]))
    assert heard.thought == ("Hm." if shown else "")
    kept = {"role": "model", "parts": [each for each in heard.items[0]["parts"] if not each.get("thought")]}
    history = [GO, kept, *answers(GEMINI, {heard.ids[0]: "Noon."})]
    assert sent(ask(GEMINI, CHAT, history))["messages"][1]["reasoning_content"] == "Hm."
    assert b"Hm." not in ask(GEMINI, CHAT, history, model="groq/m").request


@pytest.mark.parametrize("broken", [False, True])
def test_a_stream_without_alt_sse_is_one_array(broken):
    body = json.dumps({"contents": [user({"text": "Go."})]}).encode()
    routed = RoutedRequest(Routes(MENDER.book), "/v1beta/models/vllm/m:streamGenerateContent", body)
    crossing = GatewayExchange(MENDER, routed)
    chunks = chunks_of(reply(CHAT, ["One two."], 4))
    *said, last = json.loads(relay(crossing, chunks[:3] if broken else chunks, broken=broken))
    assert "".join(each["candidates"][0]["content"]["parts"][0]["text"] for each in said) == "One two."
    assert ("error" in last, "usageMetadata" in last) == (broken, not broken)


def test_an_estimate_looks_inside_the_envelope_and_not_inside_media():
    contents = [user({"text": "word " * 80}, {"inlineData": {"mimeType": "image/png", "data": "A" * 10**5}})]
    counted = estimate(GEMINI, {"generateContentRequest": {"contents": contents}})
    assert 1700 < counted["totalTokens"] < 1720
