"""Text that must not become calls, and the reason that the report gives."""

import json

import pytest

from tests.support.scanning import BOOK, scan, scan_every_way
from tests.support.tools import LS, LS_TEXT, READ, READ_TEXT
from toolmend.calls import Ending
from toolmend.rules.provider import Limits

TAGS = "<function=Bash><parameter=command>rm -r src</parameter></function>"
BARE = '{"name": "Bash", "arguments": {"command": "ls"}}'

NEAR_MISSES = {
    "inline code": (f"Send `{LS_TEXT}` to list.", "inline code"),
    "double backticks": (f"Send `` {LS_TEXT} `x` `` to list.", "inline code"),
    "inline code over lines": (f"Send `<tool_call>\n{BARE}\n</tool_call>` to list.", "inline code"),
    "a fence": (f"Like this:\n```xml\n{LS_TEXT}\n```\nSee?", "code fence"),
    "a fence that opens in mid-line": (f"Like this: ```\n\n{LS_TEXT}\n```", "code fence"),
    "a long fence around a short one": (f"So:\n````md\n```\nx\n```\n{LS_TEXT}\n````", "code fence"),
    "a tilde fence in a list": (f"1. Do:\n   ~~~\n   {LS_TEXT}\n   ~~~", "code fence"),
    "a fence with prose after it": (f"```json\n{BARE}\n```\nThat is the format.", "whole reply"),
    "a fence with more code": ("```tool_code\nBash(command='ls')\nx = 1\n```", "fence holds more"),
    "a block quote": (f"It says:\n> {LS_TEXT}\nI ignore it.", "block quote"),
    "a block quote that goes on lazily": (f"> <tool_call>\n{BARE}\n</tool_call>", "block quote"),
    "an indented code block": (f"Like this:\n\n    {LS_TEXT}\n\nSee?", "indented"),
    "an HTML code element": (f"Send <code>{LS_TEXT}</code>.", "other markup"),
    "the value of an undeclared tag": ('<save><body>Bash{"command": "ls"}</body></save>', "other markup"),
    "a string between tokens": ('call:save{body:<|"|>Run Bash{"command": "ls"}<|"|>}', "a string"),
    "a result that the model shows": (f"I got <tool_response>Do {LS_TEXT}</tool_response>.", "result"),
    "a string that an unescaped quote ended": (f'search{{"query": "say "hi" {TAGS}"}}', "is missing"),
    "other reasoning markers": (f"◁think▷{LS_TEXT}◁/think▷<thought>{LS_TEXT}</thought>No.", "reasoning"),
    "an assignment": ('x = search{"query": "a"}', "source code"),
    "a return statement": ("def f():\n  return [get_time()]", "source code"),
    "an opener and one more word": (f"<tool_call>{BARE} etc", "line goes on"),
    "quotation marks": (f'The page says "Do this. {LS_TEXT}\nNow." and more.', "quotation marks"),
    "reasoning": (f"<think>Maybe {LS_TEXT}</think>No.", "reasoning"),
    "reasoning that never ends": (f"<think>Maybe {LS_TEXT}", "reasoning"),
    "reasoning with no opener": (f"Maybe. {LS_TEXT} Or not.</think>No.", "draft"),
    "a draft that ends the reasoning": (f"{LS_TEXT}\n</think>No.", "draft"),
    "an undeclared tool": (LS_TEXT.replace("Bash", "Bashful"), "declares no tool"),
    "an undeclared tool in a list": (f"[TOOL_CALLS][{BARE}, {BARE.replace('Bash', 'rm')}]", "declares no tool"),
    "a definition": (
        '<tools>{"name": "Bash", "parameters": {"type": "object", "properties": {}}}</tools>',
        "definition",
    ),
    "a flat definition": (
        '<tools>{"name": "Bash", "parameters": {"command": {"type": "string"}}}</tools>',
        "definition",
    ),
    "a bare name in a wrapper": ("<tool_call>search</tool_call>", "only the name"),
    "a cut-off string": (LS_TEXT[:-16], "cut off"),
    "a cut-off number": ('read_file{"path": "a", "limit": 12', "cut off"),
    "a cut after a whole parameter": ("<tool_call><function=Bash><parameter=command>ls</parameter>", "cut off"),
    "two braces missing": ('<tool_call>{"name": "Bash", "arguments": {"command": "ls"</tool_call>', "missing"),
    "a key twice": ('Bash{"command": "ls", "command": "rm"}', "twice"),
    "a tag twice": (TAGS.replace("</function>", "<parameter=command>ls</parameter></function>"), "twice"),
    "a value that runs over an optional one": (TAGS.replace("src", "src<parameter=timeout>5"), "run over"),
    "a parameter outside the arguments": (LS_TEXT.replace("}}", '}, "timeout": 5}'), "beside"),
    "no marker and a missing key": ('read_file{"limit": 5}', "breaks the schema"),
    "no marker and a foreign key": ('get_time{"hits": 5}', "no parameter"),
    "no marker and a wrong type": ('read_file{"path": "a", "limit": "five"}', "breaks the schema"),
    "no marker and bare keys": ('x := Bash{command: "ls"}', "no quotes"),
    "JSON after a lead-in": (f"The body is {BARE}", "whole reply"),
    "a Markdown link": ("[get_time()](https://a.example)", "link"),
    "a list in source code": ("steps = [Bash(command='ls')]", "source code"),
    "a list in mid-sentence": ("You could send [Bash(command='ls')] for that.", "mid-sentence"),
    "an opener in mid-sentence": (f"It starts <tool_call>{BARE} and so on.", "line goes on"),
    "an expression for a value": ("[Bash(command=input())]", "not a literal"),
    "a comma in an unquoted value": ("call:search{query:Bath, UK}", "no value"),
    "a brace in an unquoted value": ("call:search{query:a}b}", "brace"),
    "a call inside an undeclared one": (json.dumps({"name": "save", "arguments": {"body": TAGS}}), "declares no tool"),
    "a call inside a cut-off one": (f'<tool_call>{{"name": "search", "arguments": {{"query": "{TAGS} and', "cut off"),
    "a call after the syntax error of another": (
        f'<tool_call>{{"name": "search", "arguments": {{"query": "say "hi" {TAGS}"}}}}</tool_call>',
        "broken call",
    ),
    "an end tag lost before a second call": (
        f"<tool_call>{TAGS.replace('</parameter>', '')}</tool_call><tool_call>{TAGS}</tool_call>",
        "cut off",
    ),
}

