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
_PAIR = re.compile(r"""(?<![\w.-])([\w.-]++)["']? ?[=:] ?["']?(?=([\w<]*))""")  # A key, and its value's first word.
# A line, or a line of tags with the further lines that start with one, and the next.
_HEAD = re.compile(r"(?:(?:<[^<>\n]*+>[ \t]*+)++\r?\n(?:[ \t]*+<[^\n]*+\n)*+)?[^\n]*+")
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
    is_first = True  # Asking about later markup alone would leave out a call.
    for opener in islice(_OPENER.finditer(text, answer_start, answer_start + _MOST_SEARCHED), _MOST_TRIES):
        start = opener.start()
        name = _tool_in_head(plan.names, text, start)
        if not name or any(first <= name.start() < end for first, end in skipped):
            continue
        calls = _ending_calls(plan, text, start) if is_first else []
        is_first = False
        keys = "|".join(map(re.escape, plan.names.parameters(name[0])))
        if calls or re.search(rf"""\b(?:{keys})["']? ?[=:>]""", text[name.end() : name.end() + _REACH]):
            return UnknownMarkup(name[0], start, calls)
    return None


def _past_closer(text: str, reasoning_end: int) -> int:
    closer = _TAG.match(text, reasoning_end)
    rest = text[closer.end() if closer else reasoning_end :]
    return len(text) - len(rest.lstrip())


def _tool_in_head(names: ToolNames, text: str, start: int) -> re.Match[str] | None:
    """The name of a tool with parameters, in the first lines of the markup at `start`."""
    head = _HEAD.match(text, start, start + _REACH)
    if not (head and names.named_in(head[0])):
        return None
    return next((word for word in _WORD.finditer(text, *head.span()) if names.parameters(word[0])), None)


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
    reader = _TagReader(names)
    for at, piece in enumerate(pieces):
        reader.read(piece, is_tag=at % 2 == 1)
    calls = reader.calls
    is_garbled = reader.open_key or any(len(set(each.keys)) < len(each.keys) for each in calls)
    if is_garbled or reader.stray_words > _MOST_STRAY_WORDS * len(calls) or _trails_off(pieces[-1]):
        raise _NoCall
    return calls


class _TagReader:
    """Takes the tags and the texts between them in turn. `open_key` is the parameter whose value comes next."""

    def __init__(self, names: ToolNames) -> None:
        self._names = names
        self._parameters = frozenset[str]()  # Of the last call's tool.
        self._lead = ""  # What came before the first name.
        self.calls: list[UnknownCall] = []
        self.open_key = ""
        self.stray_words = 0

    def read(self, piece: str, *, is_tag: bool) -> None:
        content = piece.strip()
        if not content or content.startswith("</"):
            pass
        elif is_tag:
            self._read_words(content, is_tag=True)
        elif self.open_key:
            self._give({self.open_key: content})
            self.open_key = ""
        elif content.startswith(("{", "[")):
            self._read_json(read_value(content))
        else:
            self._read_words(content, is_tag=False)
        if self.calls:
            self.calls[-1].written += piece
        else:
            self._lead += piece

    def _begin(self, tool: Tool) -> None:
        self.calls.append(UnknownCall(tool, self._lead))
        self._lead = ""
        self._parameters = self._names.parameters(tool.name)

    def _give(self, arguments: dict[str, Any]) -> None:
        if not (self.calls and arguments.keys() <= self._parameters) or describes_parameters(arguments):
            raise _NoCall
        self.calls[-1].keys += arguments

    def _read_json(self, value: Any) -> None:
        """The arguments of the tool that was just named, or one whole call."""
        if self.calls and not self.calls[-1].keys:
            self._give(read_arguments(value))
            return
        call, *others = _in_json(self._names, value, in_envelope=True)
        if others:
            raise _NoCall
        self._begin(call.tool)
        self.calls[-1].keys = call.keys

    def _read_words(self, piece: str, *, is_tag: bool) -> None:
        words = _WORD.findall(piece)
        tool = None if self._parameters.intersection(words[:3]) else _first_tool(self._names, words[:3])
        if tool:
            self._begin(tool)
        named = [word for word in words if word in self._parameters]
        pairs = dict(_PAIR.findall(piece))
        assigned = {key: value for key, value in pairs.items() if key in self._parameters}
        if is_tag and named and "value" in pairs:
            assigned = {named[-1]: pairs["value"]}
        if assigned:
            self._give(assigned)
        elif named:
            self.open_key = named[-1]
        if not is_tag and (_is_prose(piece) or (words[1:] and not assigned)):
            raise _NoCall
        self.stray_words += not (is_tag or tool or named)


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
