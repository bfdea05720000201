"""A model that answers from recordings, for the proxy and for a client in process."""

import logging
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from mitmproxy import http

from toolmend.bridge.exchange import client_protocol
from toolmend.mend.mender import Mender
from toolmend.proxy.endpoints import client_error
from toolmend.proxy.exchange import FlowExchange
from toolmend.proxy.recordings.compare import mender_for
from toolmend.proxy.recordings.files import FlowFile
from toolmend.proxy.recordings.match_rules import MatchRules
from toolmend.proxy.recordings.matching import Candidate, RecordingIndex, normalized
from toolmend.proxy.recordings.paths import UnreadableFlows, flow_files
from toolmend.proxy.recordings.recording import UnknownRecording
from toolmend.report import Report, printable

logger = logging.getLogger(__name__)

_OF_THE_OLD_CONNECTION = ("transfer-encoding", "connection", "keep-alive", "alt-svc")


class _Recorded(NamedTuple):
    """`mender` is set if the flow's file has a folder of rules of its own."""

    flow: http.HTTPFlow
    mender: Mender | None


class OfflineModel:
    """`damage` has a line for each file that could be read only in part. Raises UnreadableFlows."""

    def __init__(self, paths: Iterable[Path], mender: Mender, rules: MatchRules) -> None:
        self.damage: list[str] = []
        self.recorded: dict[http.HTTPFlow, _Recorded] = {}
        candidates = []
        for file in (file for path in paths for file in flow_files(path.expanduser())):
            for_file = mender_for(file, mender)
            own_rules = for_file if for_file.book is not mender.book else None
            saved = read_cached(file)
            if saved.damage:
                self.damage.append(f"{saved.damage}; the whole flows are served")
            for number, flow in enumerate(saved.http_flows, 1):
                if (flow.response or flow.error) and not flow.websocket:
                    asked = normalized(flow)
                    self.recorded[asked] = _Recorded(flow, own_rules)
                    candidates.append(Candidate(asked, f"exchange {number} of {file.name}"))
        self.index = RecordingIndex(candidates, rules)

    def answer(self, flow: http.HTTPFlow, found: http.HTTPFlow, mender: Mender, observing: bool) -> Report | None:
        """Give `flow` the reply of `found`, which is one of `recorded`. The report, if any, is to be published."""
        recorded = self.recorded[found]
        try:
            return _answer(flow, recorded.flow.copy(), recorded.mender or mender, observing)
        except UnknownRecording as error:
            flow.response = _error(found.request, 502, f"toolmend has this request on record, but {error}")
            return None

    def refusal(self, asked: http.Request, status: int = 404) -> http.Response:
        """Clients do not retry a 404."""
        miss = self.index.why_not(asked)
        what = f"{asked.method} {asked.path.partition('?')[0]}"
        return _error(asked, status, f"toolmend has no recording of {what}: {miss.cause}", miss.texts)


def read_cached(file: Path) -> FlowFile:
    """Each test of a suite may load the same files."""
    try:
        return _parsed(file, file.read_bytes())
    except OSError as error:
        raise UnreadableFlows(f"{file}: {error.strerror}") from None


_parsed = lru_cache(maxsize=256)(FlowFile.parse)


def _answer(flow: http.HTTPFlow, saved: http.HTTPFlow, mender: Mender, observing: bool) -> Report | None:
    """The live flow becomes the saved one, mended by today's rules, so it can be saved again."""
    response = saved.response
    if not response or response.raw_content is None:
        cause = f"it failed: {saved.error.msg}" if saved.error else "its reply was streamed and not kept"
        raise UnknownRecording(cause)
    exchange = FlowExchange.begin(saved, mender, observing=observing) if saved.request.method == "POST" else None
    if exchange:
        exchange.end(saved)
        exchange.record(flow)
        saved.request.http_version = flow.request.http_version
        flow.request = saved.request
    for name in _OF_THE_OLD_CONNECTION:
        response.headers.pop(name, None)
    unfinished = exchange.unfinished if exchange else bool(saved.error)
    # A body that stops short of its length breaks off for the client, as it did when it was recorded.
    response.headers["content-length"] = str(len(response.raw_content) + unfinished)
    if unfinished and not flow.request.is_http2:
        response.headers["connection"] = "close"
    response.http_version = "HTTP/1.1"
    flow.response = response
    return exchange.report if exchange else None


def _error(request: http.Request, status: int, message: str, texts: tuple[str, ...] = ()) -> http.Response:
    """Only the client gets `texts`, since the log holds no message text."""
    logger.warning("%s", printable(message))
    if texts:
        message = "\n".join([f"{message} (- recorded, + now)", *texts])
    return client_error(client_protocol(request.path) or "", status, message)