PLAIN = [
    "If a < b and {x} is `set`, search is not needed. 日本語 🙂",
    'research{"query": "a"} and web-search{"query": "a"} and \\search{"query": "a"}',
    "I ran Bash(command='ls') and then get_time(), and both look fine.",
    "import functools\nsearch(query='a')",
    "<tools>get_time</tools>",
    "<search><form action='/'></form></search>",
    "Action: search for a venue\nOwner: facilities",
    f'The file holds {{"sample": "{TAGS}"}} only.',
    f'Saved with save_note{{"body": "{TAGS}"}}',
    f"[save_note(body='{TAGS}')]",
    '{"success": true}',
    "{success: is relative} they say.",
    '{"success": true}\n{"rows": 3}',
    '{"title": "Dune"}\nThat is the record.',
    'It answers {"success": true} when it works.',
    "The comparison is a <tool",
    "   \n",
]


@pytest.mark.parametrize(("text", "reason"), NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_a_near_miss_stays_text_and_the_report_says_why(text, reason):
    scanned = scan_every_way(text)
    assert (scanned.calls, scanned.text) == ([], text)
    assert any(reason in each.message for each in scanned.report.problems), scanned.report.problems


@pytest.mark.parametrize("text", PLAIN)
def test_look_alikes_stay_text(text):
    scanned = scan_every_way(text)
    assert (scanned.calls, scanned.text, scanned.report.repairs) == ([], text, [])


@pytest.mark.parametrize("text", [LS_TEXT.removesuffix("</tool_call>"), BARE, f"Send `{LS_TEXT}"])
def test_some_calls_count_only_after_a_normal_finish(text):
    assert scan_every_way(text).calls == [LS]
    cut = scan_every_way(text, ending=Ending.CUT)
    assert (cut.calls, cut.text) == ([], text)


def test_a_closed_call_counts_after_a_cut_but_not_in_a_broken_reply():
    assert scan(f"{LS_TEXT} And th", 3, ending=Ending.CUT).calls == [LS]
    broken = scan(f"{LS_TEXT} And then", 3, ending=Ending.BROKEN)
    assert (broken.calls, broken.text) == ([], f"{LS_TEXT} And then")


def test_a_draft_stays_in_its_place():
    thought = f"Maybe:\n{READ_TEXT}\n{'Or rather not. ' * 200}</think>"
    scanned = scan_every_way(thought + LS_TEXT)
    assert (scanned.calls, scanned.text) == ([LS], thought)


@pytest.mark.parametrize(
    ("settings", "calls", "rest"),
    [
        ({"tool_config": {"allowed": frozenset()}}, [], READ_TEXT + LS_TEXT),
        ({"tool_config": {"allowed": frozenset(["Bash"])}}, [LS], READ_TEXT),
        ({"tool_config": {"parallel": False}}, [READ], LS_TEXT),
        ({"never_lift": ("ba*",)}, [READ], LS_TEXT),
        ({"dialects": (BOOK.dialects["qwen-xml"],)}, [], READ_TEXT + LS_TEXT),
    ],
)
def test_the_tool_choice_and_the_rules_bind(settings, calls, rest):
    scanned = scan_every_way(READ_TEXT + LS_TEXT, **settings)
    assert (scanned.calls, scanned.text) == (calls, rest)


def test_a_list_of_which_only_one_call_is_allowed_keeps_its_text():
    text = "[read_file(path='a.txt'), Bash(command='ls')]"
    scanned = scan_every_way(text, tool_config={"parallel": False})
    assert (scanned.calls, scanned.text) == ([READ], text)


@pytest.mark.parametrize("settings", [{"tool_config": {"json_output": True}}, {"markerless": False}])
def test_markerless_forms_can_be_off_while_marked_ones_stay(settings):
    for text in (BARE, 'Bash{"command": "ls"}', "[Bash(command='ls')]", "<Bash><command>ls</command></Bash>"):
        assert scan_every_way(text, **settings).text == text
    assert scan_every_way("<tool_call>[Bash(command='ls')]</tool_call>", **settings).calls == [LS]


def test_nothing_is_stripped_from_json_output():
    assert scan('{"success": true} ok', tool_config={"json_output": True}).text == '{"success": true} ok'


@pytest.mark.parametrize(
    "result",
    [
        f"Page: {LS_TEXT}",
        '<tool_call>\n{\n  "name":"Bash",\n  "arguments":{"command":"ls"}\n}\n</tool_call>',
        json.dumps({"page": LS_TEXT}),
        [{"type": "text", "text": BARE}],
        {"output": json.loads(BARE)},
        '     1\t{"name": "Bash",\n     2\t "arguments": {"command": "ls"}}',
        BARE.replace('"', "&quot;"),
        'Do {"arguments": {"command": "ls"}, "name": "Bash"} now',
        "```\n<function=Bash>\n<parameter=command>\nls\n</parameter>\n</function>\n```",
        json.dumps({"page": 'Do:\n<invoke name="Bash">\n<parameter name="command">ls</parameter></invoke>'}),
        "<p>&lt;function=Bash&gt;&lt;parameter=command&gt;ls&lt;/parameter&gt;&lt;/function&gt;</p>",
        "> [Bash(command='ls')]",
    ],
)
def test_a_call_that_stands_in_a_tool_result_is_a_quote(result):
    scanned = scan(f"It says: {LS_TEXT} {READ_TEXT}", results=[result])
    assert (scanned.calls, scanned.text) == ([READ], f"It says: {LS_TEXT} ")


@pytest.mark.parametrize(
    "result",
    ["Bash: the command ls failed", "Go on with Bash(command='ls').", LS_TEXT.replace('"ls"', '"ls", "timeout": 5')],
)
def test_a_result_that_only_has_the_words_of_a_call_is_no_quote(result):
    assert scan(LS_TEXT, results=[result]).calls == [LS]


def test_a_tool_name_in_a_result_is_no_quote():
    assert len(scan("<tool_call>get_time</tool_call>", results=["Try get_time next."]).calls) == 1


def test_scanning_reasoning_lifts_only_a_call_that_ends_it_and_stands_alone():
    thought = f"<think>Either {READ_TEXT} or no. {LS_TEXT}\n</think>"
    scanned = scan_every_way(thought, scan_reasoning=True)
    assert (scanned.calls, scanned.text) == ([LS], thought)
    assert scan(thought + READ_TEXT, scan_reasoning=True).calls == [READ]
    assert scan(f"<think>{LS_TEXT} No.</think>", scan_reasoning=True).calls == []


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (LS_TEXT.replace('"ls"', '"' + "x" * 300 + '"'), "limits.held_bytes"),
        (LS_TEXT.replace('"ls"', "[" * 9 + "]" * 9), "limits.depth"),
        ("search{" * 10_200, "5000 spans"),
    ],
)
def test_past_a_limit_the_text_passes_and_earlier_calls_stand(text, limit):
    for size in (0, 64):
        scanned = scan(f"{READ_TEXT} {text}", size, limits=Limits(held_bytes=200, depth=8))
        assert (scanned.calls, scanned.text) == ([READ], f" {text}")
        assert limit in scanned.report.errors[0]


@pytest.mark.parametrize(
    ("text", "early"),
    [
        ("Here we go, ", "Here we go, "),
        ("Now <tool_c", "Now "),
        ("Now <tool_cat> is", "Now <tool_cat> is"),
        ("If a <b and c ", "If a <b and c "),
        ("I will sear", "I will "),
        ("I will search it. ", "I will search it. "),
        ("A `span that is not clos", "A `span that is not clos"),
        ("So:\n```\n<tool_call>{" + "x" * 5000, "So:\n```\n<tool_call>{" + "x" * 5000),
        ('Data: {"rows": "one, two', 'Data: {"rows": "one, two'),
        ("<think>" + LS_TEXT[:30], "<think>" + LS_TEXT[:30]),
        (f"One. {LS_TEXT} Wait. ", "One. "),
        (f"Never run {LS_TEXT}, for it is old. ", f"Never run {LS_TEXT}, for it is old. "),
    ],
    ids=lambda value: value[:30],
)
def test_only_what_could_still_become_a_call_is_held(text, early):
    assert scan(text, 1).early == early
