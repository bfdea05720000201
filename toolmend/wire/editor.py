"""How a protocol edits a reply, and what it may ask of the repairs, which are written once for all protocols."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

from toolmend.calls import Call, Ending
from toolmend.jsonio import Json
from toolmend.report import Report, clipped
from toolmend.wire.framing import Frame, Framer


@dataclass(frozen=True)
class CallFormat:
    """How a protocol carries a structured call. `as_text` says that the arguments travel as JSON text."""

    as_text: bool
    needs_object: bool
    needs_id: bool


@dataclass(frozen=True)
class WireCall:
    """A structured call. `fragments` are the pieces in which its arguments were streamed.

    A `toolset` is a family of tools that the provider defines, so the request has no schema for its calls.
    """

    id: Any
    name: Any
    arguments: Any
    namespace: str = ""
    fragments: tuple[str, ...] = ()
    toolset: str = ""


@dataclass(frozen=True)
class Pending:
    """What a finished choice still owes the client: lifted calls, and text that was withheld for nothing."""

    calls: list[Call] = field(default_factory=list)
    text: str = ""


class ChoiceRepairs(Protocol):
    """The repairs of one choice of a reply."""

    length: int  # Of the text so far.
    ends_in_cut_call: bool  # Then its finish reason must be the one for length, whatever the server said.

    @property
    def settled(self) -> int:
        """How much of the text may go out."""

    @property
    def calls(self) -> int:
        """How many calls the client gets."""

    def text(self, piece: str) -> bool:
        """Take the next piece of text. Returns True only if it is settled, and `edit` leaves it as it is."""

    def edit(self, start: int, piece: str) -> str:
        """What is left of a settled piece."""

    def moved(self, offset: int, start: int = 0, *, in_bytes: bool = False) -> int:
        """What an offset becomes by the edits. It counts from the character `start`, perhaps in bytes of UTF-8."""

    def reasoning(self, piece: str) -> None: ...

    def pause(self) -> None:
        """Note that something other than text comes next."""

    def structured(
        self, call: WireCall, call_format: CallFormat, *, cut: bool, sent: bool = False
    ) -> list[WireCall] | str:
        """What to send for `call`: itself if it is right, other calls, none, or text. A `sent` one is only checked."""

    def recover(self, attempt: str) -> bool:
        """Lift the calls in what the provider reported as a malformed call."""

    def signature(self, call: WireCall, signature: str) -> None:
        """Remember a call's thought signature, for a client that drops it."""

    def finish(self, ending: Ending, *, announced: bool = False) -> Pending:
        """`announced` says that the finish reason already tells of calls."""


class Repairs(Protocol):
    """The repairs of one reply."""

    reply_id: str
    report: Report

    @property
    def mends_calls(self) -> bool: ...

    def holds_call(self, name: Any) -> bool:
        """Whether a structured call to this tool waits until it is complete, so that it can be repaired."""

    def may_drop_call(self, call_id: Any) -> bool:
        """Asked once as each call begins: whether it must wait, as it may be a copy or one too many."""

    @property
    def forced(self) -> bool:
        """Whether the request named the one tool to call."""

    def choice(self, index: int = 0) -> ChoiceRepairs: ...

    def is_custom(self, call: WireCall) -> bool:
        """Whether the client declared this call's tool as a custom tool, and the provider knows it as a function."""

    def restore_echo(self, response: Json) -> bool:
        """Put the client's own tools and tool choice where a reply repeats them. Returns whether any differed."""


def _always() -> bool:
    return True


@dataclass(slots=True)
class QueuedFrame:
    """A frame in the queue. Once it is `ready`, and all before it are, `write` gives what goes out in its place."""

    frame: Frame
    ready: Callable[[], bool] = _always
    write: Callable[[], list[Frame]] | None = None


class TextPiece:
    """The next piece of a choice's text. Making one hands it to the repairs.

    `passes` says that its event may go out at once, as it came, unless an earlier one waits.
    """

    def __init__(self, mender: ChoiceRepairs, text: str) -> None:
        self.mender = mender
        self.text = text
        self.start = mender.length
        self.passes = mender.text(text)
        self.end = mender.length

    @property
    def ready(self) -> bool:
        return self.mender.settled >= self.end

    @property
    def edited(self) -> str:
        return self.mender.edit(self.start, self.text)


class TextRef(TextPiece):
    """A piece of text with its place in a frame, which is `holder[key]`."""

    def __init__(self, mender: ChoiceRepairs, holder: Json, key: str) -> None:
        super().__init__(mender, holder[key])
        self.holder = holder
        self.key = key

    def write(self) -> bool:
        """Put the edited text in its place, and return whether it differs."""
        edited = self.holder[self.key] = self.edited
        return edited != self.text


def edited_text(pieces: list[TextPiece]) -> str | None:
    """What is left of these pieces of one choice's text, or None if they stay as they came."""
    if not pieces:
        return None
    first = pieces[0]
    text = "".join([piece.text for piece in pieces])
    if pieces[-1].end - first.start == len(text):  # No other text came between them.
        edited = first.mender.edit(first.start, text)
    else:
        edited = "".join([piece.edited for piece in pieces])
    return None if edited == text else edited


