"""A client that asks for JSON gets the JSON that the model meant, and sound traffic stays as it is."""

import json
import random

import pytest

from tests.support import bedrock
from tests.support.exchanges import MENDER, PATHS, body_of, request_for
from tests.support.replies import Native, Thought, reply
from tests.support.second_requests import refusal, talk
from tests.support.tools import LS_TEXT, TOOLS
from tests.support.upstream import Answer
from toolmend import Mender
from toolmend.report import Kind
from toolmend.wire.transcript import transcribe

CHAT = "openai-chat"
PROPERTIES = {"dish": {"type": "string"}, "minutes": {"type": "integer", "maximum": 60}}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": ["dish", "minutes"]}
VALUE = {"dish": "Soup, ```hot``` {sic} </think>", "minutes": 20}
JSON = json.dumps(VALUE)
OTHER = '{"dish": "Toast", "minutes": 3}'
FORMATS = {
    CHAT: lambda schema: {"response_format": {"type": "json_schema", "json_schema": {"name": "r", "schema": schema}}},
    "openai-responses": lambda schema: {"store": False, "text": {"format": {"type": "json_schema", "schema": schema}}},
    "anthropic": lambda schema: {"output_config": {"format": {"type": "json_schema", "schema": schema}}},
    "gemini": lambda schema: {"generationConfig": {"responseMimeType": "application/json", "responseJsonSchema": schema}},
    "ollama": lambda schema: {"format": schema},
    "bedrock": lambda schema: {"outputConfig": {"textFormat": {"structure": {"jsonSchema": {"schema": json.dumps(schema)}}}}},
}  # fmt: skip
JSON_MODE = {"response_format": {"type": "json_object"}}
every_protocol = pytest.mark.parametrize("protocol", FORMATS)
both_sizes = pytest.mark.parametrize("size", [0, 5], ids=["whole", "streamed"])


def reply_of(protocol, parts, size=0):
    return bedrock.reply(parts, size) if protocol == "bedrock" else reply(protocol, parts, size)


def asked(protocol, answers, size=0, *, schema=SCHEMA, tools=(), retries=None, mender=MENDER, **fields):
    if protocol == "bedrock":
        path, request = "/model/m/converse", bedrock.request() if tools else {"messages": []}
    else:
        path, request = PATHS[protocol].format(model="m"), request_for(protocol, tools)
    if not tools:
        request.pop("tools", None)
    if protocol == "ollama":
        request["stream"] = bool(size)
    request |= FORMATS[protocol](schema) | fields
    answers = [reply_of(protocol, each, size) if isinstance(each, list) else each for each in answers]
    return talk(path, json.dumps(request), answers, retries, mender)


def text_of(outcome):
    return transcribe(outcome.body)[0].text


def rules(folder, text):
    (folder / "generic.yaml").write_text(f"version: 1\nextends: generic\n{text}\n")
    return Mender(folder)


MENDED = {
    "a fence": [[f"```json\n{JSON}\n```\n"]],
    "an open fence": [[f"```\n{JSON}"]],
    "prose": [[f"Here {{it}} is [1]:\n\n```json\n{JSON}\n```\nEnjoy, {JSON}!"]],
    "reasoning with a draft": [[f"<think>Perhaps {OTHER}.</think>\n{json.dumps(VALUE | {'dish': 'Soup'})}"]],
    "a draft with no opener": [[f"Perhaps {OTHER}.\n</think>\n\n{json.dumps(VALUE | {'dish': 'Soup'})}"]],
    "the end of a sentence": [[f"I suggest {JSON}. Enjoy!"]],
    "reasoning that is the answer": [[Thought(JSON)]],
    "lenient syntax": [[f"So: {VALUE!r}"]],
    "a type": [["So: " + JSON.replace("20", '"20"')]],
    "two values": [[f"Either {OTHER} or {JSON}"], [JSON]],
    "no value": [["Soup takes twenty minutes."], [f"```json\n{JSON}\n```"]],
    "no text": [[], [JSON]],
}


@every_protocol
@both_sizes
@pytest.mark.parametrize("scene", MENDED)
def test_the_client_gets_the_value(protocol, size, scene):
    outcome = asked(protocol, MENDED[scene], size)
    assert json.loads(text_of(outcome)) == VALUE | ({"dish": "Soup"} if "draft" in scene else {})
    assert (len(outcome.requests), outcome.report.errors) == (len(MENDED[scene]), [])
    assert outcome.report.repairs[-1].rule in ("mend_output", "ask_again")


UNTOUCHED = {
    "valid": ([f" {JSON}\n"], None),
    "a call": (["Let me see {x}.", Native("Bash", '{"command": "ls"}')], None),
    "out of range": ([JSON.replace("20", "90")], "breaks maximum"),
    "another shape": (['{"recipe": ' + JSON + "}"], "required"),
}


