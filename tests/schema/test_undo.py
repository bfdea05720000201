"""The client only ever sees its own names and types: through a real mitmdump, with each protocol's official SDK."""

import json
from contextlib import ExitStack

import pytest
from jsonschema import Draft202012Validator

from tests.conftest import reverse, started
from tests.support.conversations import WRITE, outline
from tests.support.replies import Native, reply, responses, sse
from tests.support.schemas import TEXT, WHOLE, obj
from tests.support.sdks import anthropic_client, called, chat_completion, gemini_client, ollama_client, openai_client
from tests.support.upstream import Answer

RULES = """
version: 1
extends: openai
request:
  schemas: {with: [property_names: {}, enums_as_strings, objects_as_strings]}
models:
  always-strict:  # For the protocols in which a client cannot ask for it.
    request: {schemas: {with: [require_all]}}
"""
NAME, SHOWN = "files/read now", "files_read_now"
ROWS = {"type": "array", "items": obj(["row id"], **{"row id": WHOLE, "note": TEXT})}
LEVEL = {"type": "integer", "enum": [1, 2]}
SCHEMA = obj(["file path"], **{"file path": TEXT}, level=LEVEL, extra={"type": "object"}, rows=ROWS, limit=WHOLE)
OWN = {"file path": "a", "level": 2, "extra": {"a b": None}, "rows": [{"row id": 1}]}
WRITTEN = {
    "file_path": "a",
    "level": "2",
    "extra": '{"a b":null}',
    "rows": [{"row_id": 1, "note": None}],
    "limit": None,
}
TURNS = [("user", "Go."), ("calls", [("call_0", NAME, OWN)]), ("result", "call_0", NAME, "Done.")]
TOOL = {"name": NAME, "parameters": SCHEMA, "strict": True}


def chat(url, stream):
    choice, tools = {"type": "function", "function": {"name": NAME}}, [{"type": "function", "function": TOOL}]
    made = chat_completion(openai_client(url), stream, tools=tools, tool_choice=choice, **WRITE["openai-chat"](TURNS))
    return [called(each.function.name, each.function.arguments) for each in made.choices[0].message.tool_calls]


def final_response(url, stream):
    request = {"tools": [{"type": "function", **TOOL}], "tool_choice": {"type": "function", "name": NAME}}
    request |= {"model": "m", **WRITE["openai-responses"](TURNS)}
    if not stream:
        return openai_client(url).responses.create(**request)
    with openai_client(url).responses.stream(**request) as live:
        events = list(live)
    assert [each for each in events if SHOWN in each.to_json(warnings=False)] == []
    deltas = "".join(each.delta for each in events if each.type == "response.function_call_arguments.delta")
    assert json.loads(deltas) == OWN
    return events[-1].response


def response(url, stream):
    made = final_response(url, stream).output
    return [called(each.name, each.arguments) for each in made if each.type == "function_call"]


def messages(url, stream):
    tools = [{"name": NAME, "input_schema": SCHEMA, "strict": True, "input_examples": [OWN]}]
    request = {"model": "m", "max_tokens": 9, "tools": tools, "tool_choice": {"type": "tool", "name": NAME}}
    request |= WRITE["anthropic"](TURNS)
    if stream:
        with anthropic_client(url).messages.stream(**request) as live:
            message = live.get_final_message()
    else:
        message = anthropic_client(url).messages.create(**request)
    return [called(each.name, each.input) for each in message.content if each.type == "tool_use"]


def gemini(url, stream):
    config = {
        "tools": [{"function_declarations": [{"name": NAME, "parameters_json_schema": SCHEMA}]}],
        "tool_config": {"function_calling_config": {"mode": "ANY", "allowed_function_names": [NAME]}},
        "automatic_function_calling": {"disable": True},
    }
    request, models = {"model": "always-strict", "config": config, **WRITE["gemini"](TURNS)}, gemini_client(url).models
    replies = models.generate_content_stream(**request) if stream else [models.generate_content(**request)]
    return [called(each.name, each.args) for piece in replies for each in piece.function_calls or []]


def ollama(url, stream):
    tools = [{"type": "function", "function": TOOL}]
    answer = ollama_client(url).chat("always-strict", tools=tools, stream=stream, **WRITE["ollama"](TURNS))
    made = (each for line in (answer if stream else [answer]) for each in line.message.tool_calls or [])
    return [called(each.function.name, each.function.arguments) for each in made]


# How to ask, and how often the request names the tool: declared, chosen, called, and answered.
ASK = {
    "openai-chat": (chat, 3),
    "openai-responses": (response, 3),
    "anthropic": (messages, 3),
    "gemini": (gemini, 4),
    "ollama": (ollama, 3),
}
REPLIES = {
    "structured": Native(SHOWN, json.dumps(WRITTEN)),
    "lifted": f"<tool_call>{json.dumps({'name': SHOWN, 'arguments': WRITTEN})}</tool_call>",
    "lifted from tags": f"<tool_call><function={SHOWN}>"
    + "".join(
        f"<parameter={key}>{each if isinstance(each, str) else json.dumps(each)}</parameter>"
        for key, each in WRITTEN.items()
    )
    + "</function></tool_call>",
    "in the client's own form": Native(NAME, json.dumps(OWN)),
}


@pytest.fixture(scope="module")
def picky(upstream, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    (folder / "picky.yaml").write_text(RULES)
    options = ["--set", f"toolmend_rules={folder}", "--set", "toolmend_provider=picky"]
    with ExitStack() as stack:
        yield started(stack, tmp_path_factory.mktemp("proxy"), [*reverse(upstream), *options])


def declared_in(request):
    (tool,) = request["tools"]
    return tool.get("function") or tool.get("functionDeclarations", [tool])[0]


@pytest.mark.parametrize("size", [0, 3], ids=["whole", "streamed"])
@pytest.mark.parametrize("part", REPLIES.values(), ids=REPLIES)
@pytest.mark.parametrize("protocol", ASK)
def test_the_provider_sees_its_form_and_the_client_its_own(picky, upstream, protocol, part, size):
    ask, mentions = ASK[protocol]
    upstream.answer = reply(protocol, ["Reading.", part], size)
    assert ask(picky.url, bool(size)) == [{"name": NAME, "arguments": OWN}]

    sent = upstream.requests[-1]
    assert (sent.body.count(SHOWN.encode()), sent.body.count(NAME.encode())) == (mentions, 0)
    assert [each[2] for each in outline(sent.json) if each[0] == "call"] == [WRITTEN]
    tool = declared_in(sent.json)
    schema = next(each for each in tool.values() if isinstance(each, dict))
    Draft202012Validator(schema).validate(WRITTEN)
    assert schema["required"] == list(WRITTEN)
    assert tool.get("input_examples", [WRITTEN]) == [WRITTEN]


@pytest.mark.parametrize("size", [0, 3], ids=["whole", "streamed"])
def test_a_response_repeats_the_clients_own_tools_and_choice(picky, upstream, size):
    def answer(request):
        whole, events = responses([REPLIES["structured"]], size or 1, False)
        for each in (whole, events[0]["response"]):
            each |= {key: request.json[key] for key in ("tools", "tool_choice")}
        return Answer(sse(events), "text/event-stream") if size else Answer(json.dumps(whole).encode())

    upstream.answer = answer
    final = final_response(picky.url, bool(size))
    assert (final.tools[0].name, final.tools[0].parameters, final.tool_choice.name) == (NAME, SCHEMA, NAME)
