"""Find the one JSON value in a model's answer. A value that is cut or broken is never completed, nor is a part of it
taken for the whole.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from toolmend import jsonio
from toolmend.scan.cursor import Cursor, Unreadable
from toolmend.scan.sentences import SENTENCE_END, ends_with_question, has_words, last_line, runs_in
from toolmend.scan.values import ValueReader, read_value

_OPENING_FENCE = re.compile(r"\s*```[\w-]*\s*")
_STRAY_BRACE = re.compile(r'\s*+\{\s*+"?(?=\{\s*+"\w)')
# What can only be the start of JSON. A brace before a word, or a bracket before a number, may be prose.
_VALUE_START = re.compile(r"""\{\s*+(?:["'}]|[\w$-]++\s*+:|/[/*])|\[\s*+["'{\[]""")
_MAY_START = re.compile(r"[{\[]")
_PIECE_OF_JSON = re.compile(r"""["'][\w -]{1,80}["']\s*:|\A\s*[\]}]""")
_EMPTY_OR_CITATION = re.compile(r"\{\s*\}|\[\s*+\d*+\s*\]")
_MOST_TRIES = 200
_REACH = 400
_STRICT = json.JSONDecoder()


class Answer(NamedTuple):
    """`text` is valid JSON: the model's own, if that was. `had_prose` says that words stood around it.

    One that `is_mentioned` is only part of what they say, as an example in a refusal is.
    """

    value: Any
    text: str
    had_prose: bool = False
    is_mentioned: bool = False


def whole_answer(text: str, depth: int) -> Answer | None:
    """The value that is all of `text`, or all of a code fence that may lack its end."""
    if fence := _OPENING_FENCE.match(text):
        text = text[fence.end() :].rstrip().removesuffix("```")
    with suppress(ValueError):
        return Answer(jsonio.loads(text), text.strip())
    with suppress(Unreadable):
        value = read_value(text, depth)
        if isinstance(value, dict | list):
            return Answer(value, jsonio.text(value))
    return None


def behind_stray_brace(text: str, depth: int) -> Answer | None:
    """A server that starts its grammar a token late gives the opening brace twice, and at times the closing one."""
    stray = _STRAY_BRACE.match(text)
    return whole_answer(text[stray.end() :], depth) if stray else None


def answers_in_prose(text: str, depth: int) -> list[Answer]:
    """The distinct objects and lists in `text`. There are none if it holds a broken one, which may be the answer."""
    found: dict[bytes, Answer] = {}
    prose = []
    prose_from = 0
    try:
        for start, end in _spans(text, depth):
            prose.append(text[prose_from:start])
            prose_from = end
            answer = whole_answer(text[start:end], depth)
            if not answer:
                return []
            key = jsonio.dumps(answer.value, sort_keys=True)
            if key not in found or found[key].is_mentioned:
                found[key] = answer._replace(had_prose=True, is_mentioned=_is_mentioned(text, start, end))
    except Unreadable:
        return []
    prose.append(text[prose_from:])
    is_balanced = sum(each.count("{") - each.count("}") for each in prose) == 0
    if not is_balanced or any(map(_PIECE_OF_JSON.search, prose)):
        return []
    return list(found.values())


def _is_mentioned(text: str, start: int, end: int) -> bool:
    """Whether words run into the value, and then go on or end with a question. `{}` and `[1]` need only the first."""
    if not runs_in(last_line(text[max(start - _REACH, 0) : start])):
        return False
    rest_of_sentence = SENTENCE_END.split(text[end : end + _REACH].partition("\n")[0])[0]
    asks = ends_with_question(text[max(end, len(text) - _REACH) :])
    return has_words(rest_of_sentence) or asks or bool(_EMPTY_OR_CITATION.fullmatch(text, start, end))


def _spans(text: str, depth: int) -> Iterator[tuple[int, int]]:
    """Raises Unreadable."""
    at = 0
    for _ in range(_MOST_TRIES):
        opener = _MAY_START.search(text, at)
        if not opener:
            return
        try:
            at = _end_of_value(text, opener.start(), depth)
            yield opener.start(), at
        except Unreadable:
            if _VALUE_START.match(text, opener.start()):
                raise
            at = opener.end()
    raise Unreadable(at, "it has too many brackets")


def _end_of_value(text: str, start: int, depth: int) -> int:
    try:
        return _STRICT.raw_decode(text, start)[1]
    except (ValueError, RecursionError):
        return ValueReader(Cursor(text, depth=depth)).value(start)[1]
