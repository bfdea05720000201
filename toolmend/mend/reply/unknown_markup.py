"""Calls in a form that no dialect describes. Their values cannot be read safely, so they are never lifted.

Any such markup is reported. The model is asked again only about markup that ends the reply and holds nothing but
calls, since the second request demands a call: an XML or JSON answer that merely names a tool must not cause one.
"""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from toolmend import jsonio
from toolmend.calls import LimitExceeded, Tool
from toolmend.mend.plan import Plan
from toolmend.scan.containers import SHOWING_TAGS
from toolmend.scan.cursor import Unreadable
from toolmend.scan.grammars.json_call import describes_parameters
from toolmend.scan.scanner import Scanner
from toolmend.scan.sentences import SENTENCE_END, last_line, runs_in
from toolmend.scan.tool_names import ToolNames
from toolmend.scan.values import read_arguments, read_value

_MOST_SEARCHED = 16_000
_MOST_TRIES = 200
_REACH = 300
_MOST_STRAY_WORDS = 2  # Such as an id and a server's name.

_OPENER = re.compile(r"<[\w|｜]|\[[A-Z_]{4}|\[\[|%%|@@|[A-Z]{4}:")
_TAG = re.compile(r"(<[\w|｜/][^<>]{0,1000}>|\[/?[A-Z_]{3,30}\]|\[\[|\]\]|%%\w*|@@\w*)")
_ELEMENT = re.compile(r"<(/?)([\w:.-]+)[\s=>/]")
_WORD = re.compile(r"[\w.-]+")
_ASSIGNED_KEY = re.compile(r"""(?<![\w.-])([\w.-]++)["']? ?[=:](?!["']?\Z)""")
_LINE_OF_OTHER_MARKUP = re.compile(r"[ \t]*[|#>/+*-]| {4}|\t")

# These are words of markup, which models write alike in every language.
_CALL_WORD = re.compile(r"(?i)tool|func|call|invo[kc]|action|arg|param")
_SHOWING_WORD = re.compile(r"(?i)example|sample|result|response|output|definition|schema|description")
_LABELS = ("id", "call_id", "index", "type")


@dataclass
class UnknownCall:
    """`tool` is the tool as the model knows it. `keys` are the parameters that have a value in `written`."""

    tool: Tool
    written: str
    keys: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class UnknownMarkup:
    """`calls` are empty unless the markup ends the reply and is plainly meant as calls."""

    name: str
    start: int
    calls: list[UnknownCall]


class _NoCall(Exception):
    pass


def unknown_markup(plan: Plan, scanner: Scanner, text: str) -> UnknownMarkup | None:
    """The first markup in which a declared tool stands with one of its parameters."""
    if any(miss.was_read for miss in scanner.edits.misses):
        return None
    answer_start = len(text) - len(text.lstrip())
    if scanner.reasoning and scanner.reasoning[-1].end < len(text):
        answer_start = _past_closer(text, int(scanner.reasoning[-1].end))
    if text.startswith(("{", "["), answer_start) and plan.markers.markerless:
        calls = _ending_calls(plan, text, answer_start)
        if calls:
            return UnknownMarkup(calls[0].tool.name, answer_start, calls)
    skipped = [*((start, end) for start, end, _ in scanner.quoted), *scanner.reasoning]
    for opener in islice(_OPENER.finditer(text, answer_start, answer_start + _MOST_SEARCHED), _MOST_TRIES):
        start = opener.start()
        name = _tool_with_parameter(plan.names, text[start : start + 2 * _REACH])
        if name and not any(first <= start < end for first, end in skipped):
            return UnknownMarkup(name, start, _ending_calls(plan, text, start))
    return None


def _past_closer(text: str, reasoning_end: int) -> int:
    closer = _TAG.match(text, reasoning_end)
    rest = text[closer.end() if closer else reasoning_end :]
    return len(text) - len(rest.lstrip())


def _tool_with_parameter(names: ToolNames, markup: str) -> str:
    """The tool's name must stand in the first paragraph's markup, and not in prose below it."""
    lines = markup[:_REACH].split("\n")
    end = len(lines[0][:_REACH])
    for line in lines[1:]:
        if not line.lstrip().startswith("<"):
            break
        end += len(line) + 1
    for word in _WORD.finditer(markup, 0, end):
        keys = "|".join(map(re.escape, names.parameters(word[0])))
        if keys and re.search(rf"""\b(?:{keys})["']? ?[=:<>]|["'](?:{keys})["']""", markup[word.end() :]):
            return word[0]
    return ""


def _ending_calls(plan: Plan, text: str, start: int) -> list[UnknownCall]:
    """The calls of which the text consists from `start` on, if it is nothing else and quotes nobody."""
    markup = text[start:].rstrip()
    line = last_line(text[:start])
    is_set_apart = not runs_in(line) and not _LINE_OF_OTHER_MARKUP.match(line)
    if not is_set_apart or len(markup) > _MOST_SEARCHED or plan.tool_config.json_output or not plan.markers.on:
        return []
    try:
        if _TAG.match(markup):
            calls = _in_tags(plan.names, markup)
        else:
            calls = _in_json(plan.names, read_value(markup), in_envelope=False)
    except (_NoCall, Unreadable, LimitExceeded):
        return []
    if not all(each.keys for each in calls) or markup in plan.echoes or markup in plan.user_echoes:
        return []
    return calls


