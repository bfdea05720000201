"""One block of markup: openers, a body, closers. The body decides the dialect, so any wrapper may hold any body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from toolmend.rules.dialect import Body, Dialect, Position
from toolmend.rules.template import Template
from toolmend.scan.buffer import WorkBudget
from toolmend.scan.cursor import CUT_OFF, Cursor, Unreadable
from toolmend.scan.grammars import GRAMMARS
from toolmend.scan.grammars.reading import Enclosure, Reading, Written
from toolmend.scan.markers import Markers

NOT_THE_WHOLE_REPLY = "with no marker, this form counts only as the whole reply"

_MOST_WRAPPERS = 4
_MOST_CLOSERS = 8
_FENCE = re.compile("```|~~~")
_BRACKET = re.compile(r"[<\[{]")
_LEFT_OVER = re.compile(r"[;,}]?")
_STRAY = re.compile(r"[}\])>;,]{0,3}")
# Scripts that put no space between words do not count as touching a name.
_UNSPACED = (("\u0e00", "\u0eff"), ("\u3040", "\u9fff"), ("\uac00", "\ud7af"))
_INSIDE_WORD = re.compile(r"(?:[\w\\/$@#]|\w-)\Z")


@dataclass(frozen=True)
class Wrapper:
    """An opener that was read, with each dialect that has it. `fence` is where its backticks stand.

    With no dialect, it stands for other knowledge that a call comes next.
    """

    dialects: tuple[Dialect, ...] = ()
    fence: int | None = None

    @property
    def marks(self) -> bool:
        return not self.dialects or any(dialect.position != "whole-reply" for dialect in self.dialects)

    @property
    def closers(self) -> tuple[Template, ...]:
        return tuple(dialect.close for dialect in self.dialects if dialect.close)

    @property
    def needs_closer(self) -> bool:
        return any(dialect.needs_closer for dialect in self.dialects)


@dataclass
class CallBlock:
    """Markup that reads as calls.

    `closed` is false if it counts only after a normal finish; `sealed`, if no marker at all ends it.
    `following` is the next visible position, where another block may continue the wrappers `left_open`.
    """

    dialect: Dialect
    calls: list[Written]
    bodies: list[str]
    name_suffixes: tuple[str, ...]
    marked: bool
    opened: bool = False  # An opener stands before it.
    text: str = ""
    doubtful: bool = False
    objection: str = ""
    end: int = 0
    following: int = 0
    closed: bool = True
    sealed: bool = True
    left_open: tuple[Wrapper, ...] = ()
    only_whole: bool = False  # It has no marker, and its form counts only as the whole reply.


@dataclass(frozen=True)
class Failure:
    """Markup that starts like a call and is none. Scanning resumes at `at`.

    `fence` says that a code fence opens there. `broken` are the wrappers in which a call broke off.
    `in_string` says that the rest of the line may be inside one of its strings. `marked` says that a marker
    and the start of a call's body were read.
    """

    dialect: str
    at: int
    reason: str
    fence: bool = False
    broken: tuple[Wrapper, ...] = ()
    in_string: bool = False
    marked: bool = False


class BlockReader:
    def __init__(self, markers: Markers, cursor: Cursor) -> None:
        self._markers = markers
        self._cursor = cursor

    def read(self, at: int, *, first: bool = False, inside: tuple[Wrapper, ...] = ()) -> CallBlock | Failure | None:
        """The block at `at`. `first` says that nothing but reasoning came before it."""
        if not inside and not self.may_start(at):
            return None
        stack = list(inside)
        start = self._open(at, stack, first)
        found = self._block(start, stack, first)
        if start > at and not isinstance(found, CallBlock):
            # The opener may be a tool's name after all.
            unwrapped = self._block(at, list(inside), first)
            found = unwrapped if isinstance(unwrapped, CallBlock) else found
            if not found and any(each.marks for each in stack):
                return self._failure(stack, stack[-1].dialects[0].name, Unreadable(start, "no call follows"), False)
        if isinstance(found, CallBlock):
            found.text = self._cursor.text[at : found.end]
        if found and _dialect_of(found) not in self._markers.on and self._markers.only_on:
            # A dialect that is off may have claimed the markup of one that is on.
            own = BlockReader(self._markers.only_on, self._cursor).read(at, first=first, inside=inside)
            if isinstance(own, CallBlock) and not own.objection:
                return own
        return found

    def may_start(self, at: int) -> bool:
        markers = self._markers
        text = self._cursor.text
        if not (markers.wrappers.at(text, at) or markers.lone_bodies.at(text, at)):
            return False
        if not (markers.marked_starts.at(text, at) or self._cursor.names.may_stand_at(text, at)):
            return False
        return not (text[at].isalnum() and _touches_word(text[max(0, at - 2) : at]))

    def _allows(self, position: Position | None, at: int, first: bool) -> bool:
        return first or position == "anywhere" or (position == "line-start" and self._cursor.starts_line(at))

    def _open(self, at: int, stack: list[Wrapper], first: bool) -> int:
        """Push the openers at `at`, and return where the body should start."""
        cursor = self._cursor
        for _ in range(_MOST_WRAPPERS):
            candidates = self._markers.wrappers.at(cursor.text, at)
            if not stack and not any(each in self._markers.entries for each in candidates):
                break
            matches = [
                (match, dialect)
                for dialect in candidates
                if (stack or self._allows(dialect.position, at, first)) and (match := cursor.match(dialect.open, at))
            ]
            if not matches:
                break
            longest = max((match for match, _ in matches), key=re.Match.end)
            fence = _FENCE.search(longest[0])
            dialects = tuple(dialect for match, dialect in matches if match.end() == longest.end())
            stack[:] = [each for each in stack if each.dialects != dialects]
            stack.append(Wrapper(dialects, at + fence.start() if fence else None))
            at = cursor.skip_space(longest.end())
        return at

    def _block(self, at: int, stack: list[Wrapper], first: bool) -> CallBlock | Failure | None:
        """The first body at `at`, and those that belong to it: the rest of a fence, or of a whole reply."""
        found = self._body(at, stack, first)
        if not isinstance(found, tuple):
            return found
        body, reading = found
        marked = any(each.marks for each in stack) or not body.markerless
        block = CallBlock(self._attribute(body, stack), [], [], body.name_suffixes, marked, opened=bool(stack))
        block.only_whole = not stack[0].marks if stack else body.alone == "whole-reply"
        self._close(block, at, body, reading, stack)
        while self._goes_on(block) and _fence_in(stack) is not None:
            # All that a fence holds must be calls, or it is code.
            at = self._open(block.following, stack, first)
            if not isinstance(found := self._body(at, stack, first), tuple):
                return found or self._failure(stack, block.dialect.name, Unreadable(at, "the fence holds more"), False)
            body, reading = found
            self._close(block, at, body, reading, stack)
        while self._goes_on(block) and block.only_whole and first:
            # A whole reply may be several bodies of one kind in a row.
            found = self._body(block.following, [], first)
            if not isinstance(found, tuple) or found[0] is not body:
                break
            self._close(block, block.following, body, found[1], stack)
        block.objection = self._objection(block, first)
        block.closed &= not block.only_whole
        block.left_open = tuple(each for each in stack if each.needs_closer)
        return block

    def _goes_on(self, block: CallBlock) -> bool:
        return block.following < len(self._cursor.text)

    def _objection(self, block: CallBlock, first: bool) -> str:
        if block.dialect.name not in self._markers.on or not (block.marked or self._markers.markerless):
            return "the dialect is switched off for this exchange"
        if block.only_whole and not block.objection and (not first or self._goes_on(block)):
            return NOT_THE_WHOLE_REPLY
        return block.objection

    def _body(self, at: int, stack: list[Wrapper], first: bool) -> tuple[Body, Reading] | Failure | None:
        """The body at `at`. One with no objection wins, then one that is well formed, then the furthest failure."""
        markers = self._markers
        own = [body for each in reversed(stack) for dialect in each.dialects for body in markers.bodies_of(dialect)]
        marked = any(each.marks for each in stack)
        closers = tuple(closer for each in stack for closer in each.closers)
        openers = tuple(dialect.open for each in stack for dialect in each.dialects)
        failure: tuple[Body, Unreadable] | None = None
        refused: tuple[Body, Reading] | None = None
        for body in dict.fromkeys([*own, *self._others(at, stack, first)]):
            # Pairs with no end marker of their own rely on their dialect's closer, even if its opener was lost.
            lost = (markers.by_name[body.dialect].close,) if body.pair and not body.end else ()
            try:
                enclosure = Enclosure(marked, body in own, openers, closers or lost)
                reading = GRAMMARS[body.grammar](body, self._cursor, at, enclosure)
            except Unreadable as error:
                error.__traceback__ = error.__context__ = None  # Kept, they would hold every frame's text in a cycle.
                failure = (body, error) if not failure or error.at > failure[1].at else failure
                continue
            if not reading or (failure and reading.end < failure[1].at):
                continue  # A body that read further has seen this one's end inside a value.
            if not reading.objection:
                return body, reading
            refused = refused or (body, reading)
        if refused or not failure:
            return refused
        body, cause = failure
        failed = self._failure(stack, self._attribute(body, stack).name, cause, True)
        return replace(failed, marked=not failed.fence and (marked or not body.markerless))

    def _others(self, at: int, stack: list[Wrapper], first: bool) -> list[Body]:
        """The bodies that may stand at `at`, besides those of the open wrappers' own dialects."""
        markers = self._markers
        text = self._cursor.text
        if any(each.marks for each in stack):
            if not all(each.other_bodies for each in stack[-1].dialects):
                return []
            return markers.bodies.at(text, at)
        lone = markers.lone_bodies.at(text, at)
        if stack:
            return [body for body in lone if not body.markerless]
        return [body for body in lone if body.before_closer or self._allows(body.alone, at, first)]

    def _close(self, block: CallBlock, start: int, body: Body, reading: Reading, stack: list[Wrapper]) -> None:
        """Add a body and the closers after it to `block`."""
        cursor = self._cursor
        lost_its_opener = not stack and body.before_closer
        block.calls += reading.calls
        block.bodies.append(cursor.text[start : reading.end])
        block.objection = block.objection or reading.objection
        block.doubtful |= reading.doubtful
        block.end = reading.end
        wanted = reading.ended is False or (bool(stack) and stack[-1].needs_closer)
        for _ in range(_MOST_CLOSERS):
            at = cursor.skip_space(block.end)
            closer = self._closer(at, stack) or self._closer(cursor.skip_space(cursor.span(_STRAY, at)), stack)
            if not closer:
                break
            block.end, marks = closer
            if marks and lost_its_opener:
                block.marked = True
                block.only_whole = False
        ended = block.end > reading.end
        if cursor.skip_space(past := cursor.span(_LEFT_OVER, block.end)) == len(cursor.text):
            block.end = past
        block.following = cursor.skip_space(block.end)
        block.closed = (ended or not wanted) and not reading.doubtful and _fence_in(stack) is None
        block.sealed = ended or not wanted or bool(reading.ended)

    def _closer(self, at: int, stack: list[Wrapper]) -> tuple[int, bool] | None:
        """The end of the closer at `at`, which pops its wrapper if that is open, and whether it marks a call."""
        for depth in reversed(range(len(stack))):
            for template in stack[depth].closers:
                match = self._cursor.match(template, at)
                opens_fence = match and _FENCE.match(match[0]) and self._cursor.peek(match.end()).isalnum()
                if match and not (opens_fence and stack[depth].fence is None):
                    del stack[depth:]
                    return match.end(), True
        for closer in self._markers.closers.at(self._cursor.text, at):
            if match := self._cursor.match(closer.template, at):
                return match.end(), closer.marks
        return None

    def _attribute(self, body: Body, stack: list[Wrapper]) -> Dialect:
        """The dialect to report: a marker's that lists this body, else the body's own, else the marker's."""
        around = [dialect for each in stack if each.marks for dialect in each.dialects]
        listing = [dialect for dialect in around if body in self._markers.bodies_of(dialect)]
        if listing or (around and body.markerless):
            return (listing or around)[0]
        return self._markers.by_name[body.dialect]

    @staticmethod
    def _failure(stack: list[Wrapper], dialect: str, error: Unreadable, in_call: bool) -> Failure:
        fence = _fence_in(stack)
        if fence is not None and error.reason != CUT_OFF:
            return Failure(dialect, fence, error.reason, fence=True)
        broken = tuple(each for each in stack if in_call and each.needs_closer)
        return Failure(dialect, error.at, error.reason, broken=broken, in_string=error.in_string and not broken)


def blocks_anywhere(markers: Markers, cursor: Cursor) -> Iterator[CallBlock]:
    """Every block in a finished text, be it quoted or inside another one. Raises LimitExceeded."""
    reader = BlockReader(markers, cursor)
    budget = WorkBudget(len(cursor.text))
    trigger = markers.trigger(cursor.names.starts)
    starts = {each.start() for pattern in (trigger.first_letters, _BRACKET) for each in pattern.finditer(cursor.text)}
    for at in sorted(starts):
        cursor.furthest = 0
        # JSON counts wherever it stands. A bare f(x=1) does not, since that is how tools suggest a next step.
        found = reader.read(at, first=cursor.text[at] == "{")
        budget.look_ahead(at, cursor.furthest)
        if isinstance(found, CallBlock):
            yield found


def _dialect_of(found: CallBlock | Failure) -> str:
    return found.dialect if isinstance(found, Failure) else found.dialect.name


def _touches_word(before: str) -> bool:
    return bool(_INSIDE_WORD.search(before)) and not any(first <= before[-1] <= last for first, last in _UNSPACED)


def _fence_in(stack: list[Wrapper]) -> int | None:
    return next((each.fence for each in stack if each.fence is not None), None)
