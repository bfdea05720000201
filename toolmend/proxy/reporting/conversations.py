"""Sort turns into conversations, and see what only a whole conversation shows: results, repeats and lost history.

No protocol names its conversations. But a request quotes the reply that it follows, so a turn joins the conversation
whose newest reply it quotes. That holds even if the client has rewritten or dropped older messages.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from toolmend import jsonio
from toolmend.proxy.recordings.describing import shared_start
from toolmend.proxy.reporting.turn import Turn, TurnCall, read_arguments
from toolmend.tally import counted
from toolmend.wire.conversation import Entry, Prompt

# Something by which a conversation's next request can be known.
type Clue = tuple[str, str]

_MOST_CANDIDATES = 100
_LONGEST_CYCLE = 8
_SAMPLE = 50
_SHRUNK = 0.9  # Clients add and drop short reminders all the time.


class Conversation:
    def __init__(self, first: Turn) -> None:
        self.turns: list[Turn] = []
        self.opening = first.prompt.entries
        self.system = first.prompt.system
        self._calls: list[str] = []
        self._first_made: dict[str, int] = {}
        self._answered: set[tuple[str, str]] = set()
        self.add(first)

    @property
    def newest(self) -> Turn:
        return self.turns[-1]

    def add(self, turn: Turn) -> None:
        if self.turns:
            self._give_results(self.newest, turn.prompt)
            turn.remarks += _losses(self.newest, turn)
        self.turns.append(turn)
        for call in turn.calls:
            identity = _identity(call.name, call.arguments)
            self._calls.append(identity)
            self._first_made.setdefault(identity, turn.number)
            if self._ends_in_a_cycle():
                call.repeats = self._first_made[identity]

    def _ends_in_a_cycle(self) -> bool:
        calls = self._calls
        return any(calls[-length:] == calls[-2 * length : -length] for length in range(1, _LONGEST_CYCLE + 1))

    def _give_results(self, turn: Turn, following: Prompt) -> None:
        """Outside a cycle, a call is a repeat only if its result is the same too. Tests are rightly run again."""
        if not _answers(following, turn):
            return
        for call, result in _paired(turn.calls, [each for each in following.news if each.kind == "result"]):
            call.result = result.text
            identity = _identity(call.name, call.arguments)
            if (identity, result.text) in self._answered:
                call.repeats = self._first_made[identity]
            self._answered.add((identity, result.text))


class Conversations:
    """`all` is in the order of their first turns."""

    def __init__(self) -> None:
        self.all: list[Conversation] = []
        self._by_clue: dict[Clue, dict[Conversation, None]] = defaultdict(dict)

    def add(self, turn: Turn) -> Conversation:
        conversation = self._quoted_by(turn.prompt) or self._resumed_by(turn.prompt) or self._summed_up(turn.prompt)
        if conversation:
            for clue in _clues_of(conversation):
                del self._by_clue[clue][conversation]
            conversation.add(turn)
        else:
            conversation = Conversation(turn)
            self.all.append(conversation)
        for clue in _clues_of(conversation):
            self._by_clue[clue][conversation] = None
        return conversation

    def _quoted_by(self, prompt: Prompt) -> Conversation | None:
        """Agents that work side by side may get the same reply, and some servers give every call the same id."""
        clues = set(_clues_in(prompt))
        candidates = dict.fromkeys(each for clue in clues for each in self._with(clue))

        def likeness(each: Conversation) -> tuple[int, int, int]:
            shared = shared_start(each.newest.prompt.entries, prompt.entries)
            return shared, len(clues & _clues_of(each)), -each.newest.number

        return max((each for each in candidates if _is_akin(each, prompt)), key=likeness, default=None)

    def _resumed_by(self, prompt: Prompt) -> Conversation | None:
        """For a request that quotes no newest reply: it is sent again, or goes back to an earlier point."""
        candidates = [each for each in self._with(_first_words(prompt.entries)) if _goes_on(each, prompt)]
        return max(candidates, key=lambda each: shared_start(each.newest.prompt.entries, prompt.entries), default=None)

    def _summed_up(self, prompt: Prompt) -> Conversation | None:
        """An agent compacts its history by asking for a summary, which it then quotes in place of all the rest."""
        for conversation in self._with(_instructions(prompt.system)):
            summary = conversation.newest.said.text
            sample = summary[len(summary) * 3 // 4 :][:_SAMPLE]  # Its start may be notes that the agent drops.
            if len(sample) == _SAMPLE and any(sample in entry.text for entry in prompt.entries):
                return conversation
        return None

    def _with(self, clue: Clue) -> Iterator[Conversation]:
        return islice(reversed(self._by_clue.get(clue, {})), _MOST_CANDIDATES)


def _clues_of(conversation: Conversation) -> set[Clue]:
    turn = conversation.newest
    clues = {_first_words(conversation.opening), _instructions(conversation.system)}
    clues |= {("reply", turn.said.id), ("text", turn.said.text.strip())}
    for call in turn.calls:
        clues |= {("id", call.id), ("call", _identity(call.name, call.arguments))}
    return {clue for clue in clues if clue[1]}


def _clues_in(prompt: Prompt) -> Iterator[Clue]:
    yield "reply", prompt.previous_id
    yield "text", "".join(each.text for each in prompt.last_reply if each.kind == "model").strip()
    for entry in (*prompt.last_reply, *prompt.news):
        yield "id", entry.id
        if entry.kind == "call":
            yield "call", _identity(entry.name, read_arguments(entry.text))


def _first_words(entries: list[Entry]) -> Clue:
    return "opening", entries[0].text if entries else ""


def _instructions(system: str) -> Clue:
    return "system", system or "none"


def _is_akin(conversation: Conversation, prompt: Prompt) -> bool:
    """Whether they share more than one reply, which may be as common as "Done." is."""
    earlier = conversation.newest.prompt.entries
    if prompt.starts_elsewhere or not earlier:
        return True
    return earlier[:1] == prompt.entries[:1] or earlier[-1] in prompt.entries


def _goes_on(conversation: Conversation, prompt: Prompt) -> bool:
    """To ask the opening question again is to start anew, unless it has just failed."""
    opening = conversation.opening
    newest = conversation.newest
    if prompt.entries == opening:
        return newest.prompt.entries == opening and bool(newest.report["errors"])
    return prompt.entries[: len(opening)] == opening


def _identity(name: str, arguments: Any) -> str:
    return jsonio.dumps([name, arguments], sort_keys=True).decode()


def _answers(following: Prompt, turn: Turn) -> bool:
    """A request that is sent again, or goes back, ends with the results of an earlier turn."""
    if following.starts_elsewhere:
        return (following.previous_id, following.entries) != (turn.prompt.previous_id, turn.prompt.entries)
    if turn.prompt.entries[: len(following.entries)] == following.entries:
        return False
    return {each.name for each in following.last_reply if each.kind == "call"} <= {call.name for call in turn.calls}


def _paired(calls: list[TurnCall], results: list[Entry]) -> Iterator[tuple[TurnCall, Entry]]:
    """By id, or in order if the client has no ids or its own."""
    by_id = {each.id: each for each in results if each.id}
    if len(by_id) == len(results) and any(call.id in by_id for call in calls):
        return ((call, by_id[call.id]) for call in calls if call.id in by_id)
    return zip(calls, results, strict=False)


def _losses(before: Turn, turn: Turn) -> list[str]:
    """How the model came to see less of the conversation than it did a turn before."""
    if turn.prompt.starts_elsewhere:  # Its request holds only what is new.
        return []
    old, new = _size(before.prompt), _size(turn.prompt)
    if new < old * _SHRUNK:
        return [f"the prompt shrank from {old:,} to {new:,} characters"]
    dropped = _call_ids(before.prompt) - _call_ids(turn.prompt)
    if dropped:
        return [f"the prompt was cut: the client left out {counted(dropped.total(), 'earlier call')}"]
    # Providers drop past reasoning when the user speaks, so fewer tokens mean nothing then.
    is_same_task = turn.model == before.model and all(each.kind == "result" for each in turn.prompt.news)
    if is_same_task and new > old and 0 < (turn.input_tokens or 0) < (before.input_tokens or 0):
        fall = f"its tokens fell from {before.input_tokens:,} to {turn.input_tokens:,}"
        return [f"the server may have cut the prompt: it grew, but {fall}"]
    return []


def _call_ids(prompt: Prompt) -> Counter[tuple[str, str]]:
    return Counter((entry.name, entry.id) for entry in prompt.entries if entry.kind == "call")


def _size(prompt: Prompt) -> int:
    return len(prompt.system) + sum(len(entry.text) for entry in prompt.entries)
