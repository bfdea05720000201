"""A conversation with its calls and results written out as text.

Each stretch of messages from one side that holds any becomes one message, so the roles alternate. What a stretch
becomes depends on nothing after it, which keeps prompt caches valid as the conversation grows.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.prompt import wording
from toolmend.prompt.writer import Writer
from toolmend.scan.cursor import Unreadable
from toolmend.scan.values import AMBIGUOUS_ESCAPES, read_arguments
from toolmend.wire.history import History, Item, Side, plain
from toolmend.wire.layout import Layout, Piece, is_system


class Transcript:
    """With `no_system`, system messages count as the user's. `reminder` follows results that nothing else follows."""

    def __init__(self, history: History, layout: Layout, writer: Writer, *, no_system: bool, reminder: str) -> None:
        self._history = history
        self._layout = layout
        self._writer = writer
        self._no_system = no_system
        self._reminder = reminder
        self._awaited: list[Item] = []
        self.arguments: list[Json] = []
        self.results = self.escaped = self.system_messages = 0

    @property
    def calls(self) -> int:
        return len(self.arguments)

    def write(self, opening: list[Piece]) -> None:
        """`opening` goes before the first thing that the user says."""
        messages: list[Any] = []
        for side, grouped in groupby(self._history.items, self._speaker):
            stretch = list(grouped)
            sources = list({id(item.message): item.message for item in stretch}.values())
            if opening and side != "user":
                messages.append(self._layout.message("user", _joined(opening), []))
                opening = []
            system = sum(map(is_system, sources)) if side else 0
            if side and (opening or system or any(item.kind in ("call", "result") for item in stretch)):
                pieces = self._model(stretch) if side == "model" else self._user(stretch)
                messages.append(self._layout.message(side, _joined([*opening, *pieces]), sources))
                self.system_messages += system
                opening = []
            else:
                messages += sources
        if opening:
            messages.append(self._layout.message("user", _joined(opening), []))
        self._history.body[self._history.key] = messages

    def _speaker(self, item: Item) -> Side | None:
        """None for what cannot join a message, such as an item of reasoning."""
        if is_system(item.message):
            return "user" if self._no_system else None
        stands_alone = item.kind == "other" and item.node is item.message
        return None if stands_alone else item.side

    def _model(self, stretch: list[Item]) -> list[Piece]:
        pieces: list[Piece] = []
        for are_calls, grouped in groupby(stretch, lambda item: item.kind == "call"):
            items = list(grouped)
            if not are_calls:
                pieces += (piece for item in items for piece in self._layout.said(item))
                continue
            calls = [(_name(call), self._arguments(call)) for call in items]
            pieces += self._with_breakpoint([self._writer.calls(calls, self.calls)], items)
            self._awaited += items
            self.arguments += (arguments for _, arguments in calls)
        return pieces

    def _arguments(self, call: Item) -> Json:
        written = self._layout.arguments(call)
        try:
            return read_arguments(written, self._writer.depth)
        except (Unreadable, LimitExceeded) as error:
            # A call that was made means what JSON says, however odd its escapes are.
            if str(error) == AMBIGUOUS_ESCAPES and isinstance(valid := jsonio.parsed(plain(written)), dict):
                return valid
            return {"input": plain(written)}

    def _user(self, stretch: list[Item]) -> list[Piece]:
        """The ids are gone, so results come in the order of their calls, and are named unless there is only one."""
        places = {call.id: at for at, call in enumerate(self._awaited) if call.id}
        results = [item for item in stretch if item.kind == "result"]
        if all(item.id in places for item in results):
            results.sort(key=lambda item: places[item.id])
        pieces: list[Piece] = []
        in_order = iter(results)
        for item in stretch:
            if item.kind != "result":
                pieces += self._layout.said(item)
                continue
            result = next(in_order)
            name = _name(self._awaited[places[result.id]]) if result.id in places else result.name
            pieces += self._result(result, "" if len(self._awaited) == len(results) == 1 else name)
        if results:
            self._awaited = []
        return [*pieces, self._reminder] if stretch[-1].kind == "result" else pieces

    def _result(self, result: Item, name: str) -> list[Piece]:
        escape = self._writer.escape
        (opener, closer) = self._writer.wrapper
        content = _joined(self._layout.returned(self._history, result))
        safe = [escape.text(each) if isinstance(each, str) else each for each in content]
        notes = [
            wording.result_of(name) if name else "",
            wording.FAILED if self._layout.failed(result) else "",
            wording.ESCAPED if safe != content else "",
        ]
        self.results += 1
        self.escaped += safe != content
        wrapped = _joined([opener, *safe, closer], "")
        return [" ".join(filter(None, notes)), *self._with_breakpoint(wrapped, [result])]

    def _with_breakpoint(self, pieces: list[Piece], items: list[Item]) -> list[Piece]:
        """A cache breakpoint on a call, on a result or in one moves to the end of the text that replaces it."""
        nodes = [each for item in items for each in (item.node, *jsonio.objects(item.node.get("content")))]
        marked = [each for each in nodes if "cache_control" in each and not any(each is kept for kept in pieces)]
        if not marked:
            return pieces
        return [*pieces[:-1], self._layout.block(str(pieces[-1])) | {"cache_control": marked[-1]["cache_control"]}]


def _joined(pieces: Iterable[Piece], between: str = "\n") -> list[Piece]:
    """Neighbouring texts as one, each on a new line."""
    joined: list[Piece] = []
    for is_text, run in groupby(filter(None, pieces), lambda piece: isinstance(piece, str)):
        if is_text:
            *texts, last = map(str, run)
            ended = [each.removesuffix(between) + between for each in texts]
            joined.append("".join(ended) + last)
        else:
            joined += run
    return joined


def _name(call: Item) -> str:
    return ".".join(filter(None, (jsonio.string(call.node, "namespace"), call.name)))
