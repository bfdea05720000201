r"""String literals, and what their backslashes mean, given that models often forget to escape them.

Valid JSON is read as JSON. A string in a call written as text may be refused instead, but gets no other reading:

    its escapes are              the string is
    valid                        decoded
    valid, but hardly meant      doubtful, as `del C:\temp` and `\frac{1}{2}` are
    not valid                    as written, if it is a path, a pattern or a command that was not escaped at all;
                                 decoded, if the odd `\d` is a slip in lines that are otherwise escaped; else doubtful

The one exception is `with_windows_paths`, which the rules switch on.
"""

import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

from toolmend.scan.cursor import Cursor
from toolmend.scan.spelling import is_command, is_path, is_verbatim

# An apostrophe between two letters cannot end a string in any valid text, so it is taken as part of it.
_CONTENT = {
    '"': re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL),
    "'": re.compile(r"(?:[^'\\]++|\\.|(?<=[^\W\d_])'(?=[^\W\d_]))*+", re.DOTALL),
    '"""': re.compile(r'(?:[^"\\]++|\\.|"(?!""))*+', re.DOTALL),
    "'''": re.compile(r"(?:[^'\\]++|\\.|'(?!''))*+", re.DOTALL),
}
_MAY_END = {quote: re.compile(rf"{quote}(?:(?<!\\.)|(?<=\\\\.))") for quote in "\"'"}

_PAIR = r"u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_UNICODE = rf"{_PAIR}|u[0-9a-fA-F]{{4}}"
_JSON_ESCAPE = re.compile(rf"""\\(?:(?P<valid>{_UNICODE}|["\\/bfnrt])|.)""", re.DOTALL)
_PYTHON_ESCAPE = re.compile(
    rf"\\(?:(?P<valid>{_UNICODE}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{{4}}|x[0-9a-fA-F]{{2}}"
    r"""|[0-7]{1,3}|N\{[A-Z0-9 -]{1,90}\}|["'\\abfnrtv\n])|.)""",
    re.DOTALL,
)
_SHARED_ESCAPES = re.compile(rf"""(?:[^\\]++|\\(?:{_UNICODE}|["'\\bfnrt]))*+""")
_SIMPLE = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\n": ""}
_LAYOUT = frozenset("nrt")

# Valid escapes that nobody means in a path, a pattern or a command: a tab after a drive, a backspace, a bell.
_DRIVE = r"""(?<![^\s"'=])[A-Z]:\\[bfnrt]\w"""
_UNLIKELY_IN_JSON = re.compile(rf"{_DRIVE}|(?<!\\)\\[bf]")
_UNLIKELY_IN_PYTHON = re.compile(rf"{_DRIVE}|(?<!\\)\\[abfv0-7]")

_LATEX = re.compile(r"(?<!\\)\\[bf][a-z]{2,12}\{")  # As in \frac{, which holds no form feed.
_PATH_OF_VALID_ESCAPES = re.compile(r"\.\.?(?:\\[\w. -]+)+|[\w-]+(?:\\[\w-]+)+\.\w{1,8}")
_RELATIVE_PATH = re.compile(r"[\w.%$~:-]+(?:\\[nrt][a-z0-9_.*-]+)+;?")
_WINDOWS_OPTION = re.compile(r"/[A-Za-z]|-[A-Z][a-z]{2,}")
# What JSON makes of C:\temp\new. No name on Windows holds a control character, so it has no other meaning as a path.
_DECODED_WINDOWS_PATH = re.compile(r'[A-Za-z]:(?:[\b\f\n\r\t][^\0-\x1f\\:"<>|]+)+')
_ESCAPED_AGAIN = str.maketrans({"\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t"})

_SEGMENT = r"[\w.$~@*-]+"
_ROOT = r"(?:[A-Za-z]:|\\\\[\w.$-]+)"
_WHOLE_PATH = re.compile(rf"""{_ROOT}(?:\\[^\\"\n:=;|]+)+|(?:{_SEGMENT})?(?:\\{_SEGMENT})+""")
_PATH_IN_COMMAND = re.compile(
    rf"""(?<=["']){_ROOT}(?:\\[^\\"'\n:]+)+(?=\\?["'])"""
    rf"""|(?<![^\s"'=])(?:{_ROOT}|%\w+%|{_SEGMENT})(?:\\{_SEGMENT})+(?=[\s"';]|\\"|\Z)"""
)
_SHARE = re.compile(r"""(?<![^\s"'=])\\\\(?=[\w.$-]+\\[\w$])""")
_ESCAPED_JSON = re.compile(r"""\s*[\[{](?:[^"\\]|\\.)*+""", re.DOTALL)
_BACKSLASH_WORD = re.compile(r"\\[^\W\d_]{2}")


class AmbiguousEscapes(Exception):
    """The string has two readings."""


def read_literal(cursor: Cursor, at: int) -> tuple[str, int]:
    """What stands between the quotes that open at `at`, with its escapes as written, and the position after it."""
    text = cursor.text
    quote = text[at] * 3 if text.startswith(text[at] * 3, at) else text[at]
    start = at + len(quote)
    end = cursor.span(_CONTENT[quote], start)
    if not text.startswith(quote, end):
        raise cursor.ran_out(len(text), _MAY_END[quote[0]])
    return text[start:end], end + len(quote)


