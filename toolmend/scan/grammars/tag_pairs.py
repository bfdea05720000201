"""A header gives the name, and each argument stands between tags. This is not XML: nothing is escaped or decoded."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from toolmend.rules.dialect import Body
from toolmend.scan.cursor import Cursor, Unreadable
from toolmend.scan.grammars.padding import Padded, indent_at, unpadded
from toolmend.scan.grammars.reading import Enclosure, Reading, Written, header_name
from toolmend.scan.grammars.tag_values import TagValue, ValueFinder, children, stated_by_tags
from toolmend.scan.spelling import is_command, is_path
from toolmend.scan.values import REPEATED_KEY, Untyped

_CDATA_OPEN = "<![CDATA["
_CDATA_CLOSE = "]]>"
_BEFORE_A_NAMED_TAG = tuple(" `'\"(")
_AFTER_A_NAMED_TAG = tuple(" `'\").,;:\n")
_LAST_END_TAG = re.compile(r"</([^<>]+)>\s*\Z")
_NEXT_PAIR = re.compile(r'</(?P<closed>[^<>]{0,32}param\w*+)>\s*+<[^<>/]{1,64} name="(?P<key>[^"]{1,128})"')
_RAN_OVER = "a value may have run over the next parameter"


@dataclass(frozen=True)
class _Pair:
    opener: re.Match[str]
    value: TagValue

    @property
    def key(self) -> str:
        return self.opener["key"].strip()

    def text(self, cursor: Cursor) -> str:
        return cursor.text[self.value.start : self.value.stop]


def read(body: Body, cursor: Cursor, at: int, enclosure: Enclosure) -> Reading | None:
    if not (header := cursor.match(body.header, at)):
        return None
    name = header_name(header)
    finder = ValueFinder(body, cursor, header_name(header), enclosure)
    pairs: list[_Pair] = []
    end = header.end()
    while not (closing := finder.body_end(at := cursor.skip_space(end))):
        if not (opener := cursor.match(body.pair, at)):
            break
        if body.markerless and opener["key"].strip() not in cursor.names.parameters(name):
            raise Unreadable(at, "a tag is none of the tool's parameters")
        pairs.append(_Pair(opener, finder.find(opener)))
        end = pairs[-1].value.after
    if not closing:
        wrapped = enclosure.closes(cursor, at)
        ends_reply = at == len(cursor.text) and cursor.names.resolve(name)
        if not pairs and not (enclosure.own and (wrapped or ends_reply)):
            return None
        if not wrapped and (at < len(cursor.text) or (body.end and enclosure.closers) or body.markerless):
            raise cursor.ran_out() if at == len(cursor.text) else Unreadable(at, "its end tag is missing")
    reading = Reading([], closing.end() if closing else end, ended=bool(closing) if body.end else None)
    reading.doubtful = not closing and at == len(cursor.text)
    pairs = _split_swallowed(pairs, cursor, name, reading)
    written = [Padded(pair.text(cursor), indent_at(cursor, pair.opener.start())) for pair in pairs]
    texts = unpadded(body, indent_at(cursor, header.start()), written)
    arguments = {pair.key: _untyped(body, cursor, pair, text) for pair, text in zip(pairs, texts, strict=True)}
    if any(pair.value.ambiguous or _holds_own_tag(cursor, pair) for pair in pairs) or _may_continue_a_value(
        cursor, name, arguments
    ):
        reading.objection = "one of its values holds markup, and may end in more than one place"
    absent = cursor.names.parameters(name) - arguments.keys()
    if absent and any(_holds_respelt_pair(pair.text(cursor), absent) for pair in pairs):
        reading.objection = _RAN_OVER
    if len(arguments) < len(pairs):
        reading.objection = REPEATED_KEY
    if not pairs and not closing and cursor.names.required(name):
        reading.objection = "it is only the name of a tool that needs arguments"
    reading.calls.append(Written(name, arguments))
    reading.doubtful |= any(pair.value.guessed for pair in pairs)
    return reading


def _split_swallowed(pairs: list[_Pair], cursor: Cursor, name: str, reading: Reading) -> list[_Pair]:
    """A value whose end tag is missing runs over the next pair. Part the two where that is certain; else object."""
    absent = cursor.names.parameters(name) - {pair.key for pair in pairs}
    result = []
    for pair in pairs:
        for opener in pair.value.unclosed:
            key = opener["key"].strip()
            (start, stop, after) = (pair.value.start, pair.value.stop, pair.value.after)
            value = cursor.text[start : opener.start()]
            if key not in absent:
                is_named = value.endswith(_BEFORE_A_NAMED_TAG) and cursor.text.startswith(
                    _AFTER_A_NAMED_TAG, opener.end()
                )
                if not (is_named and value.rpartition("\n")[2].strip()):
                    reading.objection = _RAN_OVER
                continue
            own_tag = re.search(rf"</{re.escape(pair.key)}>\s*\Z", value[-256:])
            ends_a_line = value.strip() and value.endswith("\n") and not _ends_in_loose_tag(value)
            if not own_tag and not (ends_a_line and key in cursor.names.required(name)):
                reading.objection = _RAN_OVER
                break
            result.append(
                _Pair(pair.opener, TagValue(start, opener.start() - len(own_tag[0] if own_tag else ""), 0, True))
            )
            pair = _Pair(opener, TagValue(opener.end(), stop, after, ambiguous=pair.value.ambiguous))
        result.append(pair)
    return result


def _ends_in_loose_tag(value: str) -> bool:
    """An end tag that nothing opened may be the value's own, spelt in another way."""
    tag = _LAST_END_TAG.search(value[-256:])
    return bool(tag and f"<{tag[1]}" not in value)


