"""String literals, as JSON and Python write them. An escape that means nothing keeps its backslash."""

import json
import re
import unicodedata

from toolmend.scan.cursor import Cursor

# An apostrophe between two letters cannot end a string in any valid text, so it is taken as part of it.
_CONTENT = {
    '"': re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL),
    "'": re.compile(r"(?:[^'\\]++|\\.|(?<=[^\W\d_])'(?=[^\W\d_]))*+", re.DOTALL),
    '"""': re.compile(r'(?:[^"\\]++|\\.|"(?!""))*+', re.DOTALL),
    "'''": re.compile(r"(?:[^'\\]++|\\.|'(?!''))*+", re.DOTALL),
}
_MAY_END = {quote: re.compile(rf"{quote}(?:(?<!\\.)|(?<=\\\\.))") for quote in "\"'"}
_SURROGATE_PAIR = r"u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_JSON_ESCAPE = re.compile(rf"""\\({_SURROGATE_PAIR}|u[0-9a-fA-F]{{4}}|["'\\/bfnrt])""")
_PYTHON_ESCAPE = re.compile(
    rf"\\({_SURROGATE_PAIR}|u[0-9a-fA-F]{{4}}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{{4}}|x[0-9a-fA-F]{{2}}"
    r"""|[0-7]{1,3}|N\{[A-Z0-9 -]{1,90}\}|["'\\abfnrtv\n])"""
)
_SIMPLE = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\n": ""}
_UNESCAPED_PATH = re.compile(r"""[A-Za-z]:(?:\\[^\\"\n]+)+""")


def read_string(cursor: Cursor, at: int, *, python: bool = False, raw: bool = False) -> tuple[str, int]:
    """The string whose opening quote is at `at`, and the position after it."""
    text = cursor.text
    quote = text[at] * 3 if text.startswith(text[at] * 3, at) else text[at]
    start = at + len(quote)
    end = cursor.span(_CONTENT[quote], start)
    if not text.startswith(quote, end):
        raise cursor.ran_out(len(text), _MAY_END[quote[0]])
    content = text[start:end]
    if not raw and "\\" in content:
        content = _unescape(content, python or quote != '"')
    return content, end + len(quote)


def _unescape(content: str, python: bool) -> str:
    if not python:
        try:
            return str(json.loads(f'"{content}"', strict=False))
        except ValueError:
            pass
    escape = _PYTHON_ESCAPE if python else _JSON_ESCAPE
    if _UNESCAPED_PATH.fullmatch(content) and "\\" in escape.sub("", content):
        return content  # In D:\data\notes the \d shows that the \n is no line break.
    return escape.sub(_character, content)


def _character(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] == "u":
        return str(json.loads(f'"{match[0]}"'))
    if code[0] in "xU":
        return chr(int(code[1:], 16))
    if code[0] == "N":
        try:
            return unicodedata.lookup(code[2:-1])
        except KeyError:
            return match[0]
    return chr(int(code, 8)) if code[0].isdigit() else _SIMPLE.get(code, code)
