"""What a reply says, read through the protocols' own editors: its deltas joined, and its envelope left out."""

from contextlib import suppress
from dataclasses import dataclass, field

from toolmend.calls import Ending
from toolmend.jsonio import Json
from toolmend.report import Report
from toolmend.wire.editor import CallFormat, Pending, WireCall
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.protocols import PROTOCOLS


@dataclass(frozen=True)
class Said:
    """One choice of a reply. `id` is the whole reply's."""

    reasoning: str
    text: str
    calls: list[WireCall]
    finish: Ending
    id: str = ""


def transcribe(body: bytes, content_type: str = "") -> list[Said]:
    """The choices that say anything, in whichever protocol `body` speaks, streamed or whole."""
    for protocol in PROTOCOLS.values():
        # Ollama's lines may come labelled as plain JSON.
        if said := transcribe_as(protocol, body, content_type, lines=b"}\n{" in body):
            return said
    return []


def transcribe_as(protocol: WireProtocol, body: bytes, content_type: str, *, lines: bool) -> list[Said]:
    framer = protocol.framer(body, content_type, lines=lines)
    if not framer:
        return []
    listener = _Listener()
    editor = protocol.editor(listener, framer, framer.whole)
    with suppress(Exception):  # An editor may stumble over another protocol's frames, or over damaged ones.
        for frame in framer.feed(body) + framer.close():
            if framer.decode(frame):
                editor.read(frame)
            else:
                editor.read_other(frame)
        editor.end()
    choices = [notes.said(listener.reply_id) for _, notes in sorted(listener.choices.items())]
    return [each for each in choices if each.reasoning or each.text or each.calls]


@dataclass
class _Notes:
    """Stands in for a choice's repairs: it changes nothing, and writes down what it is given."""

    length: int = 0
    ends_in_cut_call: bool = False
    thoughts: list[str] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    made: list[WireCall] = field(default_factory=list)
    ending: Ending = Ending.BROKEN

    def said(self, reply_id: str) -> Said:
        return Said("".join(self.thoughts), "".join(self.pieces), self.made, self.ending, reply_id)

    @property
    def calls(self) -> int:
        return len(self.made)

    @property
    def settled(self) -> int:
        return self.length

    def text(self, piece: str) -> bool:
        self.pieces.append(piece)
        self.length += len(piece)
        return True

    def edit(self, start: int, piece: str) -> str:
        return piece

    def moved(self, offset: int, start: int = 0, *, in_bytes: bool = False) -> int:
        return offset

    def reasoning(self, piece: str) -> None:
        self.thoughts.append(piece)

    def pause(self) -> None:
        pass

    def structured(self, call: WireCall, call_format: CallFormat, *, cut: bool, sent: bool = False) -> list[WireCall]:
        self.made.append(call)
        return [call]

    def recover(self, attempt: str) -> bool:
        self.text(attempt)
        return False

    def signature(self, call: WireCall, signature: str) -> None:
        pass

    def finish(self, ending: Ending, *, announced: bool = False) -> Pending:
        self.ending = ending
        return Pending()


class _Listener:
    mends_calls = forced = False

    def __init__(self) -> None:
        self.reply_id = ""
        self.report = Report()
        self.choices: dict[int, _Notes] = {}

    def choice(self, index: int = 0) -> _Notes:
        return self.choices.setdefault(index, _Notes())

    def holds_call(self, name: object) -> bool:
        return True

    def may_drop_call(self, call_id: object) -> bool:
        return False

    def is_custom(self, call: WireCall) -> bool:
        return False

    def restore_echo(self, response: Json) -> bool:
        return False
