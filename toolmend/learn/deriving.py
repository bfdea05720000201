"""Find a sample's name, keys and values in its text, and make markers of what stands around them.

One call reads `before BODY after`, and two read `before BODY between BODY after`. The start of `between` that `after`
shares ends each call, and the end that `before` shares starts each. What is left over stands around all of them.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from toolmend.jsonio import Json
from toolmend.learn.samples import IDS, NAME, shared_end, shared_start, tokens

_PAIRS = re.compile(
    r"harbour(?P<equals>.*?)(?:Tromso|Bodo)(?P<between>.*?)quay.*?Northside.*?seats(?P<typed>.*?)4711", re.DOTALL
)
_PYTHON = re.compile(rf"{NAME}\(harbour ?=.*?4711\)")
_MARKER_END = re.compile(r"(?<=[>\]])")
_VARYING = {NAME: "{word}", **dict.fromkeys(IDS, "{word}"), **dict.fromkeys("012", "{number}")}


@dataclass(frozen=True)
class _Found:
    """A call's body in a text. `body` has its grammar's settings, but for the markers around it."""

    start: int
    end: int
    body: Json


@dataclass(frozen=True)
class _Layout:
    open: str
    call_start: str
    call_end: str
    close: str


type _Finder = Callable[[str, int], _Found | None]


def candidates(one_call: str, two_calls: str) -> Iterator[Json]:
    """The dialects that the texts may be in, the likeliest first. `two_calls` is empty if the template writes one."""
    finders: list[_Finder] = [_json_call, _python_call, _json_arguments, _quoted_by_tokens, _tag_pairs, _attributes]
    for find in finders:
        if found := find(one_call, 0):
            yield _settings(found.body, _layout(find, found, one_call, two_calls))


def _layout(find: _Finder, found: _Found, one_call: str, two_calls: str) -> _Layout:
    before = one_call[: found.start]
    after = one_call[found.end :]
    first = find(two_calls, 0)
    second = first and find(two_calls, first.end)
    if not (first and second):
        call_end = _MARKER_END.split(after)[0]
        return _Layout("", _pattern(before), _pattern(call_end), _pattern(after.removeprefix(call_end)))
    before, between, after = map(_pattern, (before, two_calls[first.end : second.start], after))
    call_end = shared_start(after, between)
    call_start = shared_end(before, between.removeprefix(call_end))
    return _Layout(before.removesuffix(call_start), call_start, call_end, after.removeprefix(call_end))


def _settings(body: Json, layout: _Layout) -> Json:
    openers = [layout.open]
    closers = _MARKER_END.split(layout.close)  # One by one, since the last may be a stop token that never arrives.
    if "header" in body:
        header = layout.call_start + body["header"]
        body = body | {"header": header.strip(), "alone": "anywhere"}
        if body["header"].startswith(("{name}", "{word}")):
            body["header"] = "{tool}" + body["header"].removeprefix("{word}").removeprefix("{name}")
        if end := (body.get("end", "") + layout.call_end).strip():
            body["end"] = end
    else:
        # These grammars read a list of calls themselves.
        if layout.open.rstrip().endswith("[") and layout.close.lstrip().startswith("]"):
            openers = [layout.open.rstrip()[:-1]]
            closers = _MARKER_END.split(layout.close.lstrip()[1:])
        openers.append(layout.call_start)
        closers.append(layout.call_end)
        if not "".join(openers).strip():
            body = body | {"alone": "whole-reply"}
    markers = {"open": _stripped(openers), "close": _stripped(closers)}
    return {**{key: each for key, each in markers.items() if each}, "bodies": [body]}


def _stripped(markers: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, markers))))


def _pattern(text: str, **placeholders: str) -> str:
    """`placeholders` stand in for the words that they are named after."""
    for word, placeholder in (placeholders | {key: _VARYING[key] for key in (NAME, *IDS)}).items():
        text = text.replace(word, placeholder)
    return re.sub(r"\s+", " ", "".join(_VARYING.get(each, each) for each in tokens(text)))


# The grammars


def _json_objects(text: str, at: int) -> Iterator[tuple[int, int, Any]]:
    for brace in re.compile(r"\{").finditer(text, at):
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder().raw_decode(text, brace.start())
            yield brace.start(), end, value


def _is_arguments(value: Any) -> bool:
    """As an object, or as JSON inside a string."""
    if isinstance(value, str):
        return value.startswith("{") and "Northside" in value
    return isinstance(value, dict) and value.get("quay") == "Northside"


def _json_call(text: str, at: int) -> _Found | None:
    for start, end, value in _json_objects(text, at):
        argument_keys = [key for key, each in value.items() if _is_arguments(each)]
        name_keys = [key for key, each in value.items() if each == NAME]
        if argument_keys == [NAME]:
            return _Found(start, end, {"grammar": "json-call", "name_as_key": True})
        if argument_keys and name_keys:
            body = {"grammar": "json-call", "name_keys": name_keys, "argument_keys": argument_keys}
            if ignored := [key for key in value if key not in (*name_keys, *argument_keys)]:
                body["ignored_keys"] = ignored
            return _Found(start, end, body)
    return None


def _python_call(text: str, at: int) -> _Found | None:
    call = _PYTHON.search(text, at)
    return _Found(*call.span(), {"grammar": "python-call"}) if call else None


def _with_header(text: str, at: int, header_end: int, end: int, body: Json) -> _Found | None:
    """The header starts at the last mention of the name before `header_end`."""
    start = text.rfind(NAME, at, header_end)
    if start < 0:
        return None
    header = "{name}" + _pattern(text[start + len(NAME) : header_end])
    return _Found(start, end, {"grammar": body["grammar"], "header": header} | body)


def _json_arguments(text: str, at: int) -> _Found | None:
    for start, end, value in _json_objects(text, at):
        if _is_arguments(value):
            return _with_header(text, at, start, end, {"grammar": "named-json"})
    return None


def _quoted_by_tokens(text: str, at: int) -> _Found | None:
    """As Gemma writes: `{key:TOKEN value TOKEN}`."""
    pairs = _PAIRS.search(text, at)
    if not (pairs and text.endswith("{", 0, pairs.start()) and text.startswith("}", pairs.end())):
        return None
    body = {"grammar": "named-json", "quotes": [pairs["equals"].lstrip(": ") or '"'], "bare_strings": True}
    return _with_header(text, at, pairs.start() - 1, pairs.end() + 1, body)


def _tag_pairs(text: str, at: int) -> _Found | None:
    if not (pairs := _PAIRS.search(text, at)):
        return None
    after = text[pairs.end() :]
    pair_end = shared_start(pairs["between"].replace("harbour", "seats"), after)
    pair_start = shared_end(text[at : pairs.start()], pairs["between"].replace("harbour", "seats")[len(pair_end) :])
    body: Json = {"grammar": "tag-pairs"}
    equals = tokens(pairs["equals"])
    stated = [word for word, other in zip(equals, tokens(pairs["typed"]), strict=False) if word != other]
    if stated and stated[0].isalpha():
        body["text_types"] = stated[:1]
        equals[equals.index(stated[0])] = "{type}"
    body["pair"] = _pattern(pair_start + "{key}" + "".join(equals)).strip()
    body["pair_end"] = _pattern(pair_end, seats="{key}").strip()
    if pairs["equals"].endswith("\n"):
        body["framing"] = "each"
    if "{key}" in body["pair_end"]:
        body["nested"] = True
    return _with_header(text, at, pairs.start() - len(pair_start), pairs.end() + len(pair_end), body)


def _attributes(text: str, at: int) -> _Found | None:
    pairs = _PAIRS.search(text, at)
    if not (pairs and pairs["equals"].strip().rstrip("\"' ")):
        return None
    body = {"grammar": "key-values", "equals": pairs["equals"].strip("\"' ")}
    if separator := pairs["between"].strip("\"' "):
        body["separator"] = separator.strip() or separator
    end = pairs.end() + text.startswith(('"', "'"), pairs.end())
    return _with_header(text, at, pairs.start(), end, body)
