"""Exchanges through the gateway without a proxy, and a strict reader of what each client gets."""

import json
from dataclasses import dataclass, field

from tests.support.tools import TOOLS
from toolmend.bridge.exchange import GatewayExchange, RoutedRequest
from toolmend.bridge.routes import Routes
from toolmend.mend.mender import Mender
from toolmend.mend.stages import End

CHAT, ANTHROPIC, RESPONSES, GEMINI = "openai-chat", "anthropic", "openai-responses", "gemini"
PATHS = {CHAT: "/v1/chat/completions", ANTHROPIC: "/v1/messages", RESPONSES: "/v1/responses"}
MODELS = {CHAT: "qwen/qwen3-coder-plus", GEMINI: "gemini/gemini-3-pro"}
ALL_MODELS = MODELS | {ANTHROPIC: "anthropic/claude-opus-5", RESPONSES: "openai/gpt-6-astra"}
TRANSLATED = [(client, upstream) for client in PATHS for upstream in MODELS if client != upstream]
DECLARED = {
    CHAT: [{"type": "function", "function": each} for each in TOOLS],
    ANTHROPIC: [{"name": each["name"], "input_schema": each["parameters"]} for each in TOOLS],
    RESPONSES: [{"type": "function", **each} for each in TOOLS],
    GEMINI: [
        {"functionDeclarations": [{"name": each["name"], "parametersJsonSchema": each["parameters"]} for each in TOOLS]}
    ],
}
GO = {"role": "user", "content": "Go."}
MENDER = Mender()
_ROUTES = Routes(MENDER.book)


def history_key(client):
    return {RESPONSES: "input", GEMINI: "contents"}.get(client, "messages")


def ask(client, upstream, history=(GO,), mender=None, **fields):
    """The request declares the usual tools, unless `tools` is given."""
    if client == GEMINI:
        history = [
            each if "parts" in each else {"role": each["role"], "parts": [{"text": each["content"]}]}
            for each in history
        ]
        fields = {"generationConfig": {"thinkingConfig": {"includeThoughts": True}}} | fields
    body = {"model": ALL_MODELS[upstream], history_key(client): list(history), "tools": DECLARED[client], **fields}
    return cross(client, body, mender)


def cross(client, body, mender=None):
    path = PATHS.get(client)
    if client == GEMINI:
        body = dict(body)
        verb = "streamGenerateContent?alt=sse" if body.pop("stream", False) else "generateContent"
        path = f"/v1beta/models/{body.pop('model')}:{verb}"
    return GatewayExchange(mender or MENDER.anew(), RoutedRequest(_ROUTES, path, json.dumps(body).encode()))


def sent(crossing):
    return json.loads(crossing.request)


def losses(crossing):
    return "\n".join(each for each in crossing.report.warnings if each.startswith("not translated: "))


def chunks_of(answer):
    return [answer.body] if isinstance(answer.body, bytes) else list(answer.body)


def relay(crossing, chunks, content_type="text/event-stream", broken=False):
    stream = crossing.reply_stream(content_type)
    body = b"".join(map(stream.feed, chunks)) + stream.end(End.BROKEN if broken else End.COMPLETE, "it broke")
    return body + crossing.withheld() if crossing.keeps_back else body


def hear(crossing, answer):
    return read(crossing, relay(crossing, chunks_of(answer), answer.content_type))


@dataclass
class Heard:
    """`items` are the reply's blocks, items or message as the client would send them back."""

    items: list = field(default_factory=list)
    text: str = ""
    thought: str = ""
    calls: list = field(default_factory=list)
    ids: list = field(default_factory=list)
    ending: str | None = None
    usage: dict | None = None
    error: dict | None = None

    def call(self, call_id, name, arguments):
        self.calls.append({"name": name, "arguments": arguments})
        self.ids.append(call_id)


