"""Whether a call also stands in a tool result or the user's message, in which case the model may be quoting."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, LimitExceeded
from toolmend.wire.history import History
from toolmend.wire.layout import is_system

# Each starts with a literal, which makes the search for it many times quicker.
_LINE_NUMBER = re.compile(r"\n[ \t]*+\d{1,7}(?:\t|→|[:|] )")
_UNICODE_ESCAPE = re.compile(r"\\(?<!\\\\)\\*+u([0-9a-fA-F]{4})")
_ESCAPE = re.compile(rb"\\\\*+[nrt]?")
_SPACING = b" \t\n\r\f\v\x1c\x1d\x1e\x1f\"'"
_JSON_ESCAPE = re.compile(r"""\\(?:["\\/nrt]|u00[0-9a-fA-F]{2})""")
_MARKUP_ALLOWANCE = 400
_MOST_LAYERS = 2
_MOST_PARSED = 250_000  # Characters, for all the calls of a reply.


class Echoes:
    def __init__(self, results: Iterable[Any]) -> None:
        texts = {text for result in results for text in _texts(result)}
        unnumbered = [_LINE_NUMBER.subn("\n", f"\n{text}") for text in texts]
        texts |= {text for text, numbers in unnumbered if numbers}
        self._parsed = 0
        self._texts = sorted(texts)
        self._haystack = "\0".join(map(_essence, self._texts))

    def __contains__(self, text: str) -> bool:
        return bool(self._haystack) and _essence(text) in self._haystack

    def passages_like(self, call: Call) -> Iterator[str]:
        """The passages that may hold `call` in another form: its tool's name stands near all of its strings.

        Parsing is too slow for whole results, and nearly always there is no such passage. Raises LimitExceeded.
        """
        values = [_essence(each) for each in _strings(call.arguments)]
        if not self._haystack or not all(each in self._haystack for each in values):
            return
        reach = _MARKUP_ALLOWANCE + 3 * len(jsonio.text(call.arguments))
        for text in self._texts:
            for start, end in _around(call.tool.name, text, reach):
                essence = _essence(text[start:end])
                if all(each in essence for each in values):
                    self._parsed += len(text[start:end])
                    if self._parsed > _MOST_PARSED:
                        raise LimitExceeded("too much text resembles the call")
                    yield from _unwrapped(text[start:end])


def users_message(history: History) -> list[Any]:
    """The parts of the last thing that the user said, however many calls and results have followed."""
    parts: list[Any] = []
    for item in reversed(history.items):
        if item.side == "model" and parts:
            break
        if item.side == "user" and item.kind == "text" and not is_system(item.message):
            parts.append(item.node.get("content") or item.node.get("text"))
    return parts


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _around(name: str, text: str, reach: int) -> list[tuple[int, int]]:
    """The spans within `reach` of `name`, joined where they overlap."""
    spans: list[tuple[int, int]] = []
    for found in re.finditer(re.escape(name), text, re.IGNORECASE):
        start = max(0, found.start() - reach)
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, found.end() + reach))
    return spans


def _unwrapped(passage: str) -> Iterator[str]:
    """The passage as it stands, and as it reads from inside a web page or a JSON string."""
    yield passage
    if (unescaped := html.unescape(passage)) != passage:
        yield unescaped
    for _ in range(_MOST_LAYERS):
        if not _JSON_ESCAPE.search(passage):
            return
        passage = _JSON_ESCAPE.sub(lambda escape: str(jsonio.loads(f'"{escape[0]}"')), passage)
        yield passage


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
