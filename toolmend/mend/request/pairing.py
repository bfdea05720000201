"""Which result answers which call.

A result is looked for only between its call and the model's next turn. What is decided for a turn therefore stays
decided as the conversation grows, which prompt caches and signed thinking depend on.
"""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from itertools import product

from toolmend.wire.history import BlockHistory, History, Item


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
        if item.side == "model":
            turns[-1].model.append(item)
        else:
            turns[-1].user.append(item)
    return turns


def plain_answers(history: History) -> dict[Item, Item] | None:
    """A short cut for the usual history, where the results come straight after their calls, in the same order.

    Returns what `Pairing` would find, or None for a history of any other shape.
    """
    answers: dict[Item, Item] = {}
    waiting: deque[Item] = deque()
    in_blocks = isinstance(history, BlockHistory)
    last = Item("other", "user", None, None)
    for item in history.items:
        kind = item.kind
        is_split = in_blocks and item.side == last.side and item.message is not last.message
        if is_split and (item.side == "model" or kind == "result"):
            return None
        if kind == "result":
            if not waiting or not _is_answer(item, waiting[0], history):
                return None
            answers[waiting.popleft()] = item
        elif waiting and not (kind == "call" and item.side == last.side):
            return None
        elif kind == "call":
            waiting.append(item)
        last = item
    return None if waiting else answers


def _is_answer(result: Item, call: Item, history: History) -> bool:
    given = result.id
    if given != call.id:
        return False
    return bool(given) or (not history.needs_ids and _may_answer(result, call))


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
        # By the name that a result gives, if any, and whether the call must have no id.
        waiting: dict[tuple[str, bool], deque[Item]] = defaultdict(deque)
        for call in turn.calls:
            if call in self.answers:
                continue
            for key in product({"", call.name.lower()}, {False, not call.id}):
                waiting[key].append(call)
        for result in filter(self.is_orphan, turn.results):
            if needs_ids and result.id:
                continue
            calls = waiting[result.name.lower(), needs_ids or bool(result.id)]
            while calls and calls[0] in self.answers:
                calls.popleft()
            if calls:
                self._pair(calls.popleft(), result)

    def _by_elimination(self, turn: Turn, known: set[str]) -> None:
        """A result with a wrong id belongs to a call if neither has any other choice."""
        results = [result for result in turn.results if self.is_orphan(result) and result.id not in known]
        claims = Counter(result.name.lower() for result in results)
        by_name: dict[str, list[Item]] = defaultdict(list)
        for call in turn.calls:
            if results and call not in self.answers:
                for name in {"", call.name.lower()}:
                    by_name[name].append(call)
        for result in results:
            calls = by_name[result.name.lower()]
            if len(calls) == 1 and sum(claims[name] for name in {"", calls[0].name.lower()}) == 1:
                self._pair(calls[0], result)
                self.guessed.append(calls[0])


def _may_answer(result: Item, call: Item) -> bool:
    return not result.name or result.name.lower() == call.name.lower()
