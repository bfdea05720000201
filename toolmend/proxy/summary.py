"""What `toolmend run` and `toolmend serve` say when they end."""

from collections import Counter
from dataclasses import dataclass, field

from mitmproxy import http

from toolmend.proxy.addon import Toolmend
from toolmend.report import Report, printable

MOST_KEPT = 1000
MOST_SHOWN = 20


class Commonest:
    """Counts names that come from the traffic, so it keeps only so many."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._full = False

    def add(self, name: str) -> None:
        name = printable(name)
        if name in self._counts or len(self._counts) < MOST_KEPT:
            self._counts[name] += 1
        else:
            self._full = True

    def lines(self, heading: str) -> list[str]:
        lines = [f"  {count:>6}  {name}" for name, count in self._counts.most_common(MOST_SHOWN)]
        if (rest := len(self._counts) - MOST_SHOWN) > 0:
            lines.append(f"          and {'over ' if self._full else ''}{rest} more")
        return [f"  {heading}:", *lines] if lines else []


@dataclass
class Summary:
    exchanges: int = 0
    repairs: int = 0
    errors: int = 0
    rules: Commonest = field(default_factory=Commonest)
    problems: Commonest = field(default_factory=Commonest)
    undecrypted: Commonest = field(default_factory=Commonest)

    def add(self, report: Report) -> None:
        self.exchanges += 1
        self.repairs += len(report.repairs)
        self.errors += len(report.errors)
        for repair in report.repairs:
            self.rules.add(repair.rule)

    def lines(self) -> list[str]:
        counts = {"exchange": self.exchanges, "repair": self.repairs, "error": self.errors}
        return [
            "toolmend: " + ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items()),
            *self.rules.lines("Repairs, by rule"),
            *self.problems.lines("Problems"),
            *self.undecrypted.lines("Connections passed undecrypted (name a host with --host to mend it)"),
        ]


class Summarised(Toolmend):
    """The addon, counting what it publishes."""

    name = "toolmend"

    def __init__(self) -> None:
        super().__init__()
        self.summary = Summary()

    def publish(self, flow: http.HTTPFlow, report: Report) -> None:
        self.summary.add(report)
        super().publish(flow, report)
