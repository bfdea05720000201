"""Text that must become calls. Each dialect's plain forms are the examples in its rule file."""

import pytest

from tests.support.scanning import scan_every_way
from tests.support.tools import LS, LS_TEXT, READ, READ_TEXT, TOOLS, call, tool
from tests.support.writers import WRITERS

QWEN_LS = "<tool_call>\n<function=Bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>"


def written(content, path="a.md"):
    return call("write_file", path=path, content=content)


def qwen_write(content):
    return (
        "<tool_call>\n<function=write_file>\n<parameter=path>\na.md\n</parameter>\n"
        f"<parameter=content>\n{content}\n</parameter>\n</function>\n</tool_call>"
    )


CASES = {
    "text on all sides": (f"One.\n{READ_TEXT}\nTwo.\n{LS_TEXT}\nThree.", [READ, LS], "One.\n\nTwo.\n\nThree."),
    "the same call twice": (f"{LS_TEXT}\n{LS_TEXT}\n", [LS, LS], ""),
    "glued, back to back": ('Très bien.read_file{"path": "a.txt"}BASH{"command": "ls"}', [READ, LS], "Très bien."),
    "glued to a script without spaces": ('我来看看read_file{"path": "a.txt"}', [READ], "我来看看"),
    "after an unreadable call": ('search{:: ?}\nBash{"command": "ls"}', [LS], "search{:: ?}\n"),
    "after an undeclared call": (
        READ_TEXT.replace("read_", "drop_") + LS_TEXT,
        [LS],
        READ_TEXT.replace("read_", "drop_"),
    ),
    "before a cut-off call": (LS_TEXT + READ_TEXT[:50], [LS], READ_TEXT[:50]),
    "after a stray backtick": (f"It`s this:\n{LS_TEXT}", [LS], "It`s this:\n"),
    "after inline code and a fence": (f"`a`\n```sh\nb\n```\n{LS_TEXT}", [LS], "`a`\n```sh\nb\n```\n"),
    "after a block quote": (f"> ls\n{LS_TEXT}", [LS], "> ls\n"),
    "after JSON data": (f'Got {{"a": "b"}}. {LS_TEXT}', [LS], 'Got {"a": "b"}. '),
    "after a marker in prose": (f"I use <tool_call> tags.\n{LS_TEXT}", [LS], "I use <tool_call> tags.\n"),
    "bare JSON after reasoning": (
        '<think>Hm.</think>\n{"name": "Bash", "arguments": {"command": "ls"}}',
        [LS],
        "<think>Hm.</think>",
    ),
    "bare JSON after reasoning with no opener": (
        'Hm.</think>{"name": "Bash", "arguments": {"command": "ls"}}',
        [LS],
        "Hm.</think>",
    ),
    "Python in a hermes wrapper": ("<tool_call>Bash(command='ls'), get_time()</tool_call>", [LS, call("get_time")], ""),
    "a fence in a hermes wrapper": (
        '<tool_call>\n```json\n{"name": "Bash", "arguments": {"command": "ls"}}\n```\n</tool_call>',
        [LS],
        "",
    ),
    "hermes in a fence that is the whole reply": (f"```xml\n{READ_TEXT}\n{LS_TEXT}\n```", [READ, LS], ""),
    "tags in Mistral's wrapper": (
        '[TOOL_CALLS]<invoke name="Bash"><parameter name="command">ls</parameter></invoke>',
        [LS],
        "",
    ),
    "two openers and one closer": (READ_TEXT.removesuffix("</tool_call>") + "\n" + LS_TEXT, [READ, LS], ""),
    "no arguments key": ('<tool_call>{"name": "get_time"}</tool_call>', [call("get_time")], ""),
    "arguments beside the name": ('<tool_call>{"name": "Bash", "command": "ls"}</tool_call>', [LS], ""),
    "escaped underscores": ('{"name": "read\\_file", "arguments": {"path": "a.txt"}}', [READ], ""),
    "an escaped name in prose": ('Now read\\_file{"path": "a.txt"}', [READ], "Now "),
    "comments in tool code": ("```tool_code\n# List it.\nBash(command='ls')  # Now.\n```", [LS], ""),
    "two fences of tool code": (
        "```tool_code\nBash(command='ls')\n```\n```tool_code\nget_time()\n```",
        [LS, call("get_time")],
        "",
    ),
    "a tilde fence of tool code": ("So:\n~~~tool_code\nBash(command='ls')\n~~~", [LS], "So:\n"),
    "a no-break space before the brace": ('Voici : Bash\u00a0{"command": "ls"}', [LS], "Voici : "),
    "a separator after the last call": ('{"name": "Bash", "parameters": {"command": "ls"}};', [LS], ""),
    "names on lines of their own": ('read_file\n{"path": "a.txt"}\nBash\n{"command": "ls"}', [READ, LS], ""),
    "Python strings side by side": ("[Bash(command='l' \"s\")]", [LS], ""),
    "a marked call in an answer element": (f"<answer>{LS_TEXT}</answer>", [LS], ""),
    "Windows line ends": (QWEN_LS.replace("\n", "\r\n"), [LS], ""),
    "a whole call in a JSON string": (
        '<tool_call>{"name": "search", "arguments": {"query": "<tool_call>{\\"name\\": \\"get_time\\"}</tool_call>"}}</tool_call>',
        [call("search", query='<tool_call>{"name": "get_time"}</tool_call>')],
        "",
    ),
    "a whole call in a tag's value": (
        qwen_write(f"Try:\n{QWEN_LS}\nThen stop."),
        [written(f"Try:\n{QWEN_LS}\nThen stop.")],
        "",
    ),
    "both closers in a tag's value": (
        qwen_write("End on </parameter></function> always."),
        [written("End on </parameter></function> always.")],
        "",
    ),
    "an opener in a tag's value": (qwen_write("Start with <parameter=x>."), [written("Start with <parameter=x>.")], ""),
    "a whole call in a GLM value": (
        "<tool_call>search<arg_key>query</arg_key><arg_value>is <tool_call>Bash<arg_key>command</arg_key>"
        "<arg_value>ls</arg_value></tool_call> valid</arg_value></tool_call>",
        [
            call(
                "search",
                query="is <tool_call>Bash<arg_key>command</arg_key><arg_value>ls</arg_value></tool_call> valid",
            )
        ],
        "",
    ),
    "nested tags for an array": (
        "<search><query>a</query><tags><tag>x</tag><tag>1</tag></tags></search>",
        [call("search", query="a", tags=["x", "1"])],
        "",
    ),
    "an invented result after the call": (f"{LS_TEXT}\n<tool_response>a.txt</tool_response>\nDone.", [LS], ""),
    "an invented output fence": ("```tool_code\nBash(command='ls')\n```\n```tool_outputs\na.txt\n```", [LS], ""),
}

