"""Many reports in a few tables, for people or as JSON."""

from collections import Counter
from collections.abc import Sequence

from toolmend.jsonio import Json
from toolmend.report import printable
from toolmend.tally import Counts, Tally, failures_in

_NUMBERS = ["EXCHANGES", "REPAIRS", "CALLS", "VALID BEFORE", "VALID AFTER"]


class Summary:
    def __init__(self) -> None:
        self.tally = Tally()
        self._failures: Counter[tuple[str, str, str, str]] = Counter()

    def add(self, report: Json) -> None:
        self.tally.add(report)
        self._failures.update((report["provider"], report.get("model", ""), *each) for each in failures_in(report))

    def to_json(self, most_failures: int = 10) -> Json:
        return {
            "total": _plain(self.tally.total()),
            "models": [
                {
                    "provider": provider,
                    "model": model or None,
                    **_plain(group.counts),
                    "rules": {rule: _plain(counts) for rule, counts in _by_repairs(group.rules)},
                    "failures": dict(group.failures.most_common()),
                }
                for (provider, model), group in sorted(self.tally.groups.items())
            ],
            "commonest_failures": [
                {"count": count, "provider": provider, "model": model or None, "kind": kind, "message": message}
                for (provider, model, kind, message), count in self._failures.most_common(most_failures)
            ],
        }

    def table(self, most_failures: int = 10) -> str:
        total = self.tally.total()
        if not self.tally.groups:
            return "No exchanges."
        rows = [["PROVIDER", "MODEL", "RULE", *_NUMBERS]]
        for (provider, model), group in sorted(self.tally.groups.items()):
            rows.append([provider, model, "(all)", *_cells(group.counts)])
            rows += [[" ", " ", rule, *_cells(counts)] for rule, counts in _by_repairs(group.rules)]
        parts = [_aligned([*rows, ["total", " ", " ", *_cells(total)]], numeric=range(3, 8))]
        if failures := [[str(count), *key] for key, count in self._failures.most_common(most_failures)]:
            parts.append(_aligned([["COUNT", "PROVIDER", "MODEL", "KIND", "FAILURE"], *failures], numeric=[0]))
        notes = [f"Exchanges: {total.mended} with repairs, {total.failed} with errors."]
        if total.observed:
            notes.append(f"Only observed: {total.observed}. Their repairs are what toolmend would have done.")
        if unrated := total.calls - total.rated_calls:
            notes.append(f"Calls left out of the shares, as their reports are too old to rate them: {unrated}.")
        return "\n\n".join([*parts, "\n".join(notes)])


def _by_repairs(rules: dict[str, Counts]) -> list[tuple[str, Counts]]:
    return sorted(rules.items(), key=lambda each: (-each[1].repairs, each[0]))


def _plain(counts: Counts) -> Json:
    known = bool(counts.rated_calls or not counts.calls)
    return {
        "exchanges": counts.exchanges,
        "observed_exchanges": counts.observed,
        "mended_exchanges": counts.mended,
        "failed_exchanges": counts.failed,
        "repairs": counts.repairs,
        "calls": counts.calls,
        "rated_calls": counts.rated_calls,
        "calls_valid_before": counts.valid_before if known else None,
        "calls_valid_after": counts.valid_after if known else None,
        "share_valid_before": counts.share(counts.valid_before),
        "share_valid_after": counts.share(counts.valid_after),
    }


def _cells(counts: Counts) -> list[str]:
    shares = [_percent(counts.share(valid)) for valid in (counts.valid_before, counts.valid_after)]
    return [str(counts.exchanges), str(counts.repairs), str(counts.calls), *shares]


def _percent(share: float | None) -> str:
    """Only none is 0%, and only all is 100%."""
    if share is None:
        return ""
    return f"{share if share in (0, 1) else min(max(share, 0.001), 0.999):.1%}"


def _aligned(rows: list[list[str]], numeric: Sequence[int]) -> str:
    cells = [[printable(cell) or "-" for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join((cell.rjust if at in numeric else cell.ljust)(widths[at]) for at, cell in enumerate(row)).rstrip()
        for row in cells
    )
