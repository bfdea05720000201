"""String literals, as JSON and Python write them."""

import re

from toolmend.scan.cursor import Cursor

# An apostrophe between two letters cannot end a string in any valid text, so it is taken as part of it.
_CONTENT = {
    '"': re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL),
    "'": re.compile(r"(?:[^'\\]++|\\.|(?<=[^\W\d_])'(?=[^\W\d_]))*+", re.DOTALL),
    '"""': re.compile(r'(?:[^"\\]++|\\.|"(?!""))*+', re.DOTALL),
    "'''": re.compile(r"(?:[^'\\]++|\\.|'(?!''))*+", re.DOTALL),
}
_MAY_END = {quote: re.compile(rf"{quote}(?:(?<!\\.)|(?<=\\\\.))") for quote in "\"'"}


def read_literal(cursor: Cursor, at: int) -> tuple[str, int]:
    """What stands between the quotes that open at `at`, with its escapes as written, and the position after it."""
    text = cursor.text
    quote = text[at] * 3 if text.startswith(text[at] * 3, at) else text[at]
    start = at + len(quote)
    end = cursor.span(_CONTENT[quote], start)
    if not text.startswith(quote, end):
        raise cursor.ran_out(len(text), _MAY_END[quote[0]])
    return text[start:end], end + len(quote)
