"""What stands at the place that an error names chooses the repair. No rule knows the words of most of these errors."""

import json
import random
from copy import deepcopy

import pytest

from tests.support import bedrock
from tests.support.exchanges import MENDER, PATHS, request_for
from tests.support.replies import Native, reply
from tests.support.second_requests import refusal, talk
from tests.support.tools import READ, READ_TEXT, TOOLS
from tests.support.upstream import Answer
from toolmend import Mender
from toolmend.mend.request.turns import OPENING
from toolmend.mend.retry.room import lower_limits
from toolmend.report import Kind
from toolmend.wire.history import NO_SIGNATURE
from toolmend.wire.transcript import transcribe

CHAT, RESPONSES = "openai-chat", "openai-responses"
GONE = object()
GO = {"role": "user", "content": "Go."}
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}


def refitted(protocol, fields, error, status=400, mender=MENDER):
    """The requests that a server gets which refuses the first and takes the second."""
    body = json.dumps(error if isinstance(error, dict) else {"error": {"message": error}}).encode()
    if protocol == "bedrock":
        path, request, fine = "/model/m/converse", bedrock.request() | fields, bedrock.reply(["So."], 0)
    else:
        path, request, fine = (
            PATHS[protocol].format(model="m"),
            request_for(protocol) | fields,
            reply(protocol, ["So."]),
        )
    request = {key: value for key, value in request.items() if value is not GONE}
    return talk(path, json.dumps(request), [Answer(body, status=status), fine], retries=0, mender=mender).requests


def with_changes(request, changes):
    changed = deepcopy(request)
    for path, value in changes.items():
        *steps, last = [int(step) if step.isdigit() else step for step in path.split("/")]
        holder = changed
        for step in steps:
            holder = holder[step]
        if value is GONE:
            del holder[last]
        else:
            holder[last] = value
    return changed


def called(*ids, **more):
    calls = [{"id": each, "type": "function", "function": {"name": "Bash", "arguments": "{}"}} for each in ids]
    return {"role": "assistant", "content": None, "tool_calls": calls, **more}


def result(call_id, content="Done."):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def step(content="Done.", **more):
    return {"messages": [GO, called("a", **more), result("a", content)]}


def tool_with(schema, **more):
    parameters = {"type": "object", "properties": {"format": schema}}
    return {"tools": [{"type": "function", "function": {"name": "f", "parameters": parameters, **more}}]}


def param(name):
    return {"error": {"message": "No.", "param": name}}


def loc(*steps, msg="Extra inputs are not permitted"):
    return {"detail": [{"loc": ["body", *steps], "msg": msg, "type": "refused", "input": {"temperature": 1}}]}


def anthropic_step(*blocks, returned="Done."):
    use = {"type": "tool_use", "id": "a", "name": "Bash", "input": {"signature": 1}}
    answer = {"type": "tool_result", "tool_use_id": "a", "content": returned}
    return [{"role": "assistant", "content": [*blocks, use]}, {"role": "user", "content": [answer]}]


def gemini_step(call=None, **part):
    return [
        {"role": "user", "parts": [{"text": "Go."}]},
        {"role": "model", "parts": [{"functionCall": {"name": "Bash", "args": {"id": 1}, **(call or {})}, **part}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "Bash", "response": {"id": 2}, **(call or {})}}]},
    ]


def bedrock_step(content, *blocks):
    use = {"toolUse": {"toolUseId": "a", "name": "Bash", "input": {}}}
    answer = {"toolResult": {"toolUseId": "a", "status": "error", "content": content}}
    turns = [("user", [{"text": "Go."}]), ("assistant", [*blocks, use]), ("user", [answer])]
    return {"messages": [{"role": role, "content": blocks} for role, blocks in turns]}


