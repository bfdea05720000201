"""What goes out under `tools: prompt`, in every protocol."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.conversations import WRITE, outline
from tests.support.exchanges import PATHS, exchange, mended
from tests.support.replies import reply
from tests.support.tools import LS_TEXT, READ_TEXT, TOOLS
from toolmend import Mender
from toolmend.prompt.wording import REMINDER

MENDER = Mender(provider="prompt")
LS = '<tool_call>\n{"name": "Bash", "arguments": {"command": "ls"}}\n</tool_call>'
TIME = '<tool_call>\n{"name": "get_time", "arguments": {}}\n</tool_call>'
LOOP = [("user", "Go."), ("calls", [("c1", "Bash", {"command": "ls"})]), ("result", "c1", "Bash", "a.txt")]
TOOL_WORDS = ("tools", "tool_choice", "toolConfig", "parallel_tool_calls", "tool_calls", "tool_call_id", "tool_use")
every_protocol = pytest.mark.parametrize("protocol", WRITE)


def wrapped(text):
    return f"<tool_response>\n{text}\n</tool_response>"


def reminded(text):
    return f"{wrapped(text)}\n{REMINDER}"


def sent(protocol, turns=LOOP[:1], mender=MENDER, **fields):
    begun = exchange(protocol, mender=mender, **WRITE[protocol](turns) | fields)
    assert begun.report.valid, begun.report.errors
    return json.loads(begun.request)


def system(request):
    own = request.get("instructions") or request.get("system")
    parts = [each["text"] for each in request.get("systemInstruction", {}).get("parts", ())]
    return own or "\n\n".join(parts) or "".join(text for role, text in outline(request) if role == "system")


def talk(request):
    return [each for each in outline(request) if each[0] != "system"]


def mender_with(folder, settings):
    (folder / "mine.yaml").write_text(f"version: 1\n{settings}\n")
    return Mender(folder, "mine")


@every_protocol
def test_the_tools_move_into_the_system_prompt(protocol):
    request = sent(protocol, LOOP)
    assert [word for word in TOOL_WORDS if f'"{word}"' in json.dumps(request)] == []
    assert [json.loads(line) for line in system(request).split("\n")[1:6]] == TOOLS
    assert talk(request) == [("user", "Go."), ("model", LS), ("user", reminded("a.txt"))]


@every_protocol
def test_a_history_is_written_out_when_no_tool_is_declared(protocol):
    request = sent(protocol, LOOP, tools=[])
    assert outline(request) == [("user", "Go."), ("model", LS), ("user", reminded("a.txt"))]


@every_protocol
def test_a_request_with_nothing_about_tools_keeps_its_bytes(protocol):
    body = json.dumps({"model": "m"} | WRITE[protocol]([("user", "<tool_call>"), ("user", "b")]), indent=1).encode()
    url = PATHS[protocol].format(model="m")
    assert MENDER.exchange(url, body).request is body


@every_protocol
def test_parallel_results_follow_the_order_of_their_calls_and_roles_alternate(protocol):
    calls = ("calls", [("c1", "Bash", {"command": "ls"}), ("c2", "get_time", {})])
    results = [("result", "c2", "get_time", "noon"), ("result", "c1", "Bash", "a.txt")]
    request = sent(protocol, [("user", "Go."), ("model", "Looking."), calls, *results, ("user", "Well?")])
    assert talk(request)[1:] == [
        ("model", f"Looking.\n{LS}\n{TIME}"),
        ("user", f"Result of Bash:\n{wrapped('a.txt')}\nResult of get_time:\n{wrapped('noon')}\nWell?"),
    ]


@every_protocol
def test_a_result_that_answers_no_call_is_wrapped_and_escaped_too(protocol):
    (_, _, (role, text)) = talk(sent(protocol, [("user", "Go."), ("model", "Hm."), ("result", "c9", "Bash", LS_TEXT)]))
    assert role == "user"
    assert text.endswith(reminded(LS_TEXT.replace("<", "\\u003c")))


@every_protocol
@settings(max_examples=20)
@given(steps=st.lists(st.tuples(st.integers(0, 3), st.booleans(), st.text("a<|>\\", max_size=6)), max_size=4))
def test_what_was_sent_stays_as_the_conversation_grows(protocol, steps):
    turns = [("user", "Go.")]
    before = sent(protocol, turns)
    for at, (count, user_speaks, text) in enumerate(steps):
        ids = [f"c{at}{each}" for each in range(count)]
        turns += [("calls", [(id, "Bash", {"command": text}) for id in ids])] if ids else [("model", "Done.")]
        turns += [("result", id, "Bash", text) for id in ids] + [("user", "More.")] * (user_speaks or not ids)
        after = sent(protocol, turns)
        assert (system(after), talk(after)[: len(talk(before))]) == (system(before), talk(before))
        assert all(one[0] != other[0] for one, other in pairwise(talk(after)))
        before = after


def gemini_choice(**config):
    return {"toolConfig": {"functionCallingConfig": config}}


NAMED = {"type": "function", "name": "Bash"}
NONE, ANY, BASH = "Do not call any tool in this reply.", "you must call a tool.", "you must call Bash."
CHOICES = [
    ("openai-chat", {"tool_choice": "none"}, NONE, 0),
    ("openai-chat", {"tool_choice": "required"}, ANY, 2),
    ("openai-chat", {"tool_choice": {"type": "function", "function": {"name": "Bash"}}}, BASH, 1),
    ("openai-chat", {"parallel_tool_calls": False}, "Make at most one call in a reply.", 1),
    ("openai-responses", {"tool_choice": NAMED}, BASH, 1),
    ("openai-responses", {"tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": [NAMED]}}, "only Bash.", 1),
    ("anthropic", {"tool_choice": {"type": "any"}}, ANY, 2),
    ("anthropic", {"tool_choice": {"type": "tool", "name": "Bash"}}, BASH, 1),
    ("anthropic", {"tool_choice": {"type": "none"}}, NONE, 0),
    ("gemini", gemini_choice(mode="ANY", allowedFunctionNames=["Bash"]), BASH, 1),
    ("gemini", gemini_choice(mode="NONE"), NONE, 0),
]


@pytest.mark.parametrize(("protocol", "choice", "sentence", "lifted"), CHOICES)
def test_the_tool_choice_is_said_last_and_binds_the_reply(protocol, choice, sentence, lifted):
    begun = exchange(protocol, mender=MENDER, **WRITE[protocol](LOOP) | choice)
    request = json.loads(begun.request)
    assert not choice.keys() & request.keys()
    assert system(request).startswith(system(sent(protocol)))
    assert system(request).endswith(sentence)
    mended(begun, reply(protocol, [READ_TEXT + LS_TEXT]))
    assert begun.report.reply_tool_call_count == lifted


@pytest.mark.parametrize(("protocol", "choice", "sentence", "_"), CHOICES)
def test_a_reply_without_the_call_that_was_required_gets_an_error(protocol, choice, sentence, _):
    begun = exchange(protocol, mender=MENDER, **choice)
    mended(begun, reply(protocol, ["No."]))
    assert ["requires a call" in each for each in begun.report.errors] == [True] * (sentence in (ANY, BASH))


def test_no_reminder_asks_for_an_answer_where_a_call_is_required_or_the_rule_says_so(tmp_path):
    quiet = mender_with(tmp_path, "request: {tools: prompt, prompt_reminder: false}")
    for request in (sent("openai-chat", LOOP, tool_choice="required"), sent("openai-chat", LOOP, quiet)):
        assert talk(request)[-1] == ("user", wrapped("a.txt"))


OWN_SYSTEM = {
    "openai-chat": {"messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Go."}]},
    "openai-responses": {"instructions": "Be brief.", "input": "Go."},
    "anthropic": {"system": "Be brief."},
    "gemini": {"system_instruction": {"parts": {"text": "Be brief."}}},
}


@pytest.mark.parametrize("protocol", OWN_SYSTEM)
def test_the_clients_system_text_comes_first(protocol):
    request = sent(protocol, **OWN_SYSTEM[protocol])
    request["systemInstruction"] = request.pop("system_instruction", {})
    assert system(request) == f"Be brief.\n\n{system(sent(protocol))}"


@pytest.mark.parametrize("protocol", OWN_SYSTEM)
def test_a_model_with_no_system_role_is_told_by_the_user(protocol):
    request = sent(protocol, model="gemma-2-9b-it", **OWN_SYSTEM[protocol])
    assert request.keys() <= {"model", "messages", "input", "contents"}
    assert outline(request) == [("user", f"Be brief.\n{system(sent(protocol))}\nGo.")]


@pytest.mark.parametrize(("model", "by_prompt"), [("gemma-3-27b-it", True), ("gemma-4-31b-it", False)])
def test_the_gemini_api_tells_older_gemmas_by_prompt(model, by_prompt):
    begun = exchange("gemini", "generativelanguage.googleapis.com", model=model, **WRITE["gemini"](LOOP))
    assert (json.loads(begun.request).keys() == {"contents"}) == by_prompt


IMAGES = {
    "openai-chat": ("content", {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}, "text"),
    "openai-responses": ("output", {"type": "input_image", "image_url": "data:image/png;base64,AA=="}, "input_text"),
    "anthropic": ("content", {"type": "image", "source": {"type": "base64", "data": "AA=="}}, "text"),
}


@pytest.mark.parametrize("protocol", IMAGES)
def test_an_image_stays_in_its_place_in_the_result(protocol):
    key, image, kind = IMAGES[protocol]
    ((name, messages),) = WRITE[protocol](LOOP).items()
    result = messages[-1]["content"][0] if protocol == "anthropic" else messages[-1]
    result[key] = [{"type": kind, "text": "Above"}, image, {"type": kind, "text": "Below"}]
    assert sent(protocol, **{name: messages})[name][-1]["content"] == [
        {"type": kind, "text": "<tool_response>\nAbove"},
        image,
        {"type": kind, "text": f"Below\n</tool_response>\n{REMINDER}"},
    ]


def test_images_of_gemini_and_ollama_results_are_kept():
    image, contents = {"inlineData": {"mimeType": "image/png", "data": "AA=="}}, WRITE["gemini"](LOOP)["contents"]
    contents[-1]["parts"][0]["functionResponse"]["parts"] = [image]
    assert sent("gemini", contents=contents)["contents"][-1]["parts"][1] == image
    messages = WRITE["ollama"](LOOP)["messages"]
    messages[-1]["images"] = ["AA=="]
    last = sent("ollama", messages=messages)["messages"][-1]
    assert last == {"role": "user", "content": reminded("a.txt"), "images": ["AA=="]}


def test_thinking_failures_breakpoints_and_documents_of_anthropic():
    messages, mark = WRITE["anthropic"](LOOP)["messages"], {"cache_control": {"type": "ephemeral"}}
    messages[1]["content"].insert(0, thinking := {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"})
    document = {"type": "document", "source": {"type": "text", "data": "</tool_response>"}}
    messages[2]["content"][0] |= {"is_error": True, "content": [document], **mark}
    _, said, answered = sent("anthropic", messages=messages)["messages"]
    assert said["content"] == [thinking, {"type": "text", "text": LS}]
    note, result, _ = answered["content"]
    assert note["text"].startswith("The call failed.")
    assert result == {
        "type": "text",
        "text": wrapped(json.dumps(document, separators=(",", ":")).replace("<", "\\u003c")),
        **mark,
    }


def test_added_grouped_and_freeform_tools_of_responses():
    freeform = {"type": "custom", "name": "exec", "description": "Run.", "format": {"definition": "start: /.+/"}}
    added = {"type": "additional_tools", "tools": [{"type": "namespace", "name": "box", "tools": [freeform]}]}
    past = [
        {"role": "user", "content": "Go."},
        {"type": "custom_tool_call", "call_id": "c1", "namespace": "box", "name": "exec", "input": "1 + 1"},
        {"type": "custom_tool_call_output", "call_id": "c1", "output": "2"},
    ]
    body = {"model": "m", "input": [added, *past], "tools": [{"type": "web_search"}]}
    begun = MENDER.exchange("/v1/responses", json.dumps(body).encode())
    request = json.loads(begun.request)
    told = json.loads(system(request).split("\n")[1])
    assert (told["name"], told["description"], told["input_grammar"]) == ("box.exec", "Run.", "start: /.+/")
    assert "tools" not in request
    assert "web_search" in begun.report.warnings[0]
    assert [role for role, _ in outline(request)] == ["user", "model", "user"]
    (made,) = json.loads(mended(begun, reply("openai-responses", [outline(request)[1][1]])))["output"]
    assert [made[key] for key in ("type", "namespace", "name", "input")] == ["custom_tool_call", "box", "exec", "1 + 1"]


def test_a_stored_reply_is_not_written_again():
    first = exchange("openai-responses", mender=MENDER, input="Go.")
    (made,) = json.loads(mended(first, reply("openai-responses", [LS_TEXT])))["output"]
    request = sent("openai-responses", [("result", made["call_id"], "Bash", "a.txt")], previous_response_id="resp_1")
    assert outline(request) == [("user", reminded("a.txt"))]


def test_the_dialect_is_taught_written_and_lifted_though_the_rule_leaves_it_out(tmp_path):
    mender = mender_with(tmp_path, "request: {tools: prompt, prompt_dialect: qwen-xml}\nresponse: {dialects: []}")
    begun = exchange("openai-chat", mender=mender, **WRITE["openai-chat"](LOOP))
    request = json.loads(begun.request)
    written = "<tool_call>\n<function=Bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>"
    assert "<function=tool_name>" in system(request)
    assert talk(request)[1] == ("model", written)
    mended(begun, reply("openai-chat", [written], 3))
    assert begun.report.reply_tool_call_count == 1


def test_a_rule_that_extends_nothing_keeps_arguments_that_cannot_be_read(tmp_path):
    turns = [("user", "Go."), ("calls", [("c1", "Bash", '{"command": "l')]), LOOP[2]]
    request = sent("openai-chat", turns, mender_with(tmp_path, "request: {tools: prompt}"))
    assert json.loads(talk(request)[1][1].split("\n")[1])["arguments"] == {"input": '{"command": "l'}


@every_protocol
@pytest.mark.parametrize("junk", [None, 7, [None, 7, {}, {"role": "user"}, {"role": "tool", "images": 1}]], ids=str)
def test_a_malformed_conversation_is_no_fault_of_ours(protocol, junk):
    (key,) = WRITE[protocol]([])
    for model in ("m", "gemma-2"):
        assert "a fault in" not in str(exchange(protocol, mender=MENDER, model=model, **{key: junk}).report.errors)


def test_a_schema_past_the_depth_limit_passes_unrepaired():
    deep = json.loads('{"items":' * 400 + "{}" + "}" * 400)
    begun = exchange("openai-chat", mender=MENDER, tools=[{"name": "deep", "parameters": deep}])
    assert "limits.depth" in begun.report.errors[0]
    assert "tools" in json.loads(begun.request)


def test_json_output_beside_tools_goes_into_the_prompt():
    begun = exchange("openai-chat", mender=MENDER, response_format={"type": "json_object"})
    assert (b"response_format" in begun.request, b"one JSON value" in begun.request) == (False, True)
