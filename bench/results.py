"""What a section is given and what it finds, and how that is written down."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from statistics import median, quantiles


@dataclass(frozen=True)
class Size:
    rounds: int
    requests: int
    streams: int
    first_tokens: int
    flows: int
    abandoned: int


FULL = Size(rounds=7, requests=300, streams=8, first_tokens=60, flows=30_000, abandoned=500)
QUICK = Size(rounds=2, requests=60, streams=2, first_tokens=5, flows=600, abandoned=20)


@dataclass(frozen=True)
class Row:
    what: str
    figure: str
    target: str
    holds: bool
    spread: str = ""

    def cells(self) -> list[str]:
        figure = f"{self.figure} ({self.spread})" if self.spread else self.figure
        return [self.what, figure, self.target if self.holds else f"{self.target}, **missed**"]


@dataclass(frozen=True)
class Findings:
    """`table` holds each proxy's own figures under a row of headings. `rows` set toolmend's against the targets."""

    table: list[list[str]] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def markdown(self) -> str:
        verdicts = [row.cells() for row in self.rows]
        if verdicts:
            verdicts.insert(0, ["Measure", "Figure", "Target"])
        return "\n\n".join(_table(each) for each in (verdicts, self.table) if each)


def at_most(what: str, samples: Sequence[float], limit: float, unit: str, digits: int = 2) -> Row:
    """The median is judged. The spread is from the least sample to the greatest."""
    middle = median(samples)
    spread = f"{min(samples):.{digits}f}–{max(samples):.{digits}f}" if samples[1:] else ""
    return Row(what, f"{middle:.{digits}f}{unit}", f"≤{limit:g}{unit}", middle <= limit, spread)


def worst_of_each_kind(rows: Sequence[Row]) -> list[Row]:
    """For rows named `kind: shape`, whose figures are ratios. Every miss is kept, with its shape."""
    kept = []
    for kind, group in groupby(sorted(rows, key=_kind), key=_kind):
        *others, worst = ordered = sorted(group, key=lambda row: float(row.figure.removesuffix("×")))
        what = f"{kind}, worst of {len(ordered)}"
        if not worst.holds:
            what += worst.what.removeprefix(kind)
        spread = f"{ordered[0].figure}–{worst.figure}".replace("×", "")
        kept.append(replace(worst, what=what, spread=spread))
        kept += [row for row in others if not row.holds]
    return kept


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Round by round, so that a slow spell of the machine falls on both."""
    return [one / other if other else math.inf for one, other in zip(ours, theirs, strict=True)]


def quartiles(samples: Sequence[float]) -> str:
    low, _, high = quantiles(samples, method="inclusive")
    return f"{low:.1f}–{high:.1f}"


def _kind(row: Row) -> str:
    return row.what.partition(":")[0]


def _table(rows: list[list[str]]) -> str:
    head, *body = rows
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *body))
