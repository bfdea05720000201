"""A tally in Prometheus's text format."""

from collections.abc import Iterator

from mitmproxy import http
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from toolmend.tally import Tally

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

    def collect(self) -> Iterator[CounterMetricFamily]:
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


def metrics_page(tally: Tally) -> http.Response:
    registry = CollectorRegistry()
    registry.register(_TallyCollector(tally))
    return http.Response.make(200, generate_latest(registry), {"content-type": _CONTENT_TYPE})
