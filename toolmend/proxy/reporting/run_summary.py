"""What `toolmend run` and `toolmend serve` say when they end."""

import shlex
from dataclasses import dataclass, field

from toolmend.proxy.reporting import unrepaired
from toolmend.proxy.reporting.counters import BoundedCounter
from toolmend.proxy.reporting.publisher import published, published_failures
from toolmend.report import printable
from toolmend.tally import Tally, counted

_NOTHING_SEEN = "  Expected some? The program may ignore proxy variables. Go does for localhost: give it 0.0.0.0."


@dataclass
class Summary:
    """`problems` are those that no report holds, such as a full disk."""

    problems: BoundedCounter = field(default_factory=BoundedCounter)
    undecrypted: BoundedCounter = field(default_factory=BoundedCounter)

    def lines(self, recording: str | None = None) -> list[str]:
        """`recording` is the file that the traffic was recorded to."""
        for notice in unrepaired.notices():
            if notice not in self.problems:  # `run` collects all warnings, and `serve` none.
                self.problems.add(notice)
        tally = published()
        total = tally.total()
        head = f"{counted(total.exchanges, 'exchange')}, {counted(total.repairs, 'repair')}, {total.failed} with errors"
        if total.warned:
            head += f", {total.warned} with warnings"
        if total.observed:
            head += " (observed only: nothing was changed)"
        sections = {
            "Repairs, by rule": _repairs(tally).lines(),
            "Second requests, by cause": _second_requests(tally).lines(),
            "Problems": published_failures().lines("error") + self.problems.lines(),
            "Warnings": published_failures().lines("warning"),
            "Connections passed undecrypted (name a host with --host to mend it)": self.undecrypted.lines(),
        }
        lists = [line for heading, lines in sections.items() if lines for line in (f"  {heading}:", *lines)]
        if not lists and not total.exchanges:
            lists = [_NOTHING_SEEN]
        if total.failed or total.warned:
            lists.append(f"  To see each turn: {_way_to_turns(recording)}")
        return [f"toolmend: {head}", *lists]


def _way_to_turns(recording: str | None) -> str:
    if not recording:
        return "add --record FILE, then run toolmend turns FILE"
    return printable(f"toolmend turns {shlex.quote(recording.removeprefix('+'))}")


def _repairs(tally: Tally) -> BoundedCounter:
    repairs = BoundedCounter()
    for group in tally.groups.values():
        for rule, counts in group.rules.items():
            repairs.add(rule, counts.repairs)
    return repairs


def _second_requests(tally: Tally) -> BoundedCounter:
    requests = BoundedCounter()
    for (cause, status), cost in tally.second_requests.items():
        tokens = f"{cost.input_tokens} input and {cost.output_tokens} output tokens"
        requests.add(f"{cause}: status {status or 'none'}, {tokens}", cost.requests)
    return requests
