"""Stand between a flow and each of mitmproxy's ways to save or print it.

A reply that is held whole has not been sent when the savers get it, and no hook runs when a flow is saved by hand.
So a hook cannot redact either. The writers themselves are wrapped instead, and given a redacted copy.

mitmproxy exits when it cannot write a flow or its log. Here that costs only what could not be written.
"""

import logging
from collections.abc import Callable
from copy import copy
from pkgutil import resolve_name
from typing import Any

from mitmproxy import ctx, http
from mitmproxy.flow import Flow
from mitmproxy.master import Master

from toolmend.jsonio import Json
from toolmend.proxy.compat import probe
from toolmend.proxy.disk import log_failure, make_private
from toolmend.proxy.recordings import har
from toolmend.proxy.recordings.appending import RecordingStream
from toolmend.proxy.recordings.redaction import redact_query
from toolmend.proxy.recordings.signin_pages import is_llm_request

type SafeCopy = Callable[[http.HTTPFlow], http.HTTPFlow]

_HAR_ENTRY = "addons.savehar.SaveHar.flow_entry"

# mitmproxy's own functions, by their dotted names. Wrapping again starts from these, so wrappers never pile up.
_originals: dict[str, Any] = {}


def guard(master: Master, safe_copy: SafeCopy) -> None:
    """Wrap every saver that exists. That holds until the process ends, since open flows are saved last of all."""
    if probe.FLOW_REDACTION.works:
        _redact_flow_files("io.FlowWriter.add", safe_copy)
        _redact_flow_files("io.FilteredFlowWriter.add", safe_copy)
    if probe.HAR_REDACTION.works:
        _replace(_HAR_ENTRY, lambda saver, flow, servers_seen: har_entry(safe_copy(flow), servers_seen))
    if probe.PRINT_REDACTION.works:
        _redact_printed_flows(safe_copy)
    if probe.HAR_READING.works:
        _replace("io.io.request_to_flow", har.flow_from)
    if probe.FULL_DISK.works:
        _survive_a_full_disk(master)


def har_entry(flow: http.HTTPFlow, servers_seen: Any) -> Json:
    from mitmproxy.addons.savehar import SaveHar

    return har.extended(_original(_HAR_ENTRY)(SaveHar(), flow, servers_seen), flow)


def _original(name: str) -> Any:
    if name not in _originals:
        _originals[name] = resolve_name(f"mitmproxy.{name}")
    return _originals[name]


def _replace(name: str, replacement: Callable[..., Any]) -> None:
    _original(name)
    owner, _, attribute = name.rpartition(".")
    setattr(resolve_name(f"mitmproxy.{owner}"), attribute, replacement)


def _redact_flow_files(name: str, safe_copy: SafeCopy) -> None:
    def add(writer: Any, flow: Flow) -> None:
        make_private(writer.fo)
        if isinstance(flow, http.HTTPFlow):
            flow = safe_copy(flow)
        _original(name)(writer, flow)

    _replace(name, add)


def _redact_printed_flows(safe_copy: SafeCopy) -> None:
    name = "addons.dumper.Dumper.echo_flow"

    def echo_flow(dumper: Any, flow: http.HTTPFlow) -> None:
        if ctx.options.flow_detail > 1:
            flow = safe_copy(flow)
        elif "?" in flow.request.path:  # Only the URL is printed.
            flow = copy(flow)
            flow.request = _with_safe_query(flow, safe_copy)
        _original(name)(dumper, flow)

    _replace(name, echo_flow)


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


def _survive_a_full_disk(master: Master) -> None:
    _replace("addons.save.Save.maybe_rotate_to_new_file", _rotate)
    _replace("addons.save.Save.save_flow", _save_flow)
    _replace("addons.savehar.SaveHar.done", _save_har)
    _replace("addons.termlog.TermLogHandler.emit", _emit)
    saver = master.addons.get("save")
    if saver:
        _take_over_file(saver)


def _take_over_file(saver: Any) -> None:
    """The one that mitmproxy streams flows to, if there is one."""
    if saver.stream and not isinstance(saver.stream.fo, RecordingStream):
        make_private(saver.stream.fo)
        saver.stream.fo = RecordingStream(saver.stream.fo)


def _rotate(saver: Any) -> None:
    _original("addons.save.Save.maybe_rotate_to_new_file")(saver)
    _take_over_file(saver)


def _save_flow(saver: Any, flow: Flow) -> None:
    """A file of a new period that cannot be opened leaves a path but no stream, and is tried again."""
    saver.active_flows.discard(flow)
    if not saver.current_path or not ctx.options.save_stream_file:
        return
    try:
        _rotate(saver)
    except OSError as error:
        log_failure(ctx.options.save_stream_file, error)
    if saver.stream:
        saver.stream.add(flow)


def _save_har(saver: Any) -> None:
    try:
        _original("addons.savehar.SaveHar.done")(saver)
    except OSError as error:
        log_failure(ctx.options.hardump, error)


def _emit(handler: logging.Handler, record: logging.LogRecord) -> None:
    """The log may be on the full disk too. A closed pipe still ends the proxy, as it does any program."""
    try:
        _original("addons.termlog.TermLogHandler.emit")(handler, record)
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):
            raise
