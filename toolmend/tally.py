"""Counts over many reports, by provider, model and rule. `toolmend report` and /metrics both show these."""

import re
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

from toolmend.jsonio import Json
from toolmend.report import printable

OTHER = "other"
DELAY_BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0)

_SIZE = re.compile(r" \(\d+ (characters|bytes)\)$")
_REPORT = {
    "provider": str,
    "protocol": str,
    "errors": [str],
    "warnings": [str],
    "repairs": [{"rule": str}],
    "reply_tool_call_count": int,
}
# The first release wrote none of these. Each key comes with what a report that has it must hold.
_LATER_FIELDS = {
    "model": {"model": str},
    "valid_calls_after": {"valid_calls_before": int, "valid_calls_after": int},
    "problems": {"problems": [{"kind": str, "message": str}]},
    "attempts": {"attempts": [{"cause": str, "status": int, "input_tokens": int | None, "output_tokens": int | None}]},
}


@dataclass(slots=True)
class Counts:
    """`rated_calls` are those of `calls` whose reports say how many were valid, which the oldest reports do not."""

    exchanges: int = 0
    observed: int = 0
    mended: int = 0
    failed: int = 0
    warned: int = 0
    repairs: int = 0
    calls: int = 0
    rated_calls: int = 0
    valid_before: int = 0
    valid_after: int = 0

    def share(self, valid: int) -> float | None:
        return valid / self.rated_calls if self.rated_calls else None

    def add(self, report: Json, repairs: int) -> None:
        self.repairs += repairs
        self.failed += bool(report["errors"])
        self.warned += bool(report["warnings"])
        if "continued" in report:
            return
        self.exchanges += 1
        self.observed += "observed" in report
        self.mended += bool(repairs)
        # A reply that fails midway has had calls checked, but never reaches the finish at which they are counted.
        calls = max(report["reply_tool_call_count"], report.get("valid_calls_after", 0))
        self.calls += calls
        if "valid_calls_after" in report:
            self.rated_calls += calls
            self.valid_before += report["valid_calls_before"]
            self.valid_after += report["valid_calls_after"]


@dataclass(slots=True)
class Group:
    """One provider's model. A rule's counts are over the exchanges in which it made a repair.

    The fields from `statuses` on count only what went to an upstream. `attempts` is keyed by cause and status, and
    `delays` by the index of the first of DELAY_BOUNDS that an exchange's delay is within.
    """

    counts: Counts = field(default_factory=Counts)
    rules: dict[str, Counts] = field(default_factory=dict)
    failures: Counter[str] = field(default_factory=Counter)
    statuses: Counter[str] = field(default_factory=Counter)
    attempts: Counter[tuple[str, str]] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    delays: Counter[int] = field(default_factory=Counter)
    delay_seconds: float = 0.0


@dataclass(slots=True)
class Cost:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Tally:
    """`groups` is keyed by provider and model, made printable. Models beyond `most_models` count as OTHER.

    `second_requests` is keyed by their cause and their status. `other_statuses` counts the gateway's answers that
    were part of no exchange, such as its refusals.
    """

    def __init__(self, most_models: int | None = None) -> None:
        self.groups: dict[tuple[str, str], Group] = {}
        self.second_requests: dict[tuple[str, int], Cost] = {}
        self.other_statuses: Counter[str] = Counter()
        self._most_models = most_models

    def add(self, report: Json) -> None:
        """Count what `Report.to_json` gives, or a line of a report file."""
        group = self._group_of(report)
        group.counts.add(report, len(report["repairs"]))
        if report["repairs"]:
            for rule, repairs in Counter(each["rule"] for each in report["repairs"]).items():
                group.rules.setdefault(rule, Counts()).add(report, repairs)
        if report["errors"] or report["warnings"]:
            group.failures.update(kind for kind, _ in failures_in(report))
        for attempt in report.get("attempts", [])[1:]:
            cost = self.second_requests.setdefault((printable(attempt["cause"]), attempt["status"]), Cost())
            cost.requests += 1
            cost.input_tokens += attempt["input_tokens"] or 0
            cost.output_tokens += attempt["output_tokens"] or 0

    def add_traffic(self, report: Json, delay_seconds: float) -> None:
        """For an exchange that went to an upstream. `delay_seconds` is the time that our code spent on it."""
        group = self._group_of(report)
        group.statuses[status_label(report["status"])] += 1
        for attempt in report["attempts"]:
            group.attempts[attempt["cause"] or "first", status_label(attempt["status"])] += 1
            for direction in ("input", "output"):
                group.tokens[direction] += max(attempt[f"{direction}_tokens"] or 0, 0)
        group.delays[bisect_left(DELAY_BOUNDS, delay_seconds)] += 1
        group.delay_seconds += delay_seconds

    def total(self) -> Counts:
        groups = self.groups.values()
        return Counts(*(sum(getattr(group.counts, each.name) for group in groups) for each in fields(Counts)))

    def _group_of(self, report: Json) -> Group:
        provider = printable(report["provider"])
        model = printable(report.get("model", ""))
        if group := self.groups.get((provider, model)):
            return group
        if self._most_models is not None and len(self.groups) >= self._most_models:
            model = OTHER
        return self.groups.setdefault((provider, model), Group())


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def status_label(status: int) -> str:
    return str(status) if 100 <= status < 600 else "none"


def without_size(message: str) -> str:
    """So that failures which differ only in the size of their text count as one."""
    return _SIZE.sub("", message)


def failures_in(report: Json) -> Iterator[tuple[str, str]]:
    """The kind of each error and warning, and its words without the size. Older reports give no kinds."""
    if "problems" in report:
        yield from ((each["kind"], without_size(each["message"])) for each in report["problems"])
    else:
        yield from ((OTHER, message) for message in (*report["errors"], *report["warnings"]))


def is_report(value: Any) -> bool:
    """Whether all that a tally reads is sound."""
    if not _fits(value, _REPORT):
        return False
    return all(_fits(value, shape) for key, shape in _LATER_FIELDS.items() if key in value)


def _fits(value: Any, shape: Any) -> bool:
    """A shape is an object with the keys that a value needs, a list with its items' shape, or a type."""
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(key in value and _fits(value[key], shape[key]) for key in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if shape is int:
        return type(value) is int and 0 <= value <= sys.maxsize
    return isinstance(value, shape)