def move_offsets(
    mender: ChoiceRepairs, citation: Json, keys: Iterable[str], start: int = 0, *, in_bytes: bool = False
) -> bool:
    """Keep a citation on its words when text before them is removed. Returns whether it moved."""
    before = {key: citation[key] for key in keys if type(citation.get(key)) is int and citation[key] > 0}
    after = {key: mender.moved(offset, start, in_bytes=in_bytes) for key, offset in before.items()}
    citation |= after
    return after != before


class Passage:
    """The text of one block or item. If lifting a call leaves it blank, the block is removed."""

    def __init__(self) -> None:
        self.pieces: list[TextPiece] = []
        self.closed = False
        self.visible = False
        self._changed = False
        self._seen = 0

    def decided(self) -> bool:
        while not self.visible and self._seen < len(self.pieces) and self.pieces[self._seen].ready:
            piece = self.pieces[self._seen]
            edited = piece.edited
            self.visible = bool(edited.strip())
            self._changed |= edited != piece.text
            self._seen += 1
        return self.visible or (self.closed and self._seen == len(self.pieces))

    @property
    def vanishes(self) -> bool:
        return self.decided() and self._changed and not self.visible


class Numbering:
    """New indexes for blocks or items, after some were dropped or added."""

    def __init__(self) -> None:
        self.next = 0
        self.shift = 0
        self._given: dict[int, int] = {}

    def place(self, index: int, count: int = 1) -> int:
        """The new index of the one that was `index`, and that has become `count` of them."""
        if index not in self._given:
            self._given[index] = index + self.shift
            self.next = max(self.next, self._given[index] + count)
            self.shift += count - 1
        return self._given[index]

    def kept(self, index: int) -> bool:
        """Whether this one has gone out under its own index."""
        return self._given.get(index) == index

    def add(self) -> int:
        self.next += 1
        return self.next - 1


class Editor(ABC):
    """Edits the frames of one reply. With `whole`, the reply is one document and not a stream.

    After `end`, `unfinished` says that the body stopped before its end event, and `half_call` that it did so in a call.
    """

    unfinished = half_call = False

    def __init__(self, repairs: Repairs, framer: Framer, whole: bool) -> None:
        self.repairs = repairs
        self.framer = framer
        self.whole = whole

    @abstractmethod
    def read(self, frame: Frame) -> QueuedFrame:
        """Take in a frame whose `data` is an object."""

    def read_other(self, frame: Frame) -> QueuedFrame:
        """Take in a frame with no object: a comment, an end mark, or junk."""
        return QueuedFrame(frame)

    @abstractmethod
    def end(self) -> list[Frame]:
        """The body is over: make every entry ready, and return what must follow them."""

    @abstractmethod
    def error(self, message: str) -> Frame:
        """The frame that ends a stream with an error."""

    def take_text(self, data: Json) -> TextPiece | None:
        """The short way, in place of `read`, for an event that continues a text and has no other news.

        It must give the same reply as `read` would, and may go only by an event's form, as `forms.py` defines it.
        An editor that has one also overrides `put_text`.
        """
        return None

    def put_text(self, data: Json, text: str) -> None:
        """Replace the text of an event that `take_text` took."""
        raise NotImplementedError

    def write_text(self, frame: Frame, piece: TextPiece) -> list[Frame]:
        """What goes out for an event that `take_text` took, once its text is settled."""
        edited = piece.mender.edit(piece.start, piece.text)
        if not edited:
            return []
        if edited != piece.text:
            self.framer.decode(frame)
            self.put_text(frame.data, edited)
            frame.changed = True
        return [frame]

    def _holds(self, name: Any, call_id: Any) -> bool:
        """Asked once as each call begins."""
        return self.repairs.may_drop_call(call_id) or self.repairs.holds_call(name)

    def _note_finish_reason(self, old: Any, new: str, place: str = "reply") -> None:
        self.repairs.report.repaired("mend_calls", place, f"finish reason set to {new}", old, new)

    def _broke_off_in(self, name: Any, arguments: Any, *, held: bool) -> None:
        """Note a call that the body stopped in. One that is still held never goes out."""
        self.half_call = True
        if held:
            before = {"name": clipped(str(name)), "arguments": clipped(str(arguments))}
            self.repairs.report.repaired("mend_calls", "reply", "a call that broke off was withheld", before, [])

    @property
    def renumbered(self) -> bool:
        """Whether the upstream's later frames would no longer fit those that went out."""
        return False


class QueuedText:
    """As `QueuedFrame`, for an event that came the short way and has to wait."""

    __slots__ = ("_editor", "_piece", "frame")

    def __init__(self, editor: Editor, frame: Frame, piece: TextPiece) -> None:
        frame.data = None  # It takes several times the room of its bytes, and is seldom needed again.
        self.frame = frame
        self._editor = editor
        self._piece = piece

    def ready(self) -> bool:
        return self._piece.mender.settled >= self._piece.end

    def write(self) -> list[Frame]:
        return self._editor.write_text(self.frame, self._piece)
