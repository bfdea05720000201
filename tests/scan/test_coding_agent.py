"""Model-written replies of a coding agent that explains, edits or tests a tool-call parser."""

import pytest

from tests.support.scanning import scan_every_way
from tests.support.tools import LS_TEXT, READ, READ_TEXT, call
from tests.support.writers import WRITERS

QWEN = WRITERS["qwen-xml"]("Bash", {"command": "ls"})
GLUED = 'Bash{"command": "ls"}'
BARE = '{"name": "Bash", "arguments": {"command": "ls"}}'

EXPLAINS = [
    f"The parser sees {LS_TEXT} and turns it into a structured call.",
    f"Given the input {LS_TEXT}, `parse()` returns one call.",
    f"Input: {LS_TEXT} -> one call\nInput: plain text -> none",
    f"**Input:** {LS_TEXT}\n**Expected:** one call named Bash",
    f"The test feeds\n\n{QWEN}\n\nto the parser, one byte at a time.",
    f"Hermes looks like {LS_TEXT}; Qwen looks like {QWEN}.",
    f"Why does {GLUED} not parse?",
    f"The regex matches {LS_TEXT}'s opening tag only.",
    f"Two cases fail:\n* {LS_TEXT}\n* {GLUED}\n\nBoth lack a newline.",
    f"Case 3 ({LS_TEXT}) fails on Windows.",
    f"assert parse('{LS_TEXT}') == [call]",
    f"SAMPLE = '{LS_TEXT}'",
    f'SAMPLE = """\n{LS_TEXT}\n"""',
    f"const sample = `\n{LS_TEXT}\n`;",
    f"```diff\n- {LS_TEXT}\n+ {GLUED}\n```",
    f"--- a/cases.txt\n+++ b/cases.txt\n@@ -1 +1 @@\n-{LS_TEXT}\n+{GLUED}",
    f"FAILED test_parse[{GLUED}] - AssertionError",
    f"The log says:\n\n> model: Sure.\n> {LS_TEXT}\n\nSo it did call.",
    f"<details>\n<summary>Raw reply</summary>\n\n{LS_TEXT}\n\n</details>",
    f"## Format: {LS_TEXT}\n\nThe name comes first.",
    f"Here is the fixture:\n\n````python\nDOC = '''\n```\n{LS_TEXT}\n```\n'''\n````",
    f'```python\nPROMPT = """\nAnswer like:\n```xml\n{LS_TEXT}\n```\n"""\n```',
    f"A whole turn is {LS_TEXT}<tool_response>a.txt</tool_response>, and then the model answers.",
    f"The JSON inside is {BARE}, wrapped in tags.",
    f"// {LS_TEXT}\nfunction parse(text) {{}}",
    f"It handles {LS_TEXT} — but not nested tags.",
    f"パーサーは{LS_TEXT}を構造化された呼び出しに変換します。",
    f"See [the example {LS_TEXT}](docs/a.md) for more.",
]
READS_ON = [
    "The scanner treats <tool_call> as an opener and </tool_call> as a closer. I will check.",
    "It looks for `<function=` and then `<parameter=`. Let me read it.",
    "An unclosed <think> swallows the rest of the reply. Let me see why.",
    'It splits on "</think>" too early. Reading the code:',
    "The stop tokens are <|im_end|> and <|eot_id|>, and it misses the second.",
    "Results come in <tool_response> tags, which it should skip.",
    f"The failing input is `{LS_TEXT}`. Opening the parser now.",
    f"The snippet {LS_TEXT} is parsed twice. Opening the parser now.",
    f"This fails:\n\n```xml\n{QWEN}\n```\n\nI will open the parser.",
    f"| Case | Text |\n|---|---|\n| 1 | {GLUED} |\n\nOnly the first matters.",
    "Mistral starts with [TOOL_CALLS] and has no closer. Next, the parser.",
    "It ends a value at </parameter> even inside a file. Let me confirm.",
    "User: and Assistant: at a line's start are stop strings. Checking.",
    'The truncated input was <tool_call>{"name": "Bash", and then nothing. Let me look.',
]
FILES = [
    f'def test_hermes():\n    assert parse("""{LS_TEXT}""")\n',
    f"CASE = '''\n{QWEN}\n'''\n",
    'END = re.compile(r"</parameter>\\s*</function>")\n',
    'CLOSERS = ["</parameter>", "</function>", "</tool_call>"]',
    f"# Format\n\n```xml\n{QWEN}\n```\n\nUser: hi\n<tool_response>ok</tool_response>",
    'if "</think>" in text:\n    text = text.split("</think>")[-1]\n',
    'OPEN = "<parameter="\nprint("a\\tb\\n")',
    "<|im_start|>user\n{{ content }}<|im_end|>\n",
]


@pytest.mark.parametrize("text", EXPLAINS, ids=range(len(EXPLAINS)))
def test_an_explanation_stays_text(text):
    scanned = scan_every_way(text)
    assert (scanned.calls, scanned.text) == ([], text)


@pytest.mark.parametrize("prose", READS_ON, ids=range(len(READS_ON)))
def test_a_call_after_an_explanation_is_made(prose):
    for written in (READ_TEXT, WRITERS["qwen-xml"]("read_file", {"path": "a.txt"})):
        scanned = scan_every_way(f"{prose}\n{written}")
        assert (scanned.calls, scanned.text) == ([READ], f"{prose}\n")


@pytest.mark.parametrize("content", FILES, ids=range(len(FILES)))
def test_a_file_of_the_parser_is_written_exactly(content):
    for dialect in ("hermes", "qwen-xml", "invoke-xml", "glm", "pythonic"):
        text = WRITERS[dialect]("write_file", {"path": "a.py", "content": content})
        assert scan_every_way(f"Writing it.\n{text}\nDone.").calls == [call("write_file", path="a.py", content=content)]
