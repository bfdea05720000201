"""A provider's 400 keeps its body, and gains the tool's name and the rule that would help."""

import gzip
import json

import httpx
import pytest

from tests.support.conversations import WRITE
from tests.support.exchanges import PATHS, exchange, request_for
from tests.support.schemas import TEXT, obj
from tests.support.upstream import Answer
from toolmend import Mender
from toolmend.mend.refusals import HINT_HEADER

TOOLS = [
    {"name": "first", "parameters": obj(a=TEXT) | {"oneOf": [obj(b=TEXT), obj(c=TEXT)]}},
    {"name": "list_files", "parameters": obj(paths={"type": "array"}, mode={"const": "a", "multipleOf": 1})},
]
TURNS = [("user", "Go."), ("calls", [("call_7", "list_files", {})]), ("result", "call_7", "list_files", "Done.")]
NO_ITEMS = "Invalid schema for function 'list_files': In context=('properties', 'paths'), array schema missing items."
ADVICE = "the provider refused the tool list_files; try request: {schemas: {with: [array_items]}} in generic.yaml"


def error(message):
    return json.dumps({"error": {"message": message}}, indent=1).encode()


def hint(protocol, body, host="llm.example", status=400, tools=TOOLS):
    begun = exchange(protocol, host, tools=tools, **WRITE[protocol](TURNS))
    answer = begun.mend_error(status, {}, body)
    assert answer.body == body
    assert len(begun.report.errors) == len(answer.headers)
    return answer.headers.get(HINT_HEADER)


@pytest.mark.parametrize(
    ("protocol", "message", "subject", "advice"),
    [
        ("openai-chat", NO_ITEMS, "the tool list_files", "schemas: {with: [array_items]}"),
        ("openai-chat", error(NO_ITEMS).decode(), "the tool list_files", "schemas: {with: [array_items]}"),
        (
            "gemini",
            'Invalid JSON payload received. Unknown name "multipleOf" at \'tools[0].function_declarations[1]'
            ".parameters.properties[0].value': Cannot find field.",
            "the tool list_files",
            "schemas: {with: [describe: [multipleOf]]}",
        ),
        ("openai-chat", "items: missing field", "the tool list_files", "schemas: {with: [array_items]}"),
        (
            "anthropic",
            "tools.0.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level",
            "the tool first",
            "schemas: {with: [object_root]}",
        ),
        (
            "openai-responses",
            "Invalid 'tools[1].name': string does not match pattern. Expected a string that matches '^[a-z]+$'.",
            "the tool list_files",
            'tool_names: {longest: 64, punctuation: "-", letter_first: true}',
        ),
        (
            "openai-chat",
            "Tool call id was call_7 but must be a-z, A-Z, 0-9, with a length of 9.",
            "the history, at a call to list_files",
            'history: {with: [id_pattern: "[a-zA-Z0-9]{9}"]}',
        ),
        (
            "gemini",
            "Function call is missing a thought_signature in functionCall parts. Additional data, function call"
            " `default_api:list_files` , position 2.",
            "the history, at a call to list_files",
            "history: {with: [sign_calls]}",
        ),
        (
            "openai-chat",
            "json: cannot unmarshal bool into Go struct field .tools.function.parameters.properties",
            "a tool",
            "schemas: {with: [tidy]}",
        ),
    ],
)
def test_the_hint_names_the_tool_and_the_rule(protocol, message, subject, advice):
    assert (
        hint(protocol, error(message)) == f"the provider refused {subject}; try request: {{{advice}}} in generic.yaml"
    )


