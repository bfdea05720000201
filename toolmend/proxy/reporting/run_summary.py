"""What `toolmend run` and `toolmend serve` say when they end."""

from collections import Counter
from dataclasses import dataclass, field

from toolmend.proxy.reporting import unrepaired
from toolmend.proxy.reporting.publisher import published
from toolmend.report import printable
from toolmend.tally import Tally

MOST_KEPT = 1000
MOST_SHOWN = 20
_NOTHING_SEEN = "  Expected some? The program may ignore proxy variables. Go does for localhost: give it 0.0.0.0."


class BoundedCounter:
    """Counts names that come from the traffic, so it keeps only so many."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._full = False

    def __contains__(self, name: str) -> bool:
        return name in self._counts

    def add(self, name: str, times: int = 1) -> None:
        name = printable(name)
        if name in self._counts or len(self._counts) < MOST_KEPT:
            self._counts[name] += times
        else:
            self._full = True

    def lines(self, heading: str) -> list[str]:
        lines = [f"  {count:>6}  {name}" for name, count in self._counts.most_common(MOST_SHOWN)]
        rest = len(self._counts) - MOST_SHOWN
        if rest > 0:
            lines.append(f"          and {'over ' if self._full else ''}{rest} more")
        return [f"  {heading}:", *lines] if lines else []


@dataclass
class Summary:
    problems: BoundedCounter = field(default_factory=BoundedCounter)
    undecrypted: BoundedCounter = field(default_factory=BoundedCounter)

    def lines(self) -> list[str]:
        for notice in unrepaired.notices():
            if notice not in self.problems:  # `run` collects all warnings, and `serve` none.
                self.problems.add(notice)
        tally = published()
        rules = BoundedCounter()
        total = tally.total()
        for group in tally.groups.values():
            for rule, counts in group.rules.items():
                rules.add(rule, counts.repairs)
        head = f"{_some(total.exchanges, 'exchange')}, {_some(total.repairs, 'repair')}, {total.failed} with errors"
        if total.observed:
            head += " (observed only: nothing was changed)"
        lists = [
            *rules.lines("Repairs, by rule"),
            *_second_requests(tally).lines("Second requests, by cause"),
            *self.problems.lines("Problems"),
            *self.undecrypted.lines("Connections passed undecrypted (name a host with --host to mend it)"),
        ]
        if not lists and not total.exchanges:
            lists = [_NOTHING_SEEN]
        return [f"toolmend: {head}", *lists]


def _second_requests(tally: Tally) -> BoundedCounter:
    counted = BoundedCounter()
    for (cause, status), cost in tally.second_requests.items():
        tokens = f"{cost.input_tokens} input and {cost.output_tokens} output tokens"
        counted.add(f"{cause}: status {status or 'none'}, {tokens}", cost.requests)
    return counted


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
