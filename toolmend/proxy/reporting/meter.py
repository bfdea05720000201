"""What /metrics has beyond the reports' counts: the statuses that clients got, tokens, and the delay that we add."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from mitmproxy import http

from toolmend.jsonio import Json
from toolmend.report import printable
from toolmend.tally import OTHER, Tally

DELAY_BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0)
NO_STATUS = "none"


class Outcome(NamedTuple):
    """Why a request went upstream, and what came back."""

    cause: str
    status: str


@dataclass(slots=True)
class Readings:
    """Of one provider's model. `delays` counts exchanges by the index of the first bound that their delay is within."""

    statuses: Counter[str] = field(default_factory=Counter)
    attempts: Counter[Outcome] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    delays: Counter[int] = field(default_factory=Counter)
    delay_seconds: float = 0.0


@dataclass(slots=True)
class _Stopwatch:
    seconds: float = 0.0
    started: float | None = None

    def stop(self) -> None:
        if self.started is not None:
            self.seconds += perf_counter() - self.started
        self.started = None


class Meter:
    """`readings` has the keys of the tally, which bounds them, and one for requests that led to no exchange."""

    def __init__(self, tally: Tally) -> None:
        self.readings: defaultdict[tuple[str, str], Readings] = defaultdict(Readings)
        self._tally = tally
        self._stopwatches: WeakKeyDictionary[http.HTTPFlow, _Stopwatch] = WeakKeyDictionary()

    def start(self, flow: http.HTTPFlow) -> None:
        """The flow waits for our code from now until `stop`."""
        self._stopwatches.setdefault(flow, _Stopwatch()).started = perf_counter()

    def stop(self, flow: http.HTTPFlow) -> None:
        if flow in self._stopwatches:
            self._stopwatches[flow].stop()

    def count_exchange(self, flow: http.HTTPFlow, report: Json, streaming_seconds: float) -> None:
        """Once the report is in the tally. `streaming_seconds` is the time that we spent on the reply's chunks."""
        key = (printable(report["provider"]), printable(report["model"]))
        if key not in self._tally.groups:
            key = (printable(report["provider"]), OTHER)
        readings = self.readings[key]
        readings.statuses[_status_label(report["status"])] += 1
        for attempt in report["attempts"]:
            readings.attempts[Outcome(attempt["cause"] or "first", _status_label(attempt["status"]))] += 1
            for direction in ("input", "output"):
                readings.tokens[direction] += max(attempt[f"{direction}_tokens"] or 0, 0)
        stopwatch = self._stopwatches.pop(flow, _Stopwatch())
        stopwatch.stop()
        delay = stopwatch.seconds + streaming_seconds
        readings.delays[bisect_left(DELAY_BOUNDS, delay)] += 1
        readings.delay_seconds += delay

    def count_answer(self, flow: http.HTTPFlow) -> None:
        """For a request that led to no exchange, such as one that the gateway refused."""
        self.readings["", ""].statuses[_status(flow)] += 1


def _status(flow: http.HTTPFlow) -> str:
    if not flow.response:
        return NO_STATUS
    return _status_label(flow.response.status_code)


def _status_label(status: int) -> str:
    if 100 <= status < 600:
        return str(status)
    return NO_STATUS