@pytest.mark.parametrize(
    "message",
    [
        "Unknown parameter: 'tools[0].function.strict'.",
        "Unrecognized request argument supplied: strict",
        "tools.0.custom.strict: Extra inputs are not permitted",
        "Extra inputs are not permitted, field: 'tools[0].function.strict'",
        "{'type': 'extra_forbidden', 'loc': ('body', 'tools', 0, 'function', 'strict')}",
        "Unknown name \"strict\" at 'tools[0].function_declarations[0]': Cannot find field.",
        "Additional properties are not allowed ('strict' was unexpected)",
        "extraneous key [strict] is not permitted",
        "'m' does not support strict tools.",
    ],
)
def test_the_hint_for_a_refused_strict_names_its_rule(message):
    strict = [TOOLS[0] | {"strict": True}]
    assert hint("openai-chat", error(message), tools=strict) == (
        "the provider refused the tool first; try request: {strict: false} in generic.yaml"
    )


def test_a_refused_setting_gets_its_rule_too():
    reply = exchange("openai-chat", seed=1).mend_error(400, {}, error("No 'seed'"))
    assert "try request: {settings: {refused_seed: {omit: [seed]" in reply.headers[HINT_HEADER]


def test_following_the_hint_mends_the_request(tmp_path):
    advice = hint("openai-chat", error(NO_ITEMS)).partition("try ")[2].removesuffix(" in generic.yaml")
    (tmp_path / "generic.yaml").write_text(f"version: 1\nextends: generic\n{advice}")
    assert b'"items":{}' in exchange("openai-chat", mender=Mender(tmp_path), tools=TOOLS).request


def test_a_rule_that_is_on_or_unknown_is_not_advised():
    assert hint("openai-chat", error(NO_ITEMS), "api.openai.com").endswith(
        "[array_items]}}, is already on in openai.yaml"
    )
    assert hint("openai-chat", error("The tool 'first' is odd")).startswith(
        "the provider refused the tool first; no rule is"
    )


def test_the_hint_gives_the_clients_own_name_for_a_tool():
    tools = [TOOLS[0], TOOLS[1] | {"name": "list/files"}]
    assert "the tool list/files;" in hint("openai-chat", error(NO_ITEMS), "api.openai.com", tools=tools)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, error("The first message is too long for the context window.")),
        (401, error(NO_ITEMS)),
        (500, error("The function crashed.")),
        (400, b"\xff\x00<html>"),
        (400, b"[" * 100_000),
    ],
    ids=lambda each: str(each)[:40],
)
def test_other_errors_get_no_hint(status, body):
    assert hint("openai-chat", body, status=status) is None


def test_through_a_proxy_the_hint_reaches_header_log_and_report_as_text(start_proxy, upstream, tmp_path):
    proxy = start_proxy("--set", f"toolmend_report={tmp_path / 'report.jsonl'}")
    forging = "a\r\nset-cookie: b=1\x1b[2Jé"
    for tools, encode, encoding in [
        (TOOLS, bytes, {}),
        (TOOLS, gzip.compress, {"content-encoding": "gzip"}),
        ([TOOLS[1] | {"name": forging}], bytes, {}),
    ]:
        body = encode(error(f"{NO_ITEMS} The provider's own words."))
        upstream.answer = Answer(body, status=400, headers=encoding)
        with httpx.stream("POST", proxy.url + PATHS["openai-chat"], json=request_for("openai-chat", tools)) as answer:
            assert (answer.status_code, b"".join(answer.iter_raw())) == (400, body)
        name = "list_files" if tools is TOOLS else r"a\r\nset-cookie: b=1\x1b[2J\xe9"
        assert answer.headers[HINT_HEADER] == ADVICE.replace("list_files", name)
        assert "set-cookie" not in answer.headers
    start_proxy.stop()
    assert proxy.log.count(ADVICE) == 2
    assert r"the tool a\r\nset-cookie: b=1\x1b[2J" in proxy.log
    assert "own words" not in proxy.log
    reports = [json.loads(line) for line in (tmp_path / "report.jsonl").read_text().splitlines()]
    assert [each["errors"] for each in reports] == [[ADVICE], [ADVICE], [ADVICE.replace("list_files", forging)]]
