"""Whether a call also stands in a tool result, in which case the model is quoting a page or a file."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any

from toolmend import jsonio

# Each starts with a literal, which makes the search for it many times quicker.
_LINE_NUMBER = re.compile(r"\n[ \t]*+\d{1,7}(?:\t|→|[:|] )")
_UNICODE_ESCAPE = re.compile(r"\\(?<!\\\\)\\*+u([0-9a-fA-F]{4})")
_ESCAPE = re.compile(rb"\\\\*+[nrt]?")
_SPACING = b" \t\n\r\f\v\x1c\x1d\x1e\x1f\"'"


class Echoes:
    def __init__(self, results: Iterable[Any]) -> None:
        texts = {text for result in results for text in _texts(result)}
        unnumbered = [_LINE_NUMBER.subn("\n", f"\n{text}") for text in texts]
        texts |= {text for text, numbers in unnumbered if numbers}
        self._haystack = "\0".join(map(_essence, texts))

    def __contains__(self, text: str) -> bool:
        return bool(self._haystack) and _essence(text) in self._haystack


def _texts(result: Any) -> Iterator[str]:
    if isinstance(result, str):
        yield result
    elif isinstance(result, dict):
        yield jsonio.text(result)
        yield from (each for each in result.values() if isinstance(each, str))
    elif isinstance(result, list):
        parts = jsonio.objects(result)
        yield "".join(jsonio.string(part, "text") for part in parts)
        yield from (jsonio.text(part) for part in parts if "text" not in part and "image" not in str(part.get("type")))


def _essence(text: str) -> str:
    """The text without what differs between copies of it: spacing, quotes, and layers of escapes."""
    text = _UNICODE_ESCAPE.sub(lambda match: chr(int(match[1], 16)), html.unescape(text))
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _ESCAPE.sub(b"", text.encode()).translate(None, _SPACING).decode()
    return text if text.isascii() else "".join(text.split())
