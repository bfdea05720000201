"""How a protocol edits a reply, and what it may ask of the repairs, which are written once for all protocols."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from toolmend.calls import Call, Ending
from toolmend.jsonio import Json
from toolmend.report import Report, clipped
from toolmend.wire.framing import Frame, Framer

if TYPE_CHECKING:
    from toolmend.wire.repeats import Repeats


@dataclass(frozen=True)
class CallFormat:
    """How a protocol carries a structured call. `as_text` says that the arguments travel as JSON text."""

    as_text: bool
    needs_object: bool
    needs_id: bool


@dataclass(frozen=True)
class WireCall:
    """A structured call. `fragments` are the pieces in which its arguments were streamed."""

    id: Any
    name: Any
    arguments: Any
    namespace: str = ""
    fragments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pending:
    """What a finished choice still owes the client: lifted calls, and text that was withheld for nothing."""

    calls: list[Call] = field(default_factory=list)
    text: str = ""


class ChoiceRepairs(Protocol):
    """The repairs of one choice of a reply."""

    @property
    def settled(self) -> int:
        """How much of the text may go out."""

    @property
    def calls(self) -> int:
        """How many calls the client gets."""

    def text(self, piece: str) -> int:
        """Take the next piece of text, and return its position."""

    def edit(self, start: int, piece: str) -> str:
        """What is left of a settled piece."""

    def reasoning(self, piece: str) -> None: ...

    def pause(self) -> None:
        """Note that something other than text comes next."""

    def structured(
        self, call: WireCall, call_format: CallFormat, *, cut: bool, sent: bool = False
    ) -> list[WireCall] | str:
        """What to send for `call`: itself if it is right, other calls, or text. A `sent` call is only checked."""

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

    @property
    def holds_calls(self) -> bool:
        """Whether structured calls wait until they are complete, so that they can be repaired."""

    @property
    def forced(self) -> bool:
        """Whether the request named the one tool to call."""

    def lane(self, index: int = 0) -> ChoiceRepairs: ...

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


@dataclass(slots=True)
class TextRef:
    """A piece of text in a frame, which is `holder[key]`."""

    lane: ChoiceRepairs
    holder: Json
    key: str
    text: str = field(init=False)
    start: int = field(init=False)

    def __post_init__(self) -> None:
        self.text = self.holder[self.key]
        self.start = self.lane.text(self.text)

    @property
    def ready(self) -> bool:
        return self.lane.settled >= self.start + len(self.text)

    @property
    def edited(self) -> str:
        return self.lane.edit(self.start, self.text)

    def write(self) -> bool:
        """Put the edited text in its place, and return whether it differs."""
        edited = self.holder[self.key] = self.edited
        return edited != self.text


class Passage:
    """The slots of one block or item of text, which vanishes if cuts leave it blank."""

    def __init__(self) -> None:
        self.slots: list[TextRef] = []
        self.closed = False
        self.visible = False
        self._changed = False
        self._seen = 0

    def decided(self) -> bool:
        while not self.visible and self._seen < len(self.slots) and (slot := self.slots[self._seen]).ready:
            edited = slot.edited
            self.visible, self._changed = bool(edited.strip()), self._changed or edited != slot.text
            self._seen += 1
        return self.visible or (self.closed and self._seen == len(self.slots))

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

    def add(self) -> int:
        self.next += 1
        return self.next - 1


class Editor(ABC):
    """Edits the frames of one reply. With `whole`, the reply is one document and not a stream.

    After `end`, `unfinished` says that the body stopped before its end event, and `half_call` that it did so in a call.
    """

    unfinished = half_call = False

    def __init__(self, repairs: Repairs, framer: Framer, whole: bool) -> None:
        self.repairs, self.framer, self.whole = repairs, framer, whole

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

    def repeats(self) -> "Repeats | None":
        """A short way for the frames to come that are like the last one, if the protocol has one."""
        return None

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
