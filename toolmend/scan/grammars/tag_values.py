"""Where a value between tags ends, given that it may hold any tag itself."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from toolmend.calls import LimitExceeded
from toolmend.rules.dialect import Body
from toolmend.rules.template import Template
from toolmend.scan.cursor import NEVER, Cursor, NeedMore, Unreadable, any_of
from toolmend.scan.grammars.reading import Enclosure
from toolmend.scan.values import Stated, Untyped

_REACH = 256  # No marker is longer.
_END_TAG = re.compile(r"</([^<>\s]+)>")


@dataclass(frozen=True)
class TagValue:
    """`after` lies past the end tag; `guessed` says that there was none. `unclosed` are pair openers in the value.

    `ambiguous` says that it could as well end elsewhere.
    """

    start: int
    stop: int
    after: int
    guessed: bool = False
    unclosed: tuple[re.Match[str], ...] = ()
    ambiguous: bool = False


class ValueFinder:
    def __init__(self, body: Body, cursor: Cursor, name: str, enclosure: Enclosure) -> None:
        self._body = body
        self._cursor = cursor
        self._name = name
        self._enclosure = enclosure

    def body_end(self, at: int) -> re.Match[str] | None:
        closing = self._cursor.match(self._body.end, at, any_name=True)
        named = closing and closing.groupdict().get("tool")
        return None if named and named.lower() != self._name.lower() else closing

    def find(self, opener: re.Match[str]) -> TagValue:
        """The value after `opener`. Where prose follows the call, this waits for the end of the reply."""
        key = opener["key"] if self._body.pair_end.uses("key") else None
        value = self._first_end(opener.end(), key)
        if self._follower(value.after) != "pair":
            value = self._past_false_ends(value, key)
        if self._holds_loose_closer(value):
            return replace(value, ambiguous=True)
        return value

    def _first_end(self, start: int, key: str | None) -> TagValue:
        """An end tag ends the value only if the next pair or the call's end follows, and it closes no inner pair."""
        body = self._body
        cursor = self._cursor
        if key is not None and not cursor.match(body.pair, cursor.skip_space(start)):
            openers = None  # Any tag looks like a pair here, so only a value that starts with one is balanced.
        else:
            openers = body.pair.finder(key=key)
        inner: list[re.Match[str]] = []
        plausible: TagValue | None = None
        last_resort: TagValue | None = None
        quotes_a_call = False
        at = self._past_cdata(start)
        closers = body.pair_end.finder(key=key)
        last = at
        for closer in closers.finditer(cursor.text, at):
            if not cursor.final and closer.end() == len(cursor.text):
                break
            if openers:
                for each in openers.finditer(cursor.text, at, closer.start()):
                    inner.append(each)
                    quotes_a_call = quotes_a_call or (key is None and self._follows_header(start, each.start()))
            closes_xml = not inner and key is None and _opens(closer[0], cursor.text[at : closer.start()])
            last, at = closer.span()
            follower = self._follower(at)
            closes_xml = closes_xml and self._undeclared_pair_at(at)
            if follower == "end, then prose":
                if not (last_resort or inner):
                    last_resort = TagValue(start, closer.start(), at, guessed=True)
            elif follower and not inner and not closes_xml:
                return TagValue(start, closer.start(), at)
            elif follower and not quotes_a_call:
                doubt = closes_xml or bool(plausible and plausible.ambiguous)
                plausible = plausible or TagValue(start, closer.start(), at, False, self._pairs(inner), doubt)
                if follower == "end":
                    return plausible
            if inner:
                inner.pop()
        cursor.furthest = len(cursor.text)
        if not cursor.final:
            raise NeedMore(wake=closers, since=last)  # More text may make the last end tag a longer one.
        return last_resort or self._unclosed(start, at)

    def _past_false_ends(self, value: TagValue, key: str | None) -> TagValue:
        """The call seems to end after `value`. It does not if an end tag that nothing opened follows, with closers."""
        cursor = self._cursor
        closers = self._body.pair_end.finder(key=key)
        if not cursor.final:
            raise NeedMore(wake=NEVER)
        if cursor.balanced_from.get(closers, len(cursor.text)) <= value.after:
            return value
        openers = self._body.pair.finder(key=key)
        at = value.after
        depth = 0
        passed_a_pair = False
        for closer in closers.finditer(cursor.text, at):
            opened = len(openers.findall(cursor.text, at, closer.start()))
            is_next_pair = passed_a_pair and self._follower(at) == "pair"
            passed_a_pair |= bool(opened)
            if not (depth or is_next_pair or self._body.header.finder().search(cursor.text, at, closer.start())):
                opened = 0  # It belongs to no later call.
            at = closer.end()
            depth += opened
            if depth:
                depth -= 1
            elif self._ends_call_or_pair(at):
                value = TagValue(value.start, closer.start(), at, ambiguous=passed_a_pair or bool(value.unclosed))
                if self._follower(at) == "pair":
                    return value
        cursor.balanced_from[closers] = value.after
        return value

    def _ends_call_or_pair(self, at: int) -> bool:
        """Stricter than `_follower`, since prose after a call may name the closers: these must end their line."""
        cursor = self._cursor
        if self._follower(at) == "pair":
            return True
        end = at
        for template in (self._body.end, *reversed(self._enclosure.closers)):
            if closer := cursor.match(template, cursor.skip_space(end), any_name=True):
                end = closer.end()
        following = cursor.skip_space(end)
        ends_line = cursor.peek(following) in ("", "<") or "\n" in cursor.text[end:following]
        return ends_line and (end > at or following == len(cursor.text))

    def _holds_loose_closer(self, value: TagValue) -> bool:
        """Whether the call's own markup has leaked in: an unopened closer ends the value, or a call follows it."""
        body = self._body
        text = self._cursor.text[value.start : value.stop]
        if self._past_cdata(value.start) > value.start:
            return False
        ends = _either((body.end, *self._enclosure.closers))
        tail = text.rstrip()[-_REACH:]
        last = re.search(f"(?:{body.pair_end.source()}|{ends})\\Z", tail)
        if last and self._is_own(last[0]) and not _opens(last[0], text):
            return True
        end = next((each for each in re.finditer(ends, text) if self._is_own(each[0])), None)
        if not end or _opens(end[0], text[: end.start()]):
            return False
        starts = self._enclosure.openers if "" in body.header.heads else (body.header,)
        return any(
            self._cursor.match(each, value.start + hit.start())
            for each in starts
            for hit in each.finder().finditer(text, end.end())
        )

    def _is_own(self, closer: str) -> bool:
        """Where any tag can be a pair, only the end tags of the call and of its parameters are the call's markup."""
        tag = _END_TAG.search(closer)
        if not tag or not self._body.pair_end.uses("key"):
            return bool(tag)
        return tag[1] in (self._name, *self._cursor.names.parameters(self._name))

    def _undeclared_pair_at(self, at: int) -> bool:
        pair = self._cursor.match(self._body.pair, self._cursor.skip_space(at))
        return bool(pair and pair["key"].strip() not in self._cursor.names.parameters(self._name))

    def _past_cdata(self, at: int) -> int:
        cursor = self._cursor
        if not self._body.cdata or not cursor.has("<![CDATA[", cursor.skip_space(at)):
            return at
        if (end := cursor.text.find("]]>", at)) < 0:
            raise cursor.ran_out(wake=any_of(">"))
        return end

    def _pairs(self, found: list[re.Match[str]]) -> tuple[re.Match[str], ...]:
        return tuple(filter(None, (self._cursor.match(self._body.pair, each.start()) for each in found)))

    def _follows_header(self, start: int, at: int) -> bool:
        """Whether a call's header ends just before `at`, so that a whole call stands inside the value."""
        header = self._body.header.source()
        if "" in self._body.header.heads:
            header = f"(?:{_either(self._enclosure.openers)})\\s*(?:{header})"
        return bool(re.compile(f"(?:{header})\\s*\\Z").search(self._cursor.text, max(start, at - _REACH), at))

    def _follower(self, at: int) -> Literal["end", "end, then prose", "pair", ""]:
        cursor = self._cursor
        at = cursor.skip_space(at)
        if at == len(cursor.text) or self._enclosure.closes(cursor, at):
            return "end"
        if closing := self.body_end(at):
            # Inside a wrapper more markup should follow. Prose there suggests that the value has not ended.
            markup_follows = (
                not self._enclosure.closers or cursor.peek(cursor.skip_space(closing.end())) in "<`" + closing[0][0]
            )
            return "end" if markup_follows else "end, then prose"
        pair = cursor.match(self._body.pair, at)
        if pair and (not self._body.markerless or pair["key"].strip() in cursor.names.parameters(self._name)):
            return "pair"
        return ""

    def _unclosed(self, start: int, searched: int) -> TagValue:
        """The last value may lack its end tag, if the call's other closers end the reply."""
        cursor = self._cursor
        text = self._cursor.text
        closers = _either(self._enclosure.closers)
        ending = f"(?:{self._body.end.source()})\\s*" if self._body.end else ""
        tail = re.compile(f"{ending}(?:{closers})").search(text, start) if searched == start else None
        if not tail or text[tail.end() :].strip() or self._body.pair.finder().search(text, start):
            raise cursor.ran_out()
        if "</" in text[max(start, tail.start() - 32) : tail.start()]:
            raise Unreadable(len(text), "an end tag is mangled")
        if not text[start : tail.start()].strip():
            raise Unreadable(len(text), "a key has no value")
        return TagValue(start, tail.start(), tail.start(), guessed=True)