SCHEMA = "tools/0/function/parameters/properties/format"
THOUGHT = {"type": "thinking", "thinking": "Hm.", "signature": "x"}
CACHED = {"type": "text", "text": "Go.", "cache_control": {"type": "ephemeral"}}
NAMED = {"type": "function", "function": {"name": "read_file"}}
# The protocol, the request's fields, the error, and all that may change in the request.
SCENES = {
    "a setting by param": (CHAT, {"seed": 1, "temperature": 0}, param("seed"), {"seed": GONE}),
    "a setting by loc": (CHAT, {"logit_bias": {"1": 1}, "temperature": 1}, loc("logit_bias"), {"logit_bias": GONE}),
    "a setting in words": (CHAT, {"top_k": 1}, "Top K sampling cannot be had", {"top_k": GONE}),
    "a null setting": (CHAT, {"stop": None}, "'stop' should be a string", {"stop": GONE}),
    "a setting within one": (RESPONSES, {"reasoning": {"effort": "low", "summary": "auto"}}, param("reasoning.summary"), {"reasoning/summary": GONE}),
    "a setting in snake case": ("gemini", {"generationConfig": {"topK": 1, "seed": 1}}, "generation_config.top_k: no", {"generationConfig/topK": GONE}),
    "a private setting that is unknown": (CHAT, {"store": False}, "Unknown field: store", {"store": GONE}),
    "a field of a message": (CHAT, step(annotations=[{"a": 1}]), loc("messages", 1, "assistant", "annotations"), {"messages/1/annotations": GONE}),
    "a field in pydantic's print": (CHAT, step(x_id=1), "[{'type': 'no', 'loc': ('body', 'messages', 1, 'x_id')}]", {"messages/1/x_id": GONE}),
    "a field by a JSON pointer": (CHAT, step(extra=1), "#/messages/1: extraneous key [extra]", {"messages/1/extra": GONE}),
    "a field and all its like": (
        "anthropic",
        {"system": [CACHED], "messages": [{"role": "user", "content": [CACHED]}]},
        "system.0.cache_control: bad",
        {"system/0/cache_control": GONE, "messages/0/content/0/cache_control": GONE},
    ),
    "ids, but not those in arguments": (
        "gemini",
        {"contents": gemini_step({"id": "a"})},
        "Unknown name \"id\" at 'contents[1].parts[0].function_call'\nUnknown name \"id\" at 'contents[2].parts[0].function_response'",
        {"contents/1/parts/0/functionCall/id": GONE, "contents/2/parts/0/functionResponse/id": GONE},
    ),
    "null content": (CHAT, step(), "messages[1].content: expected a string", {"messages/1/content": ""}),
    "empty content beside calls": (CHAT, {"messages": [GO, called("a") | {"content": ""}, result("a")]}, "text content must be non-empty", {"messages/1/content": None}),
    "parts": (CHAT, {"messages": [GO | {"content": [CACHED, CACHED]}]}, "messages.content is no string", {"messages/0/content": "Go.\nGo."}),
    "an object for a result": (CHAT, step({"a": 1}), param("messages.[2].content"), {"messages/2/content": '{"a":1}'}),
    "a part of another protocol": (CHAT, {"messages": [GO | {"content": [{"type": "input_text", "text": "Go."}]}]}, "What is `input_text`?", {"messages/0/content/0/type": "text"}),
    "an empty failed result": ("bedrock", bedrock_step([]), "messages.2.content.0.toolResult has nothing", {"messages/2/content/0/toolResult/content": [{"text": "[No content.]"}]}),
    "a list for a JSON result": ("bedrock", bedrock_step([{"json": [1]}]), "messages.2.content.0.toolResult.content.0.json is bad", {"messages/2/content/0/toolResult/content/0": {"text": "[1]"}}),
    "a document's name": ("bedrock", {"messages": [GO | {"content": [{"document": {"name": "a.txt"}}]}]}, "The document's name has a dot", {"messages/0/content/0/document/name": "a txt"}),
    "a picture's type": (CHAT, {"messages": [GO | {"content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,R0lGODlh"}}]}]}, "The image is not of type image/png", {"messages/0/content/0/image_url/url": "data:image/gif;base64,R0lGODlh"}),
    "what is missing, but not where": (CHAT, {"tools": [{"type": "function", "function": {"name": "f"}}]}, "the parameters are missing", {"tools/0/function/parameters": {"type": "object", "properties": {}}}),
    "the conversation as a whole": (CHAT, {"messages": [called("a"), result("a")]}, param("messages"), {"messages": [GO | {"content": OPENING}, called("a"), result("a")]}),
    "a result with no name": (CHAT, step(), loc("messages", 2, "name", msg="Field required"), {"messages/2/name": "Bash"}),
    "the developer": (CHAT, {"messages": [GO | {"role": "developer"}]}, "Who is 'developer'?", {"messages/0/role": "system"}),
    "no system role": (CHAT, {"messages": [GO | {"role": "system"}, GO]}, "System role not supported", {"messages/0/role": "user"}),
    "no user turn": (CHAT, {"messages": [GO | {"role": "system"}]}, "No user query found in messages.", {"messages": [GO | {"role": "system"}, GO | {"content": "[Go on.]"}]}),
    "several calls": (
        CHAT,
        {"messages": [GO, called("a", "b"), result("a"), result("b")]},
        "This model only supports single tool-calls at once!",
        {"messages": [GO, called("a"), result("a"), called("b", content=""), result("b")]},
    ),
    "text beside calls": (
        CHAT,
        {"messages": [called("a", content="So."), result("a")]},
        "Assistant message must have either content or tool_calls, but not both.",
        {"messages": [{"role": "assistant", "content": "So."}, GO | {"content": "[Go on.]"}, called("a"), result("a")]},
    ),
    "an image in a result": (
        CHAT,
        {"messages": [called("a", "b"), result("a", [PICTURE]), result("b")]},
        "messages[1]: only the user may send an image",
        {"messages": [called("a", "b"), result("a", [{"type": "text", "text": "[An image that the tool returned follows.]"}]), result("b"), GO | {"content": [PICTURE]}]},
    ),
    "an image in a Bedrock result": (
        "bedrock",
        bedrock_step([{"image": {"format": "png"}}]),
        "This model doesn't support the image field for toolResult",
        {"messages/2/content": [bedrock_step([{"text": "[An image that the tool returned follows.]"}])["messages"][2]["content"][0], {"image": {"format": "png"}}]},
    ),
    "a file": (CHAT, {"messages": [GO | {"content": [{"type": "file", "file": {}}, PICTURE]}]}, "Unsupported chat content part type: 'file'", {"messages/0/content/0": {"type": "text", "text": "[A file was left out here, because this model cannot take it.]"}}),
    "reasoning of an earlier turn": (
        "anthropic",
        {"messages": [GO, {"role": "assistant", "content": [THOUGHT, {"type": "text", "text": "So."}]}, GO, *anthropic_step(THOUGHT)]},
        "messages.1.content.0: not ours",
        {"messages/1/content/0": GONE},
    ),
    "reasoning of this turn": ("anthropic", {"messages": [GO, *anthropic_step(THOUGHT)]}, "A `signature` is stale", {"messages/1/content/0": GONE}),
    "Bedrock's reasoning": ("bedrock", bedrock_step([{"text": "No."}], {"reasoningContent": {}}), "No reasoning content here", {"messages/1/content/0": GONE}),
    "encrypted reasoning, and the ids that need it": (
        RESPONSES,
        {"input": [GO, {"type": "reasoning", "id": "rs_1", "encrypted_content": "x"}, {"role": "assistant", "id": "msg_1", "content": "So."}, GO]},
        "Item rs_1 is of no use",
        {"input": [GO, {"role": "assistant", "content": "So."}, GO]},
    ),
    "a setting that reasoning rules out": ("anthropic", {"messages": [GO, *anthropic_step(THOUGHT)], "temperature": 0, "thinking": {"type": "adaptive"}}, "No temperature while thinking", {"temperature": GONE}),
    "a thought signature": ("gemini", {"contents": gemini_step(thoughtSignature="x")}, "Bad thought signature", {"contents/1/parts/0/thoughtSignature": NO_SIGNATURE}),
    "a keyword by path": (CHAT, tool_with({"multipleOf": 7}), "tools[0].function.parameters.properties.format.multipleOf?", {SCHEMA: {"description": "(multipleOf: 7)"}}),
    "a keyword with another spelling": (CHAT, tool_with({"type": "string", "const": "a"}), "const is new to us", {SCHEMA: {"type": "string", "enum": ["a"]}}),
    "a field of a tool": (CHAT, tool_with({}, defer_loading=True), "no defer_loading", {"tools/0/function/defer_loading": GONE}),
    "strict": (CHAT, tool_with({}, strict=True), "Nothing strict, please", {"tools/0/function/strict": GONE}),
    "an empty description": (CHAT, tool_with({}, description=""), param("tools[0].function.description"), {"tools/0/function/description": "(No description.)"}),
    "a tool that only its provider has": (RESPONSES, {"tools": [{"type": "function", "name": "f"}, {"type": "web_search"}]}, "No web_search", {"tools/1": GONE}),
    "a named choice": (CHAT, {"tool_choice": NAMED}, "tool_choice is no string", {"tool_choice": "required"}),
    "a choice before thinking": ("anthropic", {"tool_choice": {"type": "any"}, "thinking": {"type": "adaptive"}}, "`thinking` or tool choice", {"tool_choice/type": "auto"}),
    "Gemini's choice": ("gemini", {"toolConfig": {"functionCallingConfig": {"mode": "ANY"}}}, "function_calling_config: no", {"toolConfig/functionCallingConfig/mode": "AUTO"}),
    "the room in the context": ("anthropic", {"max_tokens": 20000}, "input length and `max_tokens` exceed context limit: 188059 + 20000 > 200000", {"max_tokens": 11941}),
    "nothing at all": (CHAT, tool_with({"type": "string", "const": "a"}) | step(), "Provider returned error", {SCHEMA: {"type": "string", "enum": ["a"]}, "messages/1/content": ""}),
}  # fmt: skip