def events(body):
    found = []
    before, gap, last = body.rpartition(b"\n\n")
    if last.startswith(b'{"error":'):  # Gemini's is bare JSON.
        return [*(events(before + gap) if before else ()), json.loads(last)]
    assert body.endswith(b"\n\n")
    for frame in body.decode().split("\n\n")[:-1]:
        fields = dict(line.split(": ", 1) for line in frame.split("\n"))
        found.append(data := fields["data"] if fields["data"] == "[DONE]" else json.loads(fields["data"]))
        assert fields.get("event") == (data.get("type") if isinstance(data, dict) else None)
    return found


def read(crossing, body):
    fold, describe = _READERS[crossing.client]
    document, error = fold(events(body)) if crossing.content_type == "text/event-stream" else (json.loads(body), None)
    heard = Heard(error=error or document.get("error"))
    describe(document, heard)
    assert (heard.error is None) != (heard.ending is None)
    assert len(set(heard.ids)) == len(heard.ids)
    return heard


def _fold_chat(events):
    *events, last = events
    choice, usage = {"message": {"role": "assistant"}, "finish_reason": None}, None
    for event in events:
        assert event["object"] == "chat.completion.chunk"
        usage = event.get("usage")
        for each in event["choices"]:
            assert not choice["finish_reason"]
            message, delta, choice["finish_reason"] = choice["message"], each["delta"], each["finish_reason"]
            for key in delta.keys() & {"content", "reasoning_content"}:
                message[key] = message.get(key, "") + delta[key]
            for call in delta.get("tool_calls", []):
                assert call.pop("index") == len(message.setdefault("tool_calls", []))
                message["tool_calls"].append(call)
    return {"choices": [choice], "usage": usage}, None if last == "[DONE]" else last["error"]


def _describe_chat(document, heard):
    for choice in document.get("choices", []):
        heard.items, heard.ending, heard.usage = (
            [message := choice["message"]],
            choice["finish_reason"],
            document["usage"],
        )
        heard.text, heard.thought = message.get("content") or "", message.get("reasoning_content", "")
        for call in message.get("tool_calls", []):
            heard.call(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))


def _fold_anthropic(events):
    *events, last = events
    message, block = {}, None
    for event in events:
        match event["type"]:
            case "message_start" if not message:
                message = event["message"]
            case "content_block_start" if block is None and event["index"] == len(message["content"]):
                message["content"].append(block := event["content_block"])
            case "content_block_delta" if event["index"] == len(message["content"]) - 1:
                ((key, piece),) = ((key, each) for key, each in event["delta"].items() if key != "type")
                block |= {"input": json.loads(piece)} if key == "partial_json" else {key: block[key] + piece}
            case "content_block_stop" if block is not None:
                block = None
            case "message_delta" if block is None:
                message |= event["delta"] | {"usage": event["usage"]}
            case _:
                raise AssertionError(f"out of place: {event}")
    return message, None if last["type"] == "message_stop" else last["error"]


def _describe_anthropic(message, heard):
    heard.items, heard.ending, heard.usage = (
        message.get("content", []),
        message.get("stop_reason"),
        message.get("usage"),
    )
    for block in heard.items:
        assert block.get("text", "x").strip()
        heard.text += block.get("text", "")
        heard.thought += block.get("thinking", "")
        if block["type"] == "tool_use":
            heard.call(block["id"], block["name"], block["input"])


def _fold_responses(events):
    assert [each["sequence_number"] for each in events] == list(range(len(events)))
    assert events[0]["type"] == "response.created"
    final = events[-1]["response"]
    assert events[-1]["type"] == f"response.{final['status']}"
    assert [each["item"] for each in events if each["type"] == "response.output_item.done"] == final["output"]
    for index, item in enumerate(final["output"]):
        own = [each for each in events if each.get("output_index") == index]
        assert (own[0]["type"], own[0]["item"]["id"]) == ("response.output_item.added", item["id"])
        if item["type"] != "tool_search_call":
            parts = item.get("content") or item.get("summary") or []
            whole = item.get("arguments") or item.get("input") or "".join(each["text"] for each in parts)
            assert "".join(each.get("delta", "") for each in own) == whole
    return final, next((each["error"] for each in events if each["type"] == "error"), None)


