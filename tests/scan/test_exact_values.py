"""A value goes out as the model meant it, or the call does not go out."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.scanning import scan, scan_every_way
from tests.support.tools import READ, TOOLS, call, tool
from tests.support.writers import WRITERS
from toolmend import Mender

PIECES = [
    *("</parameter>", "</function>", "</tool_call>", "</invoke>", "</function_calls>", "</arg_value>", "</content>"),
    *("</write_file>", "</param>", '<parameter type="int">', '<function name="f">', "<tool_call>", "<arg_value>"),
    *("</parameter>\n</function>\n</tool_call>", "</parameter></invoke></function_calls>", "</arg_value></tool_call>"),
    *("<parameter=x>", '<parameter name="x">', "<b>", "</b>", "<think>", "</think>", "<tool_response>", "<|im_end|>"),
    *("\\", "\\n", "\\d", "C:\\temp", "```", "\n```\n", "\n", "\n", "    ", " ", "'", '"', "}", "text", "Text."),
]
files = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: f"# File\nText{''.join(pieces)}")


@pytest.mark.parametrize("dialect", WRITERS)
@settings(max_examples=4)
@given(files, st.booleans(), st.sampled_from([0, 3]))
def test_a_file_of_markup_backslashes_and_fences_is_written_exactly_or_not_at_all(dialect, content, last, size):
    arguments = {"path": "a.md", "content": content} if last else {"content": content, "path": "a.md"}
    text = WRITERS[dialect]("write_file", arguments)
    scanned = scan(text, size)
    assert (scanned.calls, scanned.text) in (([call("write_file", **arguments)], ""), ([], text))


BACKSLASHES = [
    ("command", r"del C:\Users\tom\notes.txt", r"del C:\Users\tom\notes.txt"),
    ("command", r"del C:\temp\notes.txt", None),
    ("command", r"git commit -m 'Plan B:\nretry'", None),
    ("command", r"D:\ncd \\src", "D:\ncd \\src"),
    ("command", r"type \"C:\My Files\notes.txt\"", r'type "C:\My Files\notes.txt"'),
    ("command", r"sed -E 's/(\w+)\/x/\1/' f", r"sed -E 's/(\w+)\/x/\1/' f"),
    ("command", r"cd src\nls -l", "cd src\nls -l"),
    ("command", r"cat <<EOF\none\nEOF", "cat <<EOF\none\nEOF"),
    ("command", r"rmdir /s /q build\tmp", None),
    ("command", r"del build\node_modules", None),
    ("command", r"Remove-Item build\new -Recurse", None),
    ("command", r"cd src\ngrep '\d' f", None),
    ("path", r"src\components\button\nav.tsx", r"src\components\button\nav.tsx"),
    ("path", r"\\server\share\new", r"\\server\share\new"),
    ("path", r"C:\\temp\\new", r"C:\temp\new"),
    ("path", r"C:\\temp\sub\new", None),
    ("path", r"docs\notes\readme.txt", None),
    ("path", r".\tests\new", None),
    ("path", r"c:\temp", r"c:\temp"),
    ("path", r"D:\build\release notes.txt", r"D:\build\release notes.txt"),
    ("content", r"c:\temp", "c:\temp"),
    ("content", r"\frac{1}{2}", None),
    ("pattern", r"\bfoo\b", None),
    ("pattern", r"\s+\n", r"\s+\n"),
    ("content", r"import re\nre.compile('\d+')\n", "import re\nre.compile('\\d+')\n"),
    ("content", r"Q:\nA:\nfor x in y:\n\tpass", "Q:\nA:\nfor x in y:\n\tpass"),
    ("content", r"re.compile('\d+\n')\n", None),
    ("content", r"$\alpha \times \nu$", None),
    ("content", r"see C:\Users\tom\nthen go", None),
    ("content", r"it\'s", None),
]
ANY = [tool("f", **dict.fromkeys(["command", "path", "pattern", "content"], "string"))]


@pytest.mark.parametrize(("key", "written", "meant"), BACKSLASHES)
def test_backslashes_have_one_reading_or_there_is_no_call(key, written, meant):
    text = f'<tool_call>{{"name": "f", "arguments": {{"{key}": "{written}"}}}}</tool_call>'
    assert scan_every_way(text, tools=ANY).calls == ([call("f", **{key: meant})] if meant else [])


def structured(arguments, host="localhost"):
    request = {"model": "m", "messages": [], "tools": [{"type": "function", "function": ANY[0]}]}
    message = {"tool_calls": [{"id": "a", "type": "function", "function": {"name": "f", "arguments": arguments}}]}
    exchange = Mender().exchange(f"http://{host}/v1/chat/completions", json.dumps(request).encode())
    reply = exchange.mend_reply(json.dumps({"choices": [{"message": message, "finish_reason": "tool_calls"}]}).encode())
    return json.loads(reply)["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"]


@pytest.mark.parametrize(("key", "written", "meant"), BACKSLASHES)
def test_a_structured_call_has_the_same_reading_or_is_left_as_sent(key, written, meant):
    arguments = f'{{"{key}": "{written}"}}'
    got = structured(arguments)
    assert json.loads(got) == {key: meant} if meant else got == arguments


@pytest.mark.parametrize("host", ["api.openai.com", "api.anthropic.com"])
def test_models_that_escape_their_paths_are_taken_at_their_word(host):
    assert structured(r'{"path": "C:\temp"}', host) == r'{"path": "C:\temp"}'


def test_without_that_exception_a_lifted_windows_path_is_doubtful():
    text = r'<tool_call>{"name": "f", "arguments": {"path": "C:\temp"}}</tool_call>'
    assert scan(text, tools=ANY, windows_paths=False).text == text


def test_a_line_break_after_a_capital_and_a_colon_is_never_made_a_path_in_python():
    assert scan(r"""[Bash(command='git commit -m \'Plan B:\nretry\'')]""").calls == []


def test_a_python_string_keeps_its_back_references():
    assert scan(r"""[Bash(command="sed -E 's/(a)(b)/\2\1/' f")]""").calls == [
        call("Bash", command=r"sed -E 's/(a)(b)/\2\1/' f")
    ]


@pytest.mark.parametrize(
    "content",
    [
        '<function name="f">\n <parameter type="int">a</parameter>\n</function>\n<function name="g">\n</function>',
        "It ends with\n</parameter>\n</function>\n</tool_call>\nand that is all.",
        "s = '</parameter></function></tool_call>'",
    ],
)
@pytest.mark.parametrize("last", [True, False])
def test_an_end_tag_is_not_the_end_if_the_real_closers_follow(content, last):
    arguments = {"path": "a", "content": content} if last else {"content": content, "path": "a"}
    assert scan_every_way(WRITERS["qwen-xml"]("write_file", arguments)).calls == [call("write_file", **arguments)]


@pytest.mark.parametrize(
    "text",
    [
        "<function=Bash>\n<parameter=command>\nls\n<parameter=reason>\nlook\n</parameter>\n</function>",
        "<function=Bash>\n<parameter=command>\nls\n</parameter>\n</parameter>\n</function>",
        "<function=write_file>\n<parameter=path>\n<parameter=content>\nhi\n</parameter>\n</function>",
        "<tool_call>Bash\n<arg_key>command</arg_key></tool_call>",
        "<tool_call>Bash<arg_key>command</arg_key><arg_value><arg_value>ls</arg_value></tool_call>",
        "<function=Bash>\n<parameter=command>\nls\n</command>\n</parameter>\n</function>",
        "<tool_call>Bash<arg_key>command</arg_key><arg_key>timeout</arg_key><arg_value>1</arg_value></tool_call>",
        "<Bash>\n<command>\nls\n</Bash>\nNext:\n<Bash>\n<command>\npwd\n</command>\n</Bash>",
    ],
)
def test_markup_never_lands_in_a_value(text):
    scanned = scan_every_way(text)
    assert (scanned.calls, scanned.text) == ([], text)


@pytest.mark.parametrize(
    "text",
    [
        "<function=read_file> \n<parameter=path> \na.txt \n</parameter> \n</function>",
        "<function=read_file><parameter=path><![CDATA[a.txt]]></parameter></function>",
        "<function=read_file><parameter=path> a.txt </parameter></function>",
        '<invoke name="read_file">\n<parameter name="path">\n  a.txt\n</parameter>\n</invoke>',
    ],
)
def test_a_path_has_no_padding(text):
    assert scan_every_way(text).calls == [READ]


@pytest.mark.parametrize("dialect", ["qwen-xml", "invoke-xml", "tag-xml"])
def test_a_pretty_printed_call_loses_its_padding_and_code_keeps_its_indentation(dialect):
    header, pair, end = {
        "qwen-xml": ("<function=write_file>", ("<parameter={}>", "</parameter>"), "</function>"),
        "invoke-xml": ('<invoke name="write_file">', ('<parameter name="{}">', "</parameter>"), "</invoke>"),
        "tag-xml": ("<write_file>", ("<{}>", "</{}>"), "</write_file>"),
    }[dialect]
    lines = [header]
    for key, value in {"path": ["a.py"], "content": ["    if x:", "        y()"]}.items():
        lines += [f"  {pair[0].format(key)}", *(f"    {line}" for line in value), f"  {pair[1].format(key)}"]
    scanned = scan_every_way("\n".join([*lines, end]), tools=TOOLS)
    assert scanned.calls == [call("write_file", path="a.py", content="    if x:\n        y()")]


def test_two_cdata_sections_with_text_between_are_no_wrapper():
    content = "<![CDATA[a]]> and <![CDATA[b]]>"
    text = f"<function=write_file><parameter=path>a</parameter><parameter=content>{content}</parameter></function>"
    assert scan(text).calls == [call("write_file", path="a", content=content)]
