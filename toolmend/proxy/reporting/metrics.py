"""A tally in Prometheus's text format."""

from collections.abc import Iterator
from itertools import accumulate

from mitmproxy import http
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from toolmend.tally import DELAY_BOUNDS, Tally

_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_LABELS = ["provider", "model"]
# metric: (its field of Counts, its help)
_COUNTERS = {
    "exchanges": ("exchanges", "Exchanges that were read."),
    "observed_exchanges": ("observed", "Exchanges in observe mode, whose repairs were counted but not made."),
    "mended_exchanges": ("mended", "Exchanges with at least one repair."),
    "failed_exchanges": ("failed", "Exchanges with at least one error."),
    "calls": ("calls", "Tool calls that replies gave the client."),
    "calls_valid_before": ("valid_before", "Calls that came structured and valid, and needed no repair."),
    "calls_valid_after": ("valid_after", "Calls that went out naming a declared tool and fitting its schema."),
}


class _TallyCollector(Collector):
    def __init__(self, tally: Tally) -> None:
        self._tally = tally

    def collect(self) -> Iterator[Metric]:
        yield from self._reports()
        yield from self._traffic()

    def _reports(self) -> Iterator[Metric]:
        groups = self._tally.groups.items()
        for name, (count, about) in _COUNTERS.items():
            family = CounterMetricFamily(f"toolmend_{name}", about, labels=_LABELS)
            for labels, group in groups:
                family.add_metric(labels, getattr(group.counts, count))
            yield family
        repairs = CounterMetricFamily("toolmend_repairs", "Repairs, by rule.", labels=[*_LABELS, "rule"])
        failures = CounterMetricFamily("toolmend_failures", "Errors and warnings, by kind.", labels=[*_LABELS, "kind"])
        for labels, group in groups:
            for rule, counts in group.rules.items():
                repairs.add_metric([*labels, rule], counts.repairs)
            for kind, number in group.failures.items():
                failures.add_metric([*labels, kind], number)
        yield from (repairs, failures)

    def _traffic(self) -> Iterator[Metric]:
        responses = CounterMetricFamily(
            "toolmend_responses", "Responses to clients, by status.", labels=[*_LABELS, "status"]
        )
        attempts = CounterMetricFamily(
            "toolmend_upstream_requests", "Requests to upstreams.", labels=[*_LABELS, "cause", "status"]
        )
        tokens = CounterMetricFamily(
            "toolmend_tokens", "Tokens that upstreams reported, over all attempts.", labels=[*_LABELS, "direction"]
        )
        delays = HistogramMetricFamily(
            "toolmend_added_delay_seconds", "Time that toolmend's code spent on an exchange.", labels=_LABELS
        )
        bounds = [*map(str, DELAY_BOUNDS), "+Inf"]
        for status, number in self._tally.other_statuses.items():
            responses.add_metric(["", "", status], number)
        for labels, group in self._tally.groups.items():
            for status, number in group.statuses.items():
                responses.add_metric([*labels, status], number)
            for cause_and_status, number in group.attempts.items():
                attempts.add_metric([*labels, *cause_and_status], number)
            for direction, number in group.tokens.items():
                tokens.add_metric([*labels, direction], number)
            if group.delays:
                within = accumulate(group.delays[index] for index in range(len(bounds)))
                delays.add_metric(labels, list(zip(bounds, within, strict=True)), group.delay_seconds)
        yield from (responses, attempts, tokens, delays)


def metrics_page(tally: Tally) -> http.Response:
    registry = CollectorRegistry()
    registry.register(_TallyCollector(tally))
    return http.Response.make(200, generate_latest(registry), {"content-type": _CONTENT_TYPE})