@every_protocol
@both_sizes
@pytest.mark.parametrize("scene", UNTOUCHED)
def test_what_is_well_formed_passes_byte_for_byte(protocol, size, scene):
    parts, error = UNTOUCHED[scene]
    outcome = asked(protocol, [parts], size, tools=TOOLS)
    assert outcome.body == body_of(reply_of(protocol, parts, size))
    assert all(error in each for each in outcome.report.errors)
    assert outcome.report.has_error(Kind.OUTPUT) is bool(error)


@both_sizes
def test_a_call_in_text_is_still_lifted(size):
    (choice,) = transcribe(asked(CHAT, [[f"Wait.\n{LS_TEXT}"]], size, tools=TOOLS).body)
    assert (choice.text.strip(), len(choice.calls)) == ("Wait.", 1)


@both_sizes
def test_a_cut_value_is_neither_completed_nor_asked_for_again(size):
    cut = reply(CHAT, ['```json\n{"dish": {"dish": "a", "minutes": 1}, "min'], size, cut=True)
    outcome = asked(CHAT, [cut], size)
    assert (outcome.body, outcome.report.errors) == (body_of(cut), ["reply: the output was cut off"])


@both_sizes
def test_an_answer_that_stays_prose_reaches_the_client_and_the_report(size):
    outcome = asked(CHAT, [["I cannot."], ["I still cannot."]], size)
    assert outcome.body == body_of(reply(CHAT, ["I cannot."], size))
    assert outcome.report.has_error(Kind.OUTPUT)


@both_sizes
@pytest.mark.parametrize(
    ("text", "schema"),
    [
        (f"An answer would look like {OTHER}. Which dish do you mean?", SCHEMA),
        (f"I cannot say whether {OTHER} is right.", SCHEMA),
        (f"我不能确定{OTHER}是否正确。", SCHEMA),
        (f"Perhaps:\n{OTHER}\n</think>\nI cannot say.", SCHEMA),
        ("I cannot, since the search returned `{}`.", {"type": "object"}),
        ("I found none, see [1].", {"type": "array"}),
        ('Sorry. The server said: {"error": "denied"}', {"type": "object", "properties": PROPERTIES}),
    ],
)
def test_a_value_that_a_refusal_mentions_is_not_the_answer(text, schema, size):
    outcome = asked(CHAT, [[text]], size, schema=schema, retries=0)
    assert (text_of(outcome), outcome.report.has_error(Kind.OUTPUT)) == (text, True)


@both_sizes
def test_the_rest_of_a_prefill_passes_as_it_came(size):
    messages = [{"role": "user", "content": "Go."}, {"role": "assistant", "content": '{"dish":'}]
    outcome = asked(CHAT, [[' "soup", "minutes": 5}']], size, messages=messages)
    assert (outcome.body, len(outcome.requests)) == (body_of(reply(CHAT, [' "soup", "minutes": 5}'], size)), 1)


def test_a_stream_that_opens_with_json_is_not_delayed():
    frames = reply(CHAT, [JSON[:-1] + ",}"], 5).body
    assert asked(CHAT, [Answer(frames[:4], "text/event-stream", complete=False)], 5).body == b"".join(frames[:4])
    outcome = asked(CHAT, [Answer(frames, "text/event-stream")], 5)
    assert (outcome.body, outcome.report.has_error(Kind.OUTPUT)) == (b"".join(frames), True)


@pytest.mark.parametrize("text", ["{" + JSON, "{\n  " + JSON, '{"' + JSON, "{" + JSON + "}"])
def test_a_doubled_opening_brace_is_dropped(text):
    outcome = asked(CHAT, [[text]])
    assert (json.loads(text_of(outcome)), len(outcome.requests)) == (VALUE, 1)


@pytest.mark.parametrize("text", [f"{{{JSON}, {OTHER}}}", "{" + JSON[:-1], '{{"dish": "a"}}', '{"{": ' + JSON + "}"])
def test_no_part_of_an_answer_is_taken_from_behind_a_brace(text):
    assert text_of(asked(CHAT, [[text]], retries=0)) == text


def test_json_mode_and_a_list_at_the_root():
    assert text_of(asked(CHAT, [['Sure: {"a": 1}']], **JSON_MODE)) == '{"a": 1}'
    numbers = {"type": "array", "items": {"type": "integer"}}
    assert text_of(asked(CHAT, [["Sure: [1, '2']"]], schema=numbers)) == "[1,2]"


def test_a_rule_turns_it_off(tmp_path):
    fenced = [f"```json\n{JSON}\n```"]
    outcome = asked(CHAT, [fenced], mender=rules(tmp_path, "response: {mend_output: false}"))
    assert (outcome.body, outcome.report.has_notes) == (reply(CHAT, fenced).body, False)


