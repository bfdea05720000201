"""Calls in markup that no dialect reads: the model is asked again, but never about an answer that only names a tool."""

import json
import random
import re

import pytest

from tests.support.exchanges import PATHS, body_of, exchange, mended, request_for
from tests.support.replies import Native, reply
from tests.support.scanning import scan
from tests.support.second_requests import talk
from tests.support.tools import LS, LS_TEXT, READ, READ_TEXT, TOOLS
from toolmend.report import Kind

CHAT = "openai-chat"
ELEMENTS = "<function>\n<name>read_file</name>\n<path>a.txt</path>\n</function>"
ENVELOPE = '{"toolCalls": [{"id": "c1", "type": "read_file", "path": "a.txt"}]}'
CALLS = [
    ELEMENTS,
    ENVELOPE,
    '{"tool": "read_file", "path": "a.txt"}',
    '{"toolName": "read_file", "with": {"path": "a.txt"}}',
    '<think>Hm.</think>\n{"type": "read_file", "fields": "{\\"path\\": \\"a.txt\\"}"}',
    '<use_tool name="read_file">\n  <arg name="path">a.txt</arg>\n</use_tool>',
    '<call tool="read_file"><arg name="path" value="a.txt"/></call>',
    '<read_file path="a.txt"/>',
    "<tool_call>read_file<k>path</k><v>a.txt</v></tool_call>",
    '<|run|>read_file<|with|>{"path": "a.txt"}',
    "[CALL]read_file path=a.txt\n[/CALL]",
    f"<tool>{json.dumps(READ)}</tool>",
    "<tool_call>\nname: read_file\npath: a.txt\n</tool_call>",
    "%%run read_file\n@path = a.txt\n%%end",
]
NO_CALLS = [
    f"```xml\n{ELEMENTS}\n```",
    f"```json\n{ENVELOPE}\n```",
    f"The log has {ELEMENTS}",
    f"{ELEMENTS}\nThat is how it looks.",
    f"<example>\n{ELEMENTS}\n</example>",
    f"<doc>\nWrite it so.\n{ELEMENTS}\n</doc>",
    f"<!--\n{ELEMENTS}\n-->",
    f'"{ELEMENTS}"',
    f"<think>{ELEMENTS}</think>Nothing to do.",
    f"Here it is:\n{ENVELOPE}",
    '> <read_file path="a.txt"/>',
    '| Call: <read_file path="a.txt"/>',
    'For example:\n\n    <read_file path="a.txt"/>',
    '<form action="search"><input name="query" value="cats"></form>',
    '<Search query="cats" />',
    "<ul><li>read_file</li><li>path</li><li>a.txt</li></ul>",
    "<job><name>Bash</name><command>ls</command></job>",
    "<tool><name>read_file</name><path>string</path></tool>",
    '<tool name="read_file"><param name="path" type="string"/></tool>',
    "<tool><name>read_file</name><about>Reads a file</about><path>a.txt</path></tool>",
    '<call_result name="read_file"><path>a.txt</path></call_result>',
    "<function>Use read_file with path=a.txt to see it.</function>",
    '{"language": "Bash", "command": "ls"}',
    '{"name": "search", "query": "cats"}',
    '{"steps": [{"tool": "Bash", "command": "ls"}]}',
    '{"tool": "Bash", "command": "ls", "took": "2 s"}',
    '{"tool": "read_file", "takes": {"path": "string"}}',
    '["read_file", "path"]',
    f"<answer>{json.dumps(READ)}</answer>",
    f"<tools>{json.dumps(TOOLS[0])}</tools>",
    "<function>read_file(path: string)</function>",
    "<function><name>Bash</name><command>ls</command><timeout>",
    f"{ELEMENTS}\nAnd then:\n<function><name>Bash</name><command>ls</command></function>",
    "NOTE: search query: cats",
]


def asked(first, second=None, size=0, protocol=CHAT, **fields):
    request = request_for(protocol) | {"store": False, "stream": bool(size)} | fields
    answers = [reply(protocol, [text], size) for text in (first, second) if text]
    return talk(PATHS[protocol].format(model="m"), json.dumps(request), answers, 1)