@pytest.mark.parametrize("scene", SCENES)
def test_only_what_stands_at_the_place_changes(scene):
    protocol, fields, error, changes = SCENES[scene]
    first, second = refitted(protocol, fields, error)
    assert second == with_changes(first, changes)


NEVER = {
    "the model": ({}, param("model")),
    "streaming": ({"stream": False}, param("stream")),
    "the words": ({"messages": [GO]}, param("messages[0].content")),
    "storage": ({"store": False}, "'store' must be true on this plan"),
    "routing": ({"provider": {"zdr": True}}, param("provider.zdr")),
    "safety": ({"safety_settings": [1]}, "safety_settings has a threshold that is not available"),
    "safety in a wrapper": ({"extra_body": {"google": {"safety_settings": [1]}}}, param("extra_body")),
    "a choice of none": ({"tool_choice": "none"}, param("tool_choice")),
    "a low limit": ({"max_tokens": 5}, "max_tokens must be at least 16"),
    "an unknown limit": ({"max_tokens": 500}, "Error 400: max_tokens is not understood"),
    "a full context": ({"max_tokens": 500}, "The prompt is too long: 9000 tokens, and 8192 fit"),
    "the only tool": ({"tools": [{"type": "web_search"}]}, "No web_search"),
    "a policy": ({"temperature": 1}, "The content filter stopped this, at any temperature"),
    "the quota": ({"temperature": 1}, {"error": {"message": "No.", "param": "temperature", "code": "quota_spent"}}),
    "ordinary words": ({"user": "u", "stop": ["x"], "n": 1}, "Please stop, user"),
    "a parameter's name": (tool_with({"type": "string"}), "'format' is a bad name"),
    "one picture's size": ({"messages": [GO | {"content": [PICTURE]}]}, "messages.0.content.0.image_url: over 5 MB"),
    "one kind of tool": ({}, "Shell tools are not supported by this model"),
}