def random_value(chance, depth=0):
    words = ["a", "it's", 'say "x"', "{", "}", "[1]", "```", "\n", "C:\\temp", "é😀", ", ", "</think>", '"k": 1']
    kind = chance.randrange(5 if depth < 2 else 3)
    if kind == 0:
        return "".join(chance.choices(words, k=chance.randint(0, 3)))
    if kind < 3:
        return chance.choice([0, -1.5, 10**20, True, None])
    if kind == 3:
        return [random_value(chance, depth + 1) for _ in range(chance.randint(0, 3))]
    return {key: random_value(chance, depth + 1) for key in chance.sample("abc", chance.randint(0, 3))}


DAMAGE = [
    lambda text, value, at: f"```json\n{text}\n```",
    lambda text, value, at: f"Here you are:\n{text}\nAnything else?",
    lambda text, value, at: f'<think>{{"x": 0}}</think>{text}',
    lambda text, value, at: text[:-1] + ",}",
    lambda text, value, at: repr(value),
    lambda text, value, at: text[:at],
    lambda text, value, at: f"So: {text[:at]}",
    lambda text, value, at: f"So: {text[1:]}",
    lambda text, value, at: text.replace(', "y"', ' "y"'),
    lambda text, value, at: text.replace(', "y"', '}, "y"'),
]


def test_a_damaged_output_is_restored_exactly_or_left_as_it_came():
    chance = random.Random(24)
    restored = left = 0
    for _ in range(600):
        value = {"x": random_value(chance), "y": random_value(chance)}
        text = json.dumps(value, ensure_ascii=chance.random() < 0.5)
        damaged = chance.choice(DAMAGE)(text, value, chance.randrange(1, len(text)))
        got = text_of(asked(CHAT, [[damaged]], chance.choice([0, 0, 7]), retries=0, **JSON_MODE))
        if got == damaged:
            left += 1
        else:
            restored += 1
            assert json.loads(got) == value, damaged
    assert (restored > 200, left > 200) == (True, True)


# The request

WITH_REFERENCE = {
    **SCHEMA,
    "properties": {**PROPERTIES, "dish": {"$ref": "#/$defs/d"}},
    "$defs": {"d": {"type": "string"}},
}


@pytest.mark.parametrize("protocol", sorted(FORMATS.keys() - {"ollama"}))
def test_the_schema_gets_the_passes_and_a_sound_one_is_left_alone(protocol, tmp_path):
    mender = rules(tmp_path, "request: {schemas: [inline_refs, object_root]}")
    sent = asked(protocol, [[JSON]], schema=WITH_REFERENCE, mender=mender).requests[0]
    assert ("$ref" in json.dumps(sent), "minutes" in json.dumps(sent)) == (False, True)
    for schema in (SCHEMA, {"type": "array"}):
        assert not asked(protocol, [[JSON]], schema=schema, mender=mender).report.repairs


@both_sizes
def test_what_a_pass_renamed_is_changed_back(tmp_path, size):
    mender = rules(tmp_path, "request: {schemas: [property_names: {longest: 64}]}")
    schema = {"type": "object", "properties": {"a b": {"type": "integer"}}}
    sent = asked(CHAT, [["{}"]], schema=schema, mender=mender).requests[0]
    (key,) = sent["response_format"]["json_schema"]["schema"]["properties"]
    assert json.loads(text_of(asked(CHAT, [[json.dumps({key: 1})]], size, schema=schema, mender=mender))) == {"a b": 1}


@every_protocol
def test_a_refused_format_weakens_step_by_step_with_its_schema_in_the_prompt(protocol):
    steps = 1 if protocol in ("anthropic", "bedrock") else 2
    outcome = asked(protocol, [*[refusal("No structured outputs here")] * steps, [f"```\n{JSON}\n```"]])
    assert not outcome.requests[-1].keys() & FORMATS[protocol](SCHEMA).keys() - {"store"}
    assert all("It must fit this JSON Schema" in json.dumps(each) for each in outcome.requests[1:])
    assert json.loads(text_of(outcome)) == VALUE


def test_a_refused_keyword_goes_before_the_format_does():
    error = refusal("output_config.format.schema: For 'integer' type, property 'maximum' is not supported")
    second = asked("anthropic", [error, [JSON]]).requests[1]
    assert second["output_config"]["format"]["schema"]["properties"]["minutes"].keys() == {"type", "description"}


def test_beside_tools_the_format_goes_into_the_prompt_and_comes_back_for_a_second_try():
    outcome = asked(CHAT, [refusal("json mode cannot be combined with tool calling"), ["Soup."], [JSON]], tools=TOOLS)
    assert ["response_format" in each for each in outcome.requests] == [True, False, True]
    assert all("tools" in each for each in outcome.requests)
    assert json.loads(text_of(outcome)) == VALUE


@pytest.mark.parametrize(("tools", "keeps_format"), [(TOOLS, False), ([], True)])
def test_at_ollama_a_format_gives_way_only_to_tools(tools, keeps_format):
    body = json.dumps(request_for("ollama", tools) | {"format": WITH_REFERENCE}).encode()
    assert (json.loads(MENDER.exchange("http://localhost:11434/api/chat", body).request).get("format") == WITH_REFERENCE) is keeps_format  # fmt: skip