def with_windows_paths(value: Any, key: str = "") -> Any:
    r"""Decoded arguments, with the backslashes put back into each path that was written as "C:\temp"."""
    if isinstance(value, dict):
        return {name: with_windows_paths(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [with_windows_paths(each, key) for each in value]
    if isinstance(value, str) and _is_windows_path(key, value):
        return value.translate(_ESCAPED_AGAIN)
    return value


def _is_windows_path(key: str, decoded: str) -> bool:
    return bool(_DECODED_WINDOWS_PATH.fullmatch(decoded)) and is_path(key)


def without_extra_escapes(json_text: str) -> str:
    """An object or a list in which every quote is escaped, as if it stood in a string, loses that layer."""
    if '\\"' in json_text and _ESCAPED_JSON.fullmatch(json_text):
        with suppress(ValueError):
            return str(json.loads(f'"{json_text}"', strict=False))
    return json_text


def unescape(content: str, *, python: bool, key: str = "") -> str:
    """The string that a literal's `content` stands for, as the value of `key`. Raises AmbiguousEscapes."""
    if "\\" not in content:
        return content
    decoded = _as_json(content, python=python)
    if decoded is None:
        return _unescape_other(content, python=python, key=key)
    # A model that escaped one backslash knows how to.
    if "\\" in decoded or _is_windows_path(key, decoded) or not _is_hardly_meant(content, _UNLIKELY_IN_JSON, key):
        return decoded
    raise AmbiguousEscapes


def _as_json(content: str, *, python: bool) -> str | None:
    """The string, if it has only JSON's escapes, or in Python those that the two share and an escaped apostrophe."""
    if python:
        if _SHARED_ESCAPES.fullmatch(content):
            return _PYTHON_ESCAPE.sub(_decoded, content)
        return None
    try:
        return str(json.loads(f'"{content}"', strict=False))
    except ValueError:
        return None


def _is_hardly_meant(content: str, unlikely: re.Pattern[str], key: str) -> bool:
    return bool(
        (is_verbatim(key) and unlikely.search(content))
        or (is_path(key) and _PATH_OF_VALID_ESCAPES.fullmatch(content))
        or (is_command(key) and _may_hold_relative_paths(content))
        or _LATEX.search(content)
    )


def _may_hold_relative_paths(command: str) -> bool:
    r"""As in `rmdir build\new`: only a word that looks like a path has escapes, and no second command is plain."""
    words = command.replace('\\"', " ").replace("'", " ").split()
    escaped = [word for word in words if "\\" in word]
    if not escaped or not all(map(_RELATIVE_PATH.fullmatch, escaped)):
        return False
    has_line_break = any("\\n" in word for word in escaped)
    return not has_line_break or escaped[-1] == words[-1] or any(map(_WINDOWS_OPTION.fullmatch, words))


def _unescape_other(content: str, *, python: bool, key: str) -> str:
    """For a string with an escape that JSON lacks."""
    escape = _PYTHON_ESCAPE if python else _JSON_ESCAPE
    escapes = list(escape.finditer(content))
    if all(each["valid"] for each in escapes) and not _is_hardly_meant(content, _UNLIKELY_IN_PYTHON, key):
        return escape.sub(_decoded, content)
    if "\\\\" in _SHARE.sub("", content) or (not python and "\\'" in content):
        raise AmbiguousEscapes
    if _is_unescaped(content, escapes, key):
        return escape.sub(_as_written, content)
    if not is_verbatim(key) and _is_slip(content, escapes):
        return escape.sub(_decoded, content)
    raise AmbiguousEscapes


def _is_unescaped(content: str, escapes: list[re.Match[str]], key: str) -> bool:
    """Whether no escape in it can be meant as a line break or a tab."""
    if not any(each["valid"] in _LAYOUT for each in escapes) or _WHOLE_PATH.fullmatch(content):
        return True
    if not is_verbatim(key):
        return False
    if len(content.split()) == 1:
        return True
    outside_paths = _PATH_IN_COMMAND.sub(_unless_lines, content)
    return not any(each["valid"] in _LAYOUT for each in _JSON_ESCAPE.finditer(outside_paths))


def _unless_lines(path: re.Match[str]) -> str:
    r"""Drop a path, but keep `one\ntwo`, which is as likely two lines."""
    is_rooted = re.match(rf"{_ROOT}|%|\.", path[0])
    is_valid_json = all(each["valid"] for each in _JSON_ESCAPE.finditer(path[0]))
    return path[0] if is_valid_json and not is_rooted else ""


def _is_slip(content: str, escapes: list[re.Match[str]]) -> bool:
    r"""Whether these are escaped lines of text, in which only something like a regular expression's `\d` is not."""
    if "\n" in content or any(each["valid"] in ("b", "f") for each in escapes):
        return False
    line_start = 0
    has_slip = False
    for each in escapes:
        if not each["valid"]:
            if _BACKSLASH_WORD.match(content, each.start()):
                return False  # A folder's name, or a LaTeX command.
            has_slip = True
        elif each["valid"] == "n":
            line = content[line_start : each.start()]
            if has_slip and (line.count("'") % 2 or line.count('"') % 2):
                return False  # It stands in the same quotes as the slip.
            line_start = each.end()
            has_slip = False
        elif has_slip and each["valid"][0] in "rt01234567av":
            return False
    return line_start > 0


def _as_written(escape: re.Match[str]) -> str:
    code = escape["valid"] or ""
    return _decoded(escape) if code.startswith(("u", '"', "'")) else escape[0]


def _decoded(escape: re.Match[str]) -> str:
    code = escape["valid"]
    if not code:
        return escape[0]
    if code[0] == "u":
        return str(json.loads(f'"{escape[0]}"'))
    if code[0] in "xU":
        return chr(int(code[1:], 16))
    if code[0] == "N":
        try:
            return unicodedata.lookup(code[2:-1])
        except KeyError:
            return escape[0]
    if code[0].isdigit():
        return chr(int(code, 8))
    return _SIMPLE.get(code, code)