def message(outcome):
    seen = json.loads(outcome.body)["choices"][0]["message"]
    functions = [each["function"] for each in seen.get("tool_calls", [])]
    calls = [{"name": each["name"], "arguments": json.loads(each["arguments"])} for each in functions]
    return (seen["content"] or "").removeprefix("<think>Hm.</think>").strip(), calls


@pytest.mark.parametrize("markup", CALLS)
def test_markup_that_ends_the_reply_is_asked_for_again(markup):
    outcome = asked(markup, READ_TEXT)
    assert message(outcome) == ("", [READ])
    assert outcome.report.valid


@pytest.mark.parametrize("text", NO_CALLS)
def test_an_answer_is_not(text):
    outcome = asked(text)
    assert (len(outcome.requests), outcome.body) == (1, body_of(reply(CHAT, [text])))


def test_markup_in_unfinished_reasoning_is_an_empty_reply():
    assert asked(f"<think>Perhaps {ELEMENTS}", "No.").report.attempts[-1].cause == "an empty reply"


def test_nor_is_what_was_asked_for_or_quoted():
    for fields in (
        {"response_format": {"type": "json_object"}},
        {"messages": [{"role": "user", "content": f"Repeat this: {ENVELOPE}"}]},
        {"tool_choice": "none"},
    ):
        assert len(asked(ENVELOPE, **fields).requests) == 1


@pytest.mark.parametrize("protocol", PATHS)
def test_a_stream_is_not_held_for_it_and_gets_the_call(protocol):
    outcome = asked(f"Let me look at it.\n{ELEMENTS}", READ_TEXT, 7, protocol)
    assert b"</fun" in outcome.early
    assert outcome.report.valid_calls_after == 1
    assert b"read_file" in outcome.body.removeprefix(outcome.early)


def test_all_of_its_calls_must_come_again_with_the_same_values():
    two = f"Both.\n{ELEMENTS}\n<function><name>Bash</name><command>ls</command></function>"
    assert message(asked(two, READ_TEXT + LS_TEXT)) == ("Both.", [READ, LS])
    assert message(asked(two, READ_TEXT)) == (two, [])
    assert message(asked(two, READ_TEXT.replace("a.txt", "b.txt") + LS_TEXT)) == (two, [])


def test_a_call_in_text_to_an_unknown_tool_keeps_its_values_and_may_gain_one():
    first = "<function=save><parameter=path>a.txt</parameter></function>"
    second = '<tool_call>{"name": "write_file", "arguments": {"path": "a.txt", "content": "x"}}</tool_call>'
    assert message(asked(first, second))[1] == [json.loads(second[11:-12])]
    assert message(asked(first, second.replace("a.txt", "b.txt"))) == (first, [])


@pytest.mark.parametrize(
    ("command", "is_reported"),
    [
        ("ls\n<parameter=timeout>\n5", True),
        ('ls</parameter>\n<parameter name="timeout">5', True),
        ("ls</command>\n<timeout>5", True),
        ("ls<arg_key>timeout</arg_key><arg_value>5", True),
        ('ls", "timeout": 5', True),
        ("timeout 5 ls", False),
        ("echo '<timeout>5</timeout>'", False),
        ("""curl -d '{"a": "b", "timeout": 5}'""", False),
    ],
)
def test_a_value_that_has_swallowed_the_next_parameter_is_only_reported(command, is_reported):
    begun = exchange(CHAT)
    answer = reply(CHAT, [Native("Bash", json.dumps({"command": command}))])
    assert mended(begun, answer) == body_of(answer)
    assert [each.kind for each in begun.report.problems] == [Kind.UNREADABLE_ARGUMENTS] * is_reported


def test_any_mixture_of_markup_is_judged_without_a_fault_and_stays_as_it_is():
    rng = random.Random(1)
    pieces = [piece for text in CALLS + NO_CALLS for piece in re.split(r"(?=[<{\n])", text)]
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        scanned = scan(text)
        assert scanned.text == text or scanned.report.repairs
