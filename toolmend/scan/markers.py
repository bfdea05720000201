"""The markers of a set of dialects, arranged for the scanner."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from toolmend.rules.dialect import Body, Dialect, Region
from toolmend.rules.template import Template
from toolmend.scan import grammars, quoting
from toolmend.scan.index import TRIGGER_LENGTH, Gate, Index, Start, StartKind, Trigger, first_letters_source

# A tag that may wrap calls, or as much of one as has come.
_ATTRIBUTE = r"""(?: [a-z_-]{0,30}+(?:\Z|=(?:\Z|"[^"<>\n]{0,80}+(?:"|\Z))))"""
UNKNOWN_TAG = re.compile(rf"<[A-Za-z][A-Za-z0-9_:.-]{{0,40}}+{_ATTRIBUTE}{{0,4}}+(?:>|\Z)")
MOST_TAGS = 3
_TAG_HEADS = tuple(f"<{letter}" for letter in string.ascii_letters)

_MOST_TOOL_SETS = 32
_LONGEST_BEGINNING = 16
_WORDS_IN_PIECES = 10  # An allowance for what placeholders add to the words of a pattern.


@dataclass(frozen=True)
class Closer:
    """`marks` says that it shows a call even when the opener was lost."""

    template: Template
    marks: bool


class Markers:
    """Reads with every known dialect, so that a form has one name, and starts only where one that is on can."""

    def __init__(self, known: tuple[Dialect, ...], on: tuple[Dialect, ...], markerless: bool) -> None:
        self.by_name = {dialect.name: dialect for dialect in known}
        self._on = on
        self.on = frozenset(dialect.name for dialect in on)
        self.markerless = markerless
        self.name_prefixes = tuple(dict.fromkeys(prefix for dialect in known for prefix in dialect.name_prefixes))
        self.results = [region for dialect in known for region in dialect.results]
        self.turn_tokens = Index((each.turn_tokens for each in known if each.turn_tokens), lambda each: each.heads)
        self._turn_labels = [each.ends_turn.source() for each in known if each.ends_turn]

        self.entries = [each for each in on if each.open and (markerless or each.position != "whole-reply")]
        self.wrappers = Index((each for each in known if each.open), lambda dialect: dialect.open.heads)
        self.reasoning = Index((region for each in known for region in each.reasoning), _region_heads)

        bodies = [body for dialect in known for body in dialect.bodies]
        bodies.sort(key=lambda body: (body.markerless, body.alone == "whole-reply"))  # The surest come first.
        lone = (
            each for each in bodies if each.alone and each.dialect in self.on and (markerless or not each.markerless)
        )
        self.bodies = Index(bodies, grammars.heads)
        self.lone_bodies = Index(lone, lambda body: grammars.heads(body, alone=True))
        heads = [each.open.heads for each in self.wrappers.items]
        heads += [grammars.heads_besides_names(each) for each in self.lone_bodies.items]
        self.marked_starts = Index(heads, lambda each: each)  # Where a block may start though no tool's name does.
        marks = first_letters_source(head for each in heads for head in each if head[1:] and not _is_word(head))
        self.tags_before_marker = re.compile(rf"(?:{UNKNOWN_TAG.pattern}\s*+){{1,{MOST_TAGS}}}(?:{marks}|\Z)")
        self.envelope_names = frozenset(name for body in bodies for name in body.envelope_names)
        self.argument_keys = frozenset(key for body in bodies for key in body.argument_keys)

        tokens = (Template([quote]) for quote in dict.fromkeys(quote for body in bodies for quote in body.quotes))
        unscanned = [*self.results, *(Region(token, token, Template()) for token in tokens)]
        self.unscanned = Index(unscanned, lambda region: region.open.heads)

        # A fence or a bracket closes only what it belongs to. Any other closer is taken along with a call.
        closers = [Closer(each.close, each.needs_closer) for each in known if each.close]
        closers += [Closer(each.end, False) for each in bodies if each.end and not each.markerless]
        distinct = (each for each in closers if all(len(head) > 3 or head[0] == "<" for head in each.template.heads))
        self.closers = Index(distinct, lambda closer: closer.template.heads)

        self._starts = [*self._marker_starts(), *self._lone_starts(), *quoting.STARTS] if on else []
        self._heads = frozenset(head for start in self._starts for head in start.heads)
        self.gate = Gate(self._starts)
        self._triggers = lru_cache(maxsize=_MOST_TOOL_SETS)(self._trigger)
        headers = (pattern for body in self.lone_bodies.items for pattern in body.header.patterns)
        self.most_words = max((len(pattern.split()) for pattern in headers), default=0) + _WORDS_IN_PIECES

    @cached_property
    def only_on(self) -> "Markers | None":
        """The same without the dialects that are off, if any is. They still lend their bodies."""
        if len(self._on) == len(self.by_name):
            return None
        narrowed = Markers(self._on, self._on, self.markerless)
        narrowed.by_name = self.by_name
        narrowed.only_on = None
        return narrowed

    @cached_property
    def landmarks(self) -> dict[str, int]:
        """A start that opens with a word holds one of these texts, with at most so many words before it."""
        landmarks: dict[str, int] = {}
        for start in self._starts:
            heads = [head for head in start.heads if _is_word(head)]
            if not heads:
                continue
            for text in start.landmarks or heads:
                if "<" in text:
                    landmarks["<"] = self.most_words  # One search stands in for many.
                elif start.landmarks:
                    landmarks[text] = self.most_words
                else:
                    landmarks.setdefault(text, 0)
        return landmarks

    @cached_property
    def plain(self) -> re.Pattern[str]:
        """Matches up to the next start that opens with punctuation. It passes inline code that can hold no call."""
        marks = {
            head for each in self._starts if each.kind != StartKind.QUOTE for head in each.heads if not _is_word(head)
        }
        quotes = [each for each in self._starts if each.kind == StartKind.QUOTE]
        firsts = {head[0] for head in marks} | {head[0] for each in quotes for head in each.heads}
        if not firsts:
            return re.compile(r"(?s:.*)")
        other = f"[^{re.escape(''.join(sorted(firsts)))}]*+"
        harmless = f"{quoting.EMPTY_CODE}|(?!{'|'.join(each.source for each in quotes)})(?s:.)"
        return re.compile(f"{other}(?:(?!{first_letters_source(marks)})(?:{harmless}){other})*+")

    @cached_property
    def turn_label(self) -> re.Pattern[str]:
        """Finds a line that starts as another speaker's turn does, with or without Markdown around the label."""
        return re.compile(rf"\n[ \t#*\[]{{0,8}}(?:{'|'.join(self._turn_labels) or '(?!)'})")

    def bodies_of(self, dialect: Dialect) -> list[Body]:
        return [*dialect.bodies, *(body for name in dialect.borrows for body in self.by_name[name].bodies)]

    def trigger(self, names: Iterable[str]) -> Trigger:
        return self._triggers(tuple(names))

    def _trigger(self, names: tuple[str, ...]) -> Trigger:
        anywhere = [head for each in self._starts if each.kind == StartKind.MARKER for head in each.heads]
        if any(each.kind == StartKind.NAME for each in self._starts):
            anywhere += [form[:_LONGEST_BEGINNING] for name in names for form in (name, name.capitalize())]
        beginnings = frozenset(each[:end] for each in anywhere for end in range(1, len(each) + 1))
        # Only up to an underscore, which some models write with a backslash.
        stems = {name[:TRIGGER_LENGTH].partition("_")[0] or "_" for name in names if name}
        heads = self._heads
        if "" in heads:
            heads = heads - {""} | stems
        return Trigger(heads, self.gate, beginnings)

    def _marker_starts(self) -> list[Start]:
        templates = [each.open for each in self.entries if each.position == "anywhere"]
        templates += [each.open for each in self.reasoning.items if not each.at_start]
        templates += [each.open for each in self.unscanned.items]
        templates += self.turn_tokens.items
        templates += [each.close for each in self.reasoning.items if each.opener_optional]
        kinds = [(StartKind.OTHER if each.uses("tool") else StartKind.MARKER, each) for each in templates]
        kinds += [(StartKind.OTHER, each.open) for each in self.entries if each.position == "line-start"]
        kinds += [(StartKind.CLOSER, each.close) for each in self.entries if each.needs_closer]
        starts = [Start(kind, each.heads, each.source(partial=True)) for kind, each in kinds]
        return [*starts, Start(StartKind.MARKER, _TAG_HEADS, self.tags_before_marker.pattern)]

    def _lone_starts(self) -> list[Start]:
        bodies = [each for each in self.lone_bodies.items if each.alone != "whole-reply" or each.before_closer]
        return [
            Start(_kind(each), grammars.heads(each, alone=True), grammars.start(each), grammars.landmarks(each))
            for each in bodies
        ]


markers_for = lru_cache(maxsize=64)(Markers)


def _is_word(head: str) -> bool:
    return not head or head[0].isalnum()


def _kind(body: Body) -> int:
    if body.alone != "anywhere" or not body.header:
        return StartKind.OTHER
    if grammars.starts_with_name(body):
        return StartKind.NAME
    return StartKind.OTHER if body.markerless else StartKind.MARKER


def _region_heads(region: Region) -> tuple[str, ...]:
    return region.open.heads + region.close.heads