def _holds_respelt_pair(value: str, absent: frozenset[str]) -> bool:
    """Whether a missing parameter follows an end tag that nothing opened, in tags that the dialect spells otherwise."""
    pairs = (each for each in _NEXT_PAIR.finditer(value) if each["key"] in absent)
    first = next(pairs, None)
    return bool(first and f"<{first['closed']}" not in value[: first.start()])


def _holds_own_tag(cursor: Cursor, pair: _Pair) -> bool:
    """Whether the value starts with its opening tag once more, or ends with an end tag that is named after its key."""
    text = pair.text(cursor).strip()
    last_tag = pair.opener[0][pair.opener[0].rfind("<") :]
    is_opened_twice = last_tag.endswith(">") and text.startswith(last_tag) and "</" not in text
    return is_opened_twice or (text.endswith(f"</{pair.key}>") and f"<{pair.key}" not in text)


def _may_continue_a_value(cursor: Cursor, name: str, arguments: dict[str, Untyped]) -> bool:
    """Whether an undeclared key follows lines of text or markup, of which it may be a part."""
    declared = cursor.names.parameters(name)
    if not declared or not cursor.names.required(name) <= arguments.keys():
        return False  # The key may be a required one, spelt in another way.
    return any(
        key not in declared and ("<" in value.text or "\n" in value.text.strip())
        for (_, value), (key, _) in pairwise(arguments.items())
    )


def _untyped(body: Body, cursor: Cursor, pair: _Pair, text: str) -> Untyped:
    for written, meant in body.replace.items():
        text = text.replace(written, meant)
    stated = stated_by_tags(body, text)
    if kind := pair.opener.groupdict().get("type"):
        stated = "text" if kind in body.text_types else "json"
    if text.lstrip().startswith(_CDATA_OPEN) and text.rstrip().endswith(_CDATA_CLOSE):
        inner = text.strip()[len(_CDATA_OPEN) : -len(_CDATA_CLOSE)]
        sections = inner.split(_CDATA_CLOSE + _CDATA_OPEN)
        if not any(_CDATA_CLOSE in each for each in sections):  # Else it is XML that holds CDATA, and no wrapper.
            return Untyped("".join(sections), stated)
    is_padded = text[:1].isspace() and text[-1:].isspace()
    if is_path(pair.key) or (is_padded and is_command(pair.key)):
        text = text.strip()
    return Untyped(text, stated, partial(children, body, text, cursor.depth) if body.nested else None)
