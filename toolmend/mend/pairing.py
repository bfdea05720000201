"""Which result answers which call.

A result is looked for only between its call and the model's next turn. What is decided for a turn therefore stays
decided as the conversation grows, which prompt caches and signed thinking depend on.
"""

from collections import defaultdict, deque
from dataclasses import dataclass, field

from toolmend.wire.history import History, Item


@dataclass
class Turn:
    """What the model sent, and all that came back before it spoke again."""

    model: list[Item] = field(default_factory=list)
    user: list[Item] = field(default_factory=list)

    @property
    def calls(self) -> list[Item]:
        return [item for item in self.model if item.kind == "call"]

    @property
    def results(self) -> list[Item]:
        return [item for item in self.user if item.kind == "result"]


def split_turns(items: list[Item]) -> list[Turn]:
    turns = [Turn()]
    for item in items:
        if item.side == "model" and turns[-1].user:
            turns.append(Turn())
        (turns[-1].model if item.side == "model" else turns[-1].user).append(item)
    return turns


class Pairing:
    """`answers` maps calls to results. `guessed` are the calls whose result had another id."""

    def __init__(self, history: History, turns: list[Turn], *, guess: bool) -> None:
        self.answers: dict[Item, Item] = {}
        self.guessed: list[Item] = []
        self._used: set[Item] = set()
        late: dict[str, Item] = {}
        for turn in turns:
            waiting: dict[str, deque[Item]] = defaultdict(deque)
            for call in turn.calls:
                waiting[call.id].append(call)
                if history.may_wait(call):
                    late[call.id] = call
            for result in turn.results:
                if result.id and waiting[result.id]:
                    self._pair(waiting[result.id].popleft(), result)
                elif result.id in late and late[result.id] not in self.answers:
                    self._pair(late[result.id], result)
        known: set[str] = set()
        for turn in turns:
            known.update(call.id for call in turn.calls if call.id)
            self._by_position(turn, history.needs_ids)
            if guess and not history.starts_elsewhere:
                self._by_elimination(turn, known)

    def is_orphan(self, item: Item) -> bool:
        return item.kind == "result" and item not in self._used

    def _pair(self, call: Item, result: Item) -> None:
        self.answers[call] = result
        self._used.add(result)

    def _by_position(self, turn: Turn, needs_ids: bool) -> None:
        """Without ids, results come in the order of their calls."""
        calls = [call for call in turn.calls if call not in self.answers]
        for result in filter(self.is_orphan, turn.results):
            for call in calls:
                without_ids = not (call.id or result.id) if needs_ids else not (call.id and result.id)
                if without_ids and _may_answer(result, call):
                    self._pair(call, result)
                    calls.remove(call)
                    break

    def _by_elimination(self, turn: Turn, known: set[str]) -> None:
        """A result with a wrong id belongs to a call if neither has any other choice."""
        calls = [call for call in turn.calls if call not in self.answers]
        results = [result for result in turn.results if self.is_orphan(result) and result.id not in known]
        for result in results:
            candidates = [call for call in calls if _may_answer(result, call)]
            if len(candidates) == 1 and sum(_may_answer(each, candidates[0]) for each in results) == 1:
                self._pair(candidates[0], result)
                self.guessed.append(candidates[0])


def _may_answer(result: Item, call: Item) -> bool:
    return not result.name or result.name.lower() == call.name.lower()