# Our own small versions of the kinds of fault that these public reports describe.
REPORTED = {
    "ollama/ollama#17914: the last end tag is missing": (
        "<tool_call>\n<function=read_file>\n<parameter=path>\na.txt\n</function>\n</tool_call>",
        [READ],
    ),
    "ollama/ollama#17914: the same in GLM": (
        "<tool_call>Bash<arg_key>command</arg_key><arg_value>ls</tool_call>",
        [LS],
    ),
    "ollama/ollama#17914: an inner end tag is missing": (
        "<function=write_file>\n<parameter=path>\na.md\n<parameter=content>\nhi\n</parameter>\n</function>",
        [written("hi")],
    ),
    "anthropics/claude-code#83088: a value is closed by its own name": (
        '<invoke name="write_file">\n<parameter name="content">hi</content>\n<parameter name="path">a.md</parameter>\n</invoke>',
        [written("hi")],
    ),
    "sgl-project/sglang#27337: a mangled end tag": (QWEN_LS.replace("</parameter>", "</parameter/>"), [LS]),
    "warpfront/hipfire#508: the outer brace is missing": (READ_TEXT.replace("}}", "}\n"), [READ]),
    "warpfront/hipfire#508: one brace too many": (READ_TEXT.replace("}}", "}}}"), [READ]),
    "vllm-project/vllm#49248: no token before the value": (
        "<tool_call>Bash<arg_key>command</arg_key>ls</arg_value></tool_call>",
        [LS],
    ),
    "getsigit/sigit#95: the wrong token before the key": (
        "<tool_call>Bash<tool_call>command</arg_key><arg_value>ls</arg_value></tool_call>",
        [LS],
    ),
    "Luce-Org/lucebox#552: another header": (
        "<function read_file>\n<parameter=path>a.txt</parameter>\n</function>",
        [READ],
    ),
    "signalnine/q27#24: a name tag for a header": (
        "<name>Bash\n</parameter>\n<parameter=command>\nls\n</parameter>\n</function>",
        [LS],
    ),
    "QwenLM/Qwen3.8#178: doubled closers": (
        QWEN_LS.replace("</function>", "</function>\n</function>\n</function_invocation>"),
        [LS],
    ),
    "langchain-ai/langchain-google#725: another fence and wrapper": (
        '```tool_call\npython(default_api.read_file(path = "a.txt"))\n```',
        [READ],
    ),
    "tashfeenahmed/freellmapi#291: a broken header": ('<function=read_file={"path": "a.txt"}</function>', [READ]),
    "openclaw/openclaw#88918: a Windows path with no escapes": (
        READ_TEXT.replace("a.txt", r"D:\build\data\notes.txt"),
        [call("read_file", path=r"D:\build\data\notes.txt")],
    ),
    "areal-project/AReaL#1458: pairs inside a value": (
        qwen_write("Use:\n<parameter=limit>5</parameter>\n<parameter=path>b.txt</parameter>\nDone."),
        [written("Use:\n<parameter=limit>5</parameter>\n<parameter=path>b.txt</parameter>\nDone.")],
    ),
}


