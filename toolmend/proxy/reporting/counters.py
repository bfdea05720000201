"""Counts of names and failures that come from the traffic, for the summary."""

from collections import Counter, defaultdict

from toolmend.report import Report, Severity, printable
from toolmend.tally import without_size

MOST_KEPT = 1000
MOST_SHOWN = 20
_MOST_OF_A_KIND = 5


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

    def lines(self, most: int = MOST_SHOWN) -> list[str]:
        lines = [f"  {count:>6}  {name}" for name, count in self._counts.most_common(most)]
        rest = len(self._counts) - most
        if rest > 0:
            lines.append(f"          and {'over ' if self._full else ''}{rest} more")
        return lines


class FailureCounter:
    """Each kind is counted apart, so that a flood of one cannot crowd out the only failure of another."""

    def __init__(self) -> None:
        self._kinds: dict[Severity, dict[str, BoundedCounter]] = defaultdict(lambda: defaultdict(BoundedCounter))

    def add(self, report: Report) -> None:
        for problem in report.problems:
            # A place within one reply means nothing without that reply. A tool's name does.
            text = problem.message if problem.place.startswith(("reply", "request")) else str(problem)
            source = f" ({report.provider})" if report.provider else ""
            self._kinds[problem.severity][problem.kind].add(f"{problem.kind}: {without_size(text)}{source}")

    def lines(self, severity: Severity) -> list[str]:
        return [line for counter in self._kinds[severity].values() for line in counter.lines(_MOST_OF_A_KIND)]
