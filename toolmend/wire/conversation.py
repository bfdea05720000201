"""What a request says, for people to read: its conversation as plain entries, whatever the protocol."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from toolmend import jsonio
from toolmend.calls import Tool
from toolmend.jsonio import Json
from toolmend.wire.history import History, Item, plain
from toolmend.wire.layout import Layout, Piece, is_system
from toolmend.wire.protocol import WireProtocol


class Entry(NamedTuple):
    """The `text` of a call is its arguments. A result has the `id` of its call, if the protocol has ids."""

    kind: Literal["user", "model", "call", "result"]
    text: str
    name: str = ""
    id: str = ""


@dataclass(frozen=True)
class Prompt:
    """With `starts_elsewhere`, the provider keeps earlier entries, perhaps as those of the reply `previous_id`."""

    system: str
    entries: list[Entry]
    tools: tuple[Tool, ...] = ()
    starts_elsewhere: bool = False
    previous_id: str = ""

    @property
    def news(self) -> list[Entry]:
        """What has been added since the model last spoke."""
        return self.entries[self._start_of_run(len(self.entries), ("user", "result")) :]

    @property
    def last_reply(self) -> list[Entry]:
        """What the model said then."""
        end = len(self.entries) - len(self.news)
        return self.entries[self._start_of_run(end, ("model", "call")) : end]

    def _start_of_run(self, end: int, kinds: tuple[str, ...]) -> int:
        while end and self.entries[end - 1].kind in kinds:
            end -= 1
        return end


def read_prompt(protocol: WireProtocol, request: bytes) -> Prompt:
    """Reasoning and the provider's own tools are left out, and media are only named."""
    document = jsonio.parsed(request)
    if not isinstance(document, dict):
        return Prompt("", [])
    protocol = protocol.variant(document)
    body = protocol.body(document)
    layout = protocol.layout(body)
    system = _joined(layout.take_system())
    previous_id = jsonio.string(body, "previous_response_id")
    history = protocol.history_in(body)
    if history:
        entries = [*filter(None, (_entry(item, history, layout) for item in history.items))]
    else:  # Responses takes a string as well.
        entries = [Entry("user", plain(body.get(protocol.history.key)))]
    starts_elsewhere = bool(previous_id or (history and history.starts_elsewhere))
    return Prompt(system, entries, protocol.tools(body), starts_elsewhere, previous_id)


def _entry(item: Item, history: History, layout: Layout) -> Entry | None:
    if item.kind == "call":
        return Entry("call", plain(layout.arguments(item)), item.name, item.id)
    if item.kind == "result":
        return Entry("result", _joined(layout.returned(history, item)), item.name, item.id)
    if item.kind != "text" or is_system(item.message):
        return None
    text = _joined(layout.said(item))
    return Entry(item.side, text) if text.strip() else None


def _joined(pieces: list[Piece]) -> str:
    return "\n".join(piece if isinstance(piece, str) else _words_of(piece) for piece in pieces)


def _words_of(block: Json) -> str:
    return jsonio.string(block, "text") or f"[{block.get('type') or next(iter(block), '')}]"
