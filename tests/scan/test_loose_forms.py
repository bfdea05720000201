"""Calls that lack their name or their tokens, or that carry more than a call needs."""

import json
from itertools import product

import pytest

from tests.support.scanning import BOOK, scan, scan_every_way
from tests.support.tools import READ, READ_TEXT, TOOLS, call, tool
from toolmend.rules.loader import load_rules

FORCED = {"required": True, "allowed": frozenset(["read_file"])}
BARE = '{"path": "a.txt"}'


@pytest.mark.parametrize("text", [BARE, f"```json\n{BARE}\n```", f"<tool_call>{BARE}</tool_call>", READ_TEXT])
def test_a_forced_tools_arguments_are_its_call(text):
    assert scan_every_way(text, tool_config=FORCED).calls == [READ]
    assert scan_every_way(text, tools=TOOLS[:1], tool_config={"required": True}).calls == [READ]


@pytest.mark.parametrize(
    ("text", "tool_config"),
    [
        (BARE, {"required": True}),
        (BARE, {"allowed": frozenset(["read_file"])}),
        (BARE, FORCED | {"json_output": True}),
        (f"{BARE} is what I would send.", FORCED),
        ('{"path": "a.txt", "error": "none"}', FORCED),
        ('{"limit": 5}', FORCED),
    ],
)
def test_other_json_is_not(text, tool_config):
    scanned = scan_every_way(text, tool_config=tool_config)
    assert (scanned.calls, scanned.text) == ([], text)


def test_a_forced_tool_may_have_a_parameter_called_name():
    settings = {"tools": [tool("greet", name="string")], "tool_config": {"required": True}}
    for text in ('{"name": "Bo"}', '{"name": "greet", "arguments": {"name": "Bo"}}'):
        assert scan_every_way(text, **settings).calls == [call("greet", name="Bo")]


RUN = tool("run", command={"type": "string", "description": "What to run"}, description="string")
DESCRIBED = [RUN | {"description": "Runs a command. It waits."}]


@pytest.mark.parametrize("form", ["{}", "<tool_call>{}</tool_call>"])
@pytest.mark.parametrize("key", ["arguments", "parameters"])
@pytest.mark.parametrize("description", ["Runs a command. It waits.", "Runs a command."])
def test_a_call_may_copy_its_tools_description(form, key, description):
    text = form.format(json.dumps({"name": "run", "description": description, key: {"command": "ls"}}))
    assert scan_every_way(text, tools=DESCRIBED).calls == [call("run", command="ls")]


@pytest.mark.parametrize(
    ("description", "arguments"),
    [
        ("Lists the files", {"command": "ls"}),
        ("Runs a command.", {"command": "string (required)"}),
        ("Runs a command.", {"command": "What to run"}),
        ("Runs a command.", {}),
        ("Runs a command.", RUN["parameters"]),
    ],
)
def test_a_definition_is_no_call_and_a_misplaced_argument_is_not_dropped(description, arguments):
    text = json.dumps({"name": "run", "description": description, "parameters": arguments})
    assert scan_every_way(text, tools=DESCRIBED).calls == []


NOTE = tool("note", text="string", code="string", tags={"type": "array"})


@pytest.mark.parametrize(
    "arguments",
    [
        {"text": "    a = 1\n    b\n"},
        {"text": " a"},
        {"text": "a}\nb"},
        {"text": '"Hello"', "code": "x"},
        {"text": '{"knots":  12}', "code": "x"},
        {"text": "null", "code": "1.10"},
        {"text": "0042", "code": "True"},
        {"text": "a, b"},
        {"tags": ["Ana", "Bo, Jr"]},
        {"tags": ["Bo,Jr"]},
    ],
)
def test_a_gemma_value_without_its_quotes_is_exact_or_stays_text(arguments):
    values = {key: f"[{','.join(each)}]" if key == "tags" else each for key, each in arguments.items()}
    text = "call:note{" + ",".join(f"{key}:{each}" for key, each in values.items()) + "}"
    scanned = scan_every_way(text, tools=[NOTE])
    assert (scanned.calls, scanned.text) in (([call("note", **arguments)], ""), ([], text))


def test_a_client_that_declares_use_mcp_tool_gets_that_call():
    inner = f"<server_name>fs</server_name><tool_name>read_file</tool_name><arguments>{BARE}</arguments>"
    mcp = tool("use_mcp_tool", server_name="string", tool_name="string", arguments="object")
    (lifted,) = scan_every_way(f"<use_mcp_tool>{inner}</use_mcp_tool>", tools=[*TOOLS, mcp]).calls
    assert lifted["name"] == "use_mcp_tool"


def test_a_dialect_that_is_off_does_not_hide_one_that_is_on(tmp_path):
    (tmp_path / "dialects").mkdir()
    source = BOOK.dialects["glm"].source.file.read_text()
    (tmp_path / "dialects/mine.yaml").write_text(source)
    own = load_rules(tmp_path).dialects
    known = tuple(own.values())
    text = "<tool_call>read_file<arg_key>path</arg_key><arg_value>a.txt</arg_value></tool_call>"
    assert scan_every_way(text, known=known, dialects=(own["mine"],)).calls == [READ]
    assert scan_every_way(text, known=known, dialects=(own["solar"],)).calls == []


WRITE = tool("write", ["text", "path"], text="string", path="string")
TOKEN = "|DSML|"


def with_tokens(header, *tokens, text="a"):
    first, first_end, second, second_end, end = tokens
    pairs = f'<{first}parameter name="text">{text}</{first_end}parameter>\n<{second}parameter name="path">b'
    return f"{header}\n{pairs}</{second_end}parameter>\n</{end}invoke>"


@pytest.mark.parametrize("text", ["a", "<parameter>1</parameter> > c"])
@pytest.mark.parametrize("header", ["<function><name>write</name>", f'<{TOKEN}invoke name="write">'])
def test_a_token_may_be_on_the_end_tags_only(header, text):
    scanned = scan_every_way(with_tokens(header, "", TOKEN, "", TOKEN, TOKEN, text=text), tools=[WRITE])
    assert (scanned.calls, scanned.text) == ([call("write", text=text, path="b")], "")


@pytest.mark.parametrize("opening", ["<function><name>write</name>", '<{}invoke name="write">'])
def test_an_end_tag_in_another_spelling_is_never_part_of_a_value(opening):
    for first, *tokens in product(["", TOKEN], repeat=6):
        scanned = scan(with_tokens(opening.format(first), *tokens), tools=[WRITE])
        assert scanned.calls in ([], [call("write", text="a", path="b")])


@pytest.mark.parametrize("end", ["</function>", ""])
def test_xml_that_describes_a_function_is_no_call(end):
    text = '<function><name>read_file</name><parameter name="path">Where it is</parameter>' + end
    assert scan_every_way(text).calls == []


@pytest.mark.parametrize(
    "text", ['<param name="a">1</param>\n<param name="path">2</param>', '</p>\n<input name="path">']
)
def test_a_file_may_have_a_tag_that_is_named_like_a_missing_parameter(text):
    written = f'<invoke name="save"><parameter name="text">{text}</parameter></invoke>'
    assert scan(written, tools=[tool("save", text="string", path="string")]).calls == [call("save", text=text)]