def _tool_named(names: ToolNames, word: Any) -> Tool | None:
    """In its own letter case, since `<Search query=…>` is a component of a page."""
    tool = names.resolve(word) if isinstance(word, str) else None
    return tool if tool and word.endswith(tool.name) else None


# JSON


def _in_json(names: ToolNames, value: Any, *, in_envelope: bool) -> list[UnknownCall]:
    """Raises _NoCall if anything stands in it but names, arguments, ids and envelopes."""
    if isinstance(value, list) and value:
        return [call for each in value for call in _in_json(names, each, in_envelope=in_envelope)]
    if not isinstance(value, dict):
        raise _NoCall
    for name_key, name in value.items():
        if tool := _tool_named(names, name):
            parameters = names.parameters(name)
            others = {key: each for key, each in value.items() if key in parameters or key not in _LABELS}
            others.pop(name_key, None)
            arguments = _arguments(others, parameters)
            is_record = arguments is others and not in_envelope and not _CALL_WORD.search(name_key)
            if is_record or not arguments.keys() <= parameters or describes_parameters(arguments):
                raise _NoCall
            return [UnknownCall(tool, jsonio.text(value), list(arguments))]
    envelopes = [key for key in value if key not in _LABELS]
    if len(envelopes) != 1 or not _CALL_WORD.search(envelopes[0]):
        raise _NoCall
    return _in_json(names, value[envelopes[0]], in_envelope=True)


def _arguments(members: dict[str, Any], parameters: frozenset[str]) -> dict[str, Any]:
    """They stand beside the name, or under one key of their own."""
    if len(members) == 1 and not members.keys() <= parameters:
        return read_arguments(*members.values())
    return members


# Tags


def _in_tags(names: ToolNames, markup: str) -> list[UnknownCall]:
    """Raises _NoCall if anything stands between the tags but names, keys, values and a stray word or two."""
    pieces = _TAG.split(markup)
    _check_tags(names, pieces[1::2])
    calls: list[UnknownCall] = []
    lead = ""  # The tags before the first name.
    open_key = ""  # The parameter whose value comes next.
    stray_words = 0
    for at, piece in enumerate(pieces):
        is_tag = at % 2
        parameters = names.parameters(calls[-1].tool.name) if calls else frozenset()
        words = _WORD.findall(piece)
        if piece.startswith("</") or not piece.strip():
            pass
        elif open_key and not is_tag:
            if describes_parameters({open_key: piece.strip()}):
                raise _NoCall
            calls[-1].keys.append(open_key)
            open_key = ""
        else:
            tool = None if parameters.intersection(words[:3]) else _first_tool(names, words[:3])
            if tool:
                calls.append(UnknownCall(tool, lead))
                lead = ""
                parameters = names.parameters(tool.name)
            named = [word for word in words if word in parameters]
            assigned = [key for key in _ASSIGNED_KEY.findall(piece) if key in parameters]
            if is_tag and named and "value=" in piece:
                assigned = named[-1:]
            if assigned:
                calls[-1].keys += dict.fromkeys(assigned)
            elif named:
                open_key = named[-1]
            if not is_tag and (_is_prose(piece) or (words[1:] and not assigned)):
                raise _NoCall
            stray_words += not (is_tag or tool or named)
        if calls:
            calls[-1].written += piece
        else:
            lead += piece
    is_garbled = any(len(set(each.keys)) < len(each.keys) for each in calls)
    if not calls or is_garbled or stray_words > _MOST_STRAY_WORDS * len(calls) or _trails_off(pieces[-1]):
        raise _NoCall
    return calls


def _check_tags(names: ToolNames, tags: list[str]) -> None:
    """Special tokens are no document's tags. Elements must look like a call's, and close nothing from outside."""
    elements = [element for tag in tags if (element := _ELEMENT.match(tag))]
    opened = {element[2] for element in elements if not element[1]}
    closed = {element[2] for element in elements if element[1]}
    if not closed <= opened or _SHOWING_WORD.search(tags[0].partition(" ")[0]):
        raise _NoCall
    if not _ELEMENT.match(tags[0]):
        return
    looks_like_a_call = any(_CALL_WORD.search(name) or _tool_named(names, name) for name in opened)
    if not looks_like_a_call or elements[0][2].lower() in SHOWING_TAGS:
        raise _NoCall


def _first_tool(names: ToolNames, words: list[str]) -> Tool | None:
    return next(filter(None, (_tool_named(names, word) for word in words)), None)


def _is_prose(text: str) -> bool:
    return bool(SENTENCE_END.fullmatch(text.rstrip()[-1:]))


def _trails_off(tail: str) -> bool:
    """After the last tag, only the arguments may stand, up to their closing bracket."""
    return bool(tail) and not tail.endswith(("}", ")"))