def _describe_responses(response, heard):
    heard.items, heard.usage = response.get("output", []), response.get("usage")
    if response.get("status") in ("completed", "incomplete"):
        heard.ending = (response["incomplete_details"] or {"reason": "completed"})["reason"]
    for item in heard.items:
        heard.text += "".join(each["text"] for each in item.get("content", []))
        heard.thought += "".join(each["text"] for each in item.get("summary", []))
        if item["type"] == "function_call":
            heard.call(item["call_id"], item["name"], json.loads(item["arguments"]))


def _fold_gemini(events):
    error = events.pop()["error"] if "error" in events[-1] else None
    candidates = [event["candidates"][0] for event in events]
    assert not any("finishReason" in each for each in candidates[:-1])
    parts = [part for each in candidates for part in each["content"]["parts"]]
    ending = None if error else candidates[-1]["finishReason"]
    usage = None if error else events[-1]["usageMetadata"]
    return {"candidates": [{"content": {"parts": parts}, "finishReason": ending}], "usageMetadata": usage}, error


def _describe_gemini(response, heard):
    for candidate in response.get("candidates", []):
        heard.items = [{"role": "model", "parts": candidate["content"]["parts"]}]
        heard.ending, heard.usage = candidate["finishReason"], response["usageMetadata"]
        for part in candidate["content"]["parts"]:
            if made := part.get("functionCall"):
                heard.call(made["id"], made["name"], made["args"])
            elif part.get("thought"):
                heard.thought += part["text"]
            else:
                heard.text += part["text"]


_READERS = {
    GEMINI: (_fold_gemini, _describe_gemini),
    CHAT: (_fold_chat, _describe_chat),
    ANTHROPIC: (_fold_anthropic, _describe_anthropic),
    RESPONSES: (_fold_responses, _describe_responses),
}


def past_turn(client, calls, results):
    """A model's turn as a client that keeps only id, name and arguments sends it back, and the results by id."""
    if client == CHAT:
        made = [
            {
                "id": id,
                "type": "function",
                "function": {"name": call["name"], "arguments": json.dumps(call["arguments"])},
            }
            for id, call in calls.items()
        ]
        return [{"role": "assistant", "tool_calls": made}, *answers(client, results)]
    if client == GEMINI:
        made = [
            {"functionCall": {"id": id, "name": call["name"], "args": call["arguments"]}} for id, call in calls.items()
        ]
        return [{"role": "model", "parts": made}, *answers(client, results)]
    if client == ANTHROPIC:
        made = [
            {"type": "tool_use", "id": id, "name": call["name"], "input": call["arguments"]}
            for id, call in calls.items()
        ]
        return [{"role": "assistant", "content": made}, *answers(client, results)]
    made = [
        {"type": "function_call", "call_id": id, "name": call["name"], "arguments": json.dumps(call["arguments"])}
        for id, call in calls.items()
    ]
    return [*made, *answers(client, results)]


def answers(client, results):
    if client == CHAT:
        return [{"role": "tool", "tool_call_id": id, "content": result} for id, result in results.items()]
    if client == GEMINI:
        parts = [
            {"functionResponse": {"id": id, "name": "f", "response": {"output": result}}}
            for id, result in results.items()
        ]
        return [{"role": "user", "parts": parts}]
    if client == ANTHROPIC:
        blocks = [{"type": "tool_result", "tool_use_id": id, "content": result} for id, result in results.items()]
        return [{"role": "user", "content": blocks}]
    return [{"type": "function_call_output", "call_id": id, "output": result} for id, result in results.items()]


def echoed(client, heard):
    """The whole reply, as a client that keeps all of it sends it back."""
    return [{"role": "assistant", "content": heard.items}] if client == ANTHROPIC else heard.items
