"""Put each report where people look: the flow, the log, the report file and the counts."""

import json
import logging
from pathlib import Path
from time import perf_counter, time
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from mitmproxy import ctx, http

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.proxy import disk
from toolmend.proxy.compat import misc
from toolmend.proxy.recordings.recording import REPORT_KEY
from toolmend.proxy.reporting.counters import FailureCounter
from toolmend.proxy.settings import Settings
from toolmend.report import Report, printable
from toolmend.tally import Tally, status_label

logger = logging.getLogger(__name__)

MOST_MODELS = 100

# Reloading the script makes a new addon but keeps this module, so the counters go on.
_tally = Tally(MOST_MODELS)
_failures = FailureCounter()


def published() -> Tally:
    """The counts of all that this process has published."""
    return _tally


def published_failures() -> FailureCounter:
    return _failures


def duration_of(flow: http.HTTPFlow) -> float | None:
    """The seconds from the request's first byte to the reply's last, or to the failure.

    It stays out of the flow's own report, which must be the same each time that the flow is recorded or replayed.
    """
    end = flow.response and flow.response.timestamp_end
    if flow.error:
        end = flow.error.timestamp
    return round(max(end - flow.request.timestamp_start, 0), 3) if end else None


class Publisher:
    def __init__(self) -> None:
        self._seconds_in_hooks: WeakKeyDictionary[http.HTTPFlow, float] = WeakKeyDictionary()
        self._hook_started = 0.0
        # A sign-in may be reported for its request and again for its reply, and a fault at any hook.
        self._unfinished: WeakKeyDictionary[http.HTTPFlow, Json] = WeakKeyDictionary()

    def running(self) -> None:
        """Called once, when the proxy is up."""
        if misc.has_flow_list(ctx.master):
            from toolmend.proxy.reporting import view

            view.register()

    def hook_started(self) -> None:
        """Hooks run one at a time, and their flow waits for them until `hook_ended`."""
        self._hook_started = perf_counter()

    def hook_ended(self, flow: http.HTTPFlow) -> None:
        self._seconds_in_hooks[flow] = self._seconds_so_far(flow)

    def count_exchange(self, flow: http.HTTPFlow, streaming_seconds: float) -> None:
        """From its last hook, once it is published. `streaming_seconds` is the time spent on the reply's chunks."""
        _tally.add_traffic(flow.metadata[REPORT_KEY], self._seconds_so_far(flow) + streaming_seconds)

    def count_answer(self, flow: http.HTTPFlow) -> None:
        """For a request to the gateway that led to no exchange."""
        status = flow.response.status_code if flow.response else 0
        _tally.other_statuses[status_label(status)] += 1

    def _seconds_so_far(self, flow: http.HTTPFlow) -> float:
        return self._seconds_in_hooks.get(flow, 0.0) + perf_counter() - self._hook_started

    def metrics(self) -> http.Response:
        from toolmend.proxy.reporting.metrics import metrics_page

        return metrics_page(_tally)

    def publish(self, flow: http.HTTPFlow, report: Report, settings: Settings | None, *, keeping: bool) -> None:
        """`keeping` says whether the flow is saved or shown afterwards."""
        whole = part = report.to_json()
        observing = bool(settings and settings.observing)
        if observing:
            part["observed"] = True
        if self._unfinished and flow in self._unfinished:
            whole = _joined(self._unfinished.pop(flow), part)
            part = part | {"continued": True}
        if report.protocol in ("", "oauth"):
            self._unfinished[flow] = whole
        if keeping:
            mark(flow, whole, flow.metadata.get(REPORT_KEY))
        flow.metadata[REPORT_KEY] = whole
        _tally.add(part)
        if flow.live and flow.response and report.attempts[1:] and flow.is_replay != "response":
            flow.response.timestamp_end = time()  # mitmproxy knows only when the first attempt ended.
        if report.repairs or report.errors or report.warnings:
            _failures.add(report)
            _log(report, "toolmend (observing)" if observing else "toolmend")
        if settings and settings.report_file:
            _append(settings.report_file, flow, part)


class _Notice(NamedTuple):
    marker: str = ""
    comment: str = ""


def mark(flow: http.HTTPFlow, report: Json, earlier: Any) -> None:
    """Set the mark and the comment that pick a flow out in mitmweb's and mitmproxy's lists.

    What stands on the flow is the user's own, and stays, unless the flow's `earlier` report put it there.
    """
    new = _notice(report)
    try:
        old = _notice(earlier)
    except (KeyError, TypeError):
        old = _Notice()
    if flow.marked in ("", old.marker):
        flow.marked = new.marker
    if flow.comment in ("", old.comment):
        flow.comment = new.comment


def _notice(report: Json) -> _Notice:
    rules = ", ".join(dict.fromkeys(each["rule"] for each in report["repairs"]))
    errors = report["errors"]
    if not rules and not errors:
        return _Notice()
    parts = []
    marker = ":wrench:"
    if rules and "observed" in report:
        marker = ":eyes:"
        parts.append(f"would mend: {rules}")
    elif rules:
        parts.append(f"mended: {rules}")
    if errors:
        marker = ":warning:"
        found = f"{len(errors)} errors, first" if len(errors) > 1 else "an error"
        parts.append(f"found {found}: {errors[0]}")
    return _Notice(marker, printable(f"toolmend {'; '.join(parts)}"))


def _joined(first: Json, second: Json) -> Json:
    notes = {key: first[key] + second[key] for key in ("errors", "warnings", "repairs", "problems")}
    base = second if second["protocol"] else first
    return base | notes | {"valid": not notes["errors"]}


def _log(report: Report, lead: str) -> None:
    lowest = _lowest_level_read()
    highest = logging.WARNING if report.errors or report.warnings else logging.INFO
    if lowest > highest:
        return
    for kind, line in report.lines():
        logger.log(logging.INFO if kind == "repair" else logging.WARNING, "%s %s", lead, line)
    if report.protocol == "oauth":
        for warning in report.warnings:
            logger.warning("toolmend: %s", printable(warning))


def _lowest_level_read() -> int:
    """mitmproxy lets every record through to its handlers, so only their levels say what is read."""
    levels = []
    source: logging.Logger | None = logger
    while source:
        levels += [each.level for each in source.handlers if not misc.is_legacy_log_handler(each)]
        source = source.parent
    return min(levels, default=logging.NOTSET)


def _append(file: Path, flow: http.HTTPFlow, report: Json) -> None:
    where = {
        "time": flow.request.timestamp_start,
        "duration_seconds": duration_of(flow),
        "host": flow.request.pretty_host,
        "path": flow.request.path.partition("?")[0],
    }
    try:
        # It is opened each time, so that it can be rotated.
        disk.append(file, f"{printable_json(where | report)}\n".encode())
    except OSError as error:
        disk.log_failure(file, error)


def printable_json(document: Json) -> str:
    """JSON may hold direction marks and some control characters as they are, and a terminal would obey them."""
    text = jsonio.text(document)
    if not text.isprintable():
        text = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)
    return text
