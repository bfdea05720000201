"""Stand between a flow and each of mitmproxy's ways to save or print it.

A reply that is held whole has not been sent when the savers get it, and no hook runs when a flow is saved by hand.
So a hook cannot redact either. The writers themselves are wrapped instead, and given a redacted copy.

The file that flows are streamed to is a `Recorder`, in place of mitmproxy's, which would overwrite anything.
mitmproxy also exits when it cannot write a flow or its log. Here that costs only what could not be written.
"""

import logging
import os
from collections.abc import Callable
from copy import copy
from datetime import datetime
from pathlib import Path
from typing import Any

from mitmproxy import ctx, flowfilter, http
from mitmproxy.flow import Flow
from mitmproxy.master import Master

from toolmend.proxy.compat import probe
from toolmend.proxy.compat.misc import HAR_ENTRY, original, patch
from toolmend.proxy.disk import log_failure, make_private
from toolmend.proxy.recordings import har
from toolmend.proxy.recordings.redaction import redact_query
from toolmend.proxy.recordings.signin_pages import is_llm_request
from toolmend.report import printable

logger = logging.getLogger(__name__)

type SafeCopy = Callable[[http.HTTPFlow], http.HTTPFlow]


def guard(master: Master, safe_copy: SafeCopy) -> None:
    """Wrap every saver that exists. That holds until the process ends, since open flows are saved last of all."""
    if probe.FLOW_REDACTION.works:
        _redact_flow_files("io.FlowWriter.add", safe_copy)
        _redact_flow_files("io.FilteredFlowWriter.add", safe_copy)
    if probe.HAR_REDACTION.works:
        patch(HAR_ENTRY, lambda saver, flow, servers_seen: har.entry_for(safe_copy(flow), servers_seen))
    if probe.PRINT_REDACTION.works:
        _redact_printed_flows(safe_copy)
    if probe.HAR_READING.works:
        patch("io.io.request_to_flow", har.flow_from)
    if probe.FULL_DISK.works:
        _take_over_writing(master, safe_copy)


def _redact_flow_files(name: str, safe_copy: SafeCopy) -> None:
    def add(writer: Any, flow: Flow) -> None:
        make_private(writer.fo)
        if isinstance(flow, http.HTTPFlow):
            flow = safe_copy(flow)
        original(name)(writer, flow)

    patch(name, add)


def _redact_printed_flows(safe_copy: SafeCopy) -> None:
    name = "addons.dumper.Dumper.echo_flow"

    def echo_flow(dumper: Any, flow: http.HTTPFlow) -> None:
        if ctx.options.flow_detail > 1:
            flow = safe_copy(flow)
        elif "?" in flow.request.path:  # Only the URL is printed.
            flow = copy(flow)
            flow.request = _with_safe_query(flow, safe_copy)
        original(name)(dumper, flow)

    patch(name, echo_flow)


def _with_safe_query(flow: http.HTTPFlow, safe_copy: SafeCopy) -> http.Request:
    """It reads no reply and no prompt, which may be large."""
    if is_llm_request(flow.request):
        request = flow.request.copy()
        redact_query(request)
        return request
    unanswered = copy(flow)
    unanswered.response = None
    unanswered.websocket = None
    return safe_copy(unanswered).request


class _Stream:
    """Stands for the writer that mitmproxy streams flows to, whose filter is `flt` and whose file is `fo`."""

    def __init__(self, path: str, flt: Any, safe_copy: SafeCopy) -> None:
        from toolmend.proxy.recordings.recorder import Recorder  # Most proxies never record, and start sooner.

        Path(path).parent.mkdir(parents=True, exist_ok=True)
        self.fo = Recorder(Path(path), append=ctx.options.save_stream_file.startswith("+"))
        self.flt = flt
        self.safe_copy = safe_copy

    def add(self, flow: Flow) -> None:
        if self.flt and not flowfilter.match(self.flt, flow):
            return
        if isinstance(flow, http.HTTPFlow):
            flow = self.safe_copy(flow)
        self.fo.add(flow)


def _take_over_writing(master: Master, safe_copy: SafeCopy) -> None:
    patch("addons.save.Save.maybe_rotate_to_new_file", lambda saver: _rotate(saver, safe_copy))
    patch("addons.save.Save.save_flow", _save_flow)
    patch("addons.savehar.SaveHar.done", _save_har)
    patch("addons.termlog.TermLogHandler.emit", _emit)
    saver = master.addons.get("save")
    if saver and isinstance(saver.stream, _Stream):
        saver.stream.safe_copy = safe_copy  # The script may have been loaded again.
    elif saver and saver.stream:
        _take_over_file(saver, safe_copy)


def _take_over_file(saver: Any, safe_copy: SafeCopy) -> None:
    """mitmproxy opens the file of -w before it loads a script. It is closed last, so that a pipe stays open."""
    with saver.stream.fo:
        try:
            saver.stream = _Stream(saver.current_path, saver.filt, safe_copy)
        except OSError as error:
            saver.stream = saver.current_path = None
            logger.error("toolmend: %s", printable(str(error)))


def _rotate(saver: Any, safe_copy: SafeCopy) -> None:
    """The file's name may hold the time, as for strftime. Raises OSError."""
    path = datetime.today().strftime(os.path.expanduser(ctx.options.save_stream_file.removeprefix("+")))
    if path == saver.current_path:
        return
    if saver.stream:
        saver.stream.fo.close()
        saver.stream = None
    saver.stream = _Stream(path, saver.filt, safe_copy)
    saver.current_path = path


def _save_flow(saver: Any, flow: Flow) -> None:
    """A file of a new period that cannot be opened leaves a path but no stream, and is tried again."""
    saver.active_flows.discard(flow)
    if not saver.current_path or not ctx.options.save_stream_file:
        return
    try:
        saver.maybe_rotate_to_new_file()
    except OSError as error:
        log_failure(ctx.options.save_stream_file, error)
    if saver.stream:
        saver.stream.add(flow)


def _save_har(saver: Any) -> None:
    try:
        original("addons.savehar.SaveHar.done")(saver)
    except OSError as error:
        log_failure(ctx.options.hardump, error)


def _emit(handler: logging.Handler, record: logging.LogRecord) -> None:
    """The log may be on the full disk too. A closed pipe still ends the proxy, as it does any program."""
    try:
        original("addons.termlog.TermLogHandler.emit")(handler, record)
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):
            raise