def _opens(end_tag: str, text: str) -> bool:
    """Whether `text` holds a start tag for `end_tag`, with any attributes."""
    tag = _END_TAG.search(end_tag)
    return bool(tag and re.search(f"<{re.escape(tag[1])}(?![\\w-])", text))


def _either(templates: tuple[Template, ...]) -> str:
    return "|".join(each.source() for each in templates) or "(?!)"


def stated_by_tags(body: Body, text: str) -> Stated | None:
    """Nested tags that a special token marks are surely structure, and not the text of an XML file."""
    start = text.lstrip()
    is_marked = body.nested and not start.startswith("<") and body.pair.finder().match(start)
    return "tags" if is_marked else None


def children(body: Body, text: str, depth: int) -> list[tuple[str, Untyped]] | None:
    """`text` as a row of nested pairs, or None if it is anything else."""
    if depth <= 0:
        raise LimitExceeded("limits.depth: tags are nested too deeply")
    cursor = Cursor(text)
    pairs = []
    at = cursor.skip_space(0)
    while at < len(text):
        if not (opener := cursor.match(body.pair, at)):
            return None
        key = opener["key"]
        open_tags = 1
        at = opener.end()
        for closer in body.pair_end.finder(key=key).finditer(text, at):
            open_tags += len(body.pair.finder(key=key).findall(text, at, closer.start())) - 1
            at = closer.end()
            if not open_tags:
                break
        else:
            return None
        value = text[opener.end() : closer.start()]
        pairs.append((key, Untyped(value, stated_by_tags(body, value), partial(children, body, value, depth - 1))))
        at = cursor.skip_space(at)
    return pairs