@pytest.mark.parametrize("scene", NEVER)
def test_what_is_never_changed(scene):
    assert len(refitted(CHAT, *NEVER[scene])) == 1


def test_an_error_that_names_nothing_gets_one_guess_and_then_reaches_the_client():
    request = json.dumps(request_for(CHAT) | tool_with({"const": "a"}) | step())
    errors = [refusal(f"Failure {letter}") for letter in "abc"]
    outcome = talk(PATHS[CHAT], request, errors)
    assert (len(outcome.requests), outcome.body) == (2, errors[0].body)
    assert len(talk(PATHS[CHAT], request, [refusal("Failure", 500)]).requests) == 1


@pytest.mark.parametrize("error", [param("messages.2.content"), "Failure"])
def test_a_results_picture_is_moved_though_the_error_does_not_name_it(error):
    messages = refitted(CHAT, step([PICTURE]), error)[1]["messages"]
    assert "image_url" not in json.dumps(messages[2])
    assert messages[3] == GO | {"content": [PICTURE]}


def test_past_calls_without_tools_become_text_for_bedrock():
    fields = bedrock_step([{"text": "No."}]) | {"toolConfig": GONE}
    second = refitted("bedrock", fields, {"message": "The toolConfig field must be defined when using toolUse"})[1]
    assert ("toolUse" in json.dumps(second), "No." in json.dumps(second)) == (False, True)