@pytest.mark.parametrize(("text", "calls", "rest"), CASES.values(), ids=CASES)
def test_calls_are_lifted_and_the_rest_stays(text, calls, rest):
    scanned = scan_every_way(text)
    assert (scanned.calls, scanned.text) == (calls, rest)


@pytest.mark.parametrize(("text", "calls"), REPORTED.values(), ids=REPORTED)
def test_forms_from_public_bug_reports(text, calls):
    scanned = scan_every_way(text)
    assert (scanned.calls, scanned.text) == (calls, "")


@pytest.mark.parametrize("schema", [{"type": "object"}, {"type": ["string", "object"]}, {}])
def test_marked_nested_tags_are_an_object_whatever_else_the_schema_allows(schema):
    given = {"options": {"size": {"unit": "cm"}, "tags": ["a"]}}
    scanned = scan_every_way(WRITERS["minimax-m3"]("f", given), tools=[tool("f", options=schema)])
    assert scanned.calls == [call("f", **given)]


def test_a_json_object_between_tags_is_one_where_a_string_would_do_too():
    tools = [tool("f", options={"type": ["string", "object"]})]
    assert scan_every_way(WRITERS["glm"]("f", {"options": {"a": 1}}), tools=tools).calls == [
        call("f", options={"a": 1})
    ]


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        (f"<think>List them.\n{LS_TEXT}\n</think>\n", [LS]),
        (f"<think>List them.\n{LS_TEXT}", [LS]),
        (f"<think>Or maybe {LS_TEXT}</think>", []),
        (f"<think>List them.\n{LS_TEXT}</think>No need.", []),
    ],
)
def test_a_call_that_ends_the_reasoning_of_an_empty_reply_is_lifted(text, calls):
    assert scan_every_way(text).calls == calls


def test_a_marker_beats_a_tool_of_its_name():
    tools = [*TOOLS, tool("tool_call", ["name"], name="string", arguments="object")]
    assert scan_every_way(LS_TEXT, tools=tools).calls == [LS]


def test_a_marked_call_that_breaks_its_schema_is_lifted_with_a_warning():
    scanned = scan_every_way('<tool_call>{"name": "read_file", "arguments": {"limit": "ten"}}</tool_call>')
    assert scanned.calls == [call("read_file", limit="ten")]
    assert any("read_file at $.limit" in error for error in scanned.report.errors)


def test_names_that_differ_only_in_case_are_not_guessed():
    tools = [tool("read", path="string"), tool("Read", path="string")]
    assert scan_every_way('Read{"path": "a"} READ{"path": "b"}', tools=tools).calls == [call("Read", path="a")]


@pytest.mark.parametrize(
    ("text", "calls", "rest"),
    [
        ('{success: true, url: "http://a.example/?q=1: x"}Saved.', [], "Saved."),
        ('\n{"id": 1, "success": false}\n{\'success\': True}\n\nSaved.', [], "Saved."),
        ("{success: true, id: abc, at: 2026-01-01}Saved.", [], "Saved."),
        ('{"success": true}' + LS_TEXT, [LS], ""),
        ('{"success": true}\n{"name": "Bash", "arguments": {"command": "ls"}}', [LS], ""),
        ('{"success": true, "name": "Bash", "arguments": {"command": "ls"}}Ran it.', [], "Ran it."),
    ],
)
def test_invented_results_are_stripped_and_reported(text, calls, rest):
    scanned = scan_every_way(text)
    assert (scanned.calls, scanned.text) == (calls, rest)
    (stripped,) = [each.before for each in scanned.report.repairs if each.rule == "fake_results"]
    assert text.startswith(stripped)
    assert "success" in stripped