def test_too_many_tools_go_into_the_prompt():
    second = refitted(CHAT, {"messages": [GO]}, {"error": {"message": "array too long", "param": "tools"}})[1]
    assert "tools" not in second
    assert all(each["name"] in second["messages"][0]["content"] for each in TOOLS)


@pytest.mark.parametrize(
    ("message", "sent", "limits"),
    [
        ("max_completion_tokens=128000 cannot be greater than max_model_len=32768", 128000, [32768]),
        ("maximum context length of 40,960 tokens. You requested a total of 52000 tokens: 20000 tokens from the input messages and 32000 tokens for the completion", 32000, [20960]),
        ("maximum context length is 131072. You requested about 140000 tokens (8000 of text, 4000 of tools, 128000 in the output)", 128000, [119072]),
        ("maximum context length is 32768. You requested 32000 and your prompt contains at least 769 tokens", 32000, [16000]),
        ("the range is from 1 (inclusive) to 65537 (exclusive) for gemini-2.5-pro-002, request 12345-a", 100000, [65536]),
        ("8190 + 4000 > 8192", 4000, []),
    ],
)  # fmt: skip
def test_the_room_is_worked_out_from_the_numbers(message, sent, limits):
    assert lower_limits(message, 400, sent) == limits


@pytest.mark.parametrize("disobedient", [["I would read it."], [Native("Bash", '{"command": "ls"}')]])
def test_a_refused_choice_is_relaxed_step_by_step_and_then_enforced(tmp_path, disobedient):
    (tmp_path / "generic.yaml").write_text("version: 1\nextends: generic\nresponse: {retries: 0}\n")
    refused = refusal("No tool_choice in thinking mode")
    answers = [refused, refused, reply(CHAT, disobedient), reply(CHAT, [READ_TEXT])]
    request = request_for(CHAT) | {"tool_choice": NAMED, "reasoning_effort": "high"}
    outcome = talk(PATHS[CHAT], json.dumps(request), answers, retries=None, mender=Mender(tmp_path))
    assert [each.get("tool_choice") for each in outcome.requests] == [NAMED, "required", None, None]
    assert all(each["reasoning_effort"] == "high" for each in outcome.requests)
    assert [(each.name, json.loads(each.arguments)) for each in transcribe(outcome.body)[0].calls] == [
        (*READ.values(),)
    ]
    assert outcome.report.valid


def test_a_required_call_that_never_came_is_an_error():
    request = json.dumps(request_for(CHAT) | {"tool_choice": "required"})
    assert talk(PATHS[CHAT], request, [reply(CHAT, ["No."])] * 2).report.has_error(Kind.NO_CALL)


def test_a_user_adds_to_the_table(tmp_path):
    (tmp_path / "errors").mkdir()
    entry = "{at: setting, named: [temperature], try: [fit: {set: {'{path}': 1}}]}"
    (tmp_path / "errors" / "own.yaml").write_text(f"version: 1\nplaces: [{entry}]\n")
    requests = refitted(CHAT, {"temperature": 0}, param("temperature"), mender=Mender(tmp_path))
    assert [each["temperature"] for each in requests] == [0, 1]


def test_no_error_costs_the_conversation_a_word_or_makes_a_fault():
    chance = random.Random(23)
    scenes = [each for each in SCENES.values() if each[0] != "bedrock"]
    errors = [json.dumps(error) for _, _, error, _ in SCENES.values()]
    for _ in range(150):
        protocol, fields, _, _ = chance.choice(scenes)
        request = json.dumps(request_for(protocol) | fields)
        answers = [refusal(" ".join(chance.sample(errors, 2))) for _ in range(6)]
        outcome = talk(PATHS[protocol].format(model="m"), request, answers)
        assert not outcome.report.has_error(Kind.FAULT), outcome.report.errors
        for word in ("Go.", "So.", "Done."):
            assert all(json.dumps(each).count(word) >= request.count(word) for each in outcome.requests)
