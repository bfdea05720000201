"""Stand between a flow and each of mitmproxy's ways to save or print it.

A reply that is held whole has not been sent when the savers get it, and no hook runs when a flow is saved by hand.
So a hook cannot redact either. The writers themselves are wrapped instead, and given a redacted copy.

mitmproxy exits when it cannot write a flow or its log. Here that costs only what could not be written.
"""

import logging
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import IO, Any

import mitmproxy.io.io
from mitmproxy import ctx, http
from mitmproxy.addons.dumper import Dumper
from mitmproxy.addons.save import Save
from mitmproxy.addons.savehar import SaveHar
from mitmproxy.addons.termlog import TermLogHandler
from mitmproxy.flow import Flow
from mitmproxy.io import FilteredFlowWriter, FlowWriter

from toolmend.jsonio import Json
from toolmend.proxy.flows import har
from toolmend.proxy.flows.appending import PRIVATE, RecordingStream, log_failure
from toolmend.proxy.flows.redaction import redact_query
from toolmend.proxy.flows.signin_pages import is_llm_request

_ORIGINAL_ADD: dict[Any, Any] = {writer: writer.add for writer in (FlowWriter, FilteredFlowWriter)}
_ORIGINAL_ENTRY, _ORIGINAL_ECHO = SaveHar.flow_entry, Dumper.echo_flow
_ORIGINAL_ROTATE = Save.maybe_rotate_to_new_file
_ORIGINAL_HAR_DONE: Callable[[SaveHar], None] = SaveHar.done
_ORIGINAL_EMIT = TermLogHandler.emit


def guard(safe_copy: Callable[[http.HTTPFlow], http.HTTPFlow]) -> None:
    """It holds until the process ends, since open flows are saved after every addon is done."""

    def adding(original: Any) -> Any:
        def add(writer: Any, flow: Any) -> None:
            make_private(writer.fo)
            original(writer, safe_copy(flow) if isinstance(flow, http.HTTPFlow) else flow)

        return add

    def flow_entry(saver: SaveHar, flow: http.HTTPFlow, servers_seen: Any) -> Json:
        return har_entry(safe_copy(flow), servers_seen)

    def echo_flow(dumper: Dumper, flow: http.HTTPFlow) -> None:
        if ctx.options.flow_detail > 1:
            flow = safe_copy(flow)
        elif b"?" in flow.request.data.path:  # Only the URL is printed.
            flow = copy(flow)
            flow.request = _with_safe_query(flow, safe_copy)
        _ORIGINAL_ECHO(dumper, flow)

    for writer, original in _ORIGINAL_ADD.items():
        writer.add = adding(original)
    for owner, name, replacement in (
        (SaveHar, "flow_entry", flow_entry),
        (Dumper, "echo_flow", echo_flow),
        (mitmproxy.io.io, "request_to_flow", har.flow_from),
        (Save, "maybe_rotate_to_new_file", _rotate),
        (Save, "save_flow", _save_flow),
        (SaveHar, "done", _save_har),
        (TermLogHandler, "emit", _emit),
    ):
        setattr(owner, name, replacement)


def take_over_file(saver: Any) -> None:
    """The one that mitmproxy streams flows to, if there is one."""
    if saver.stream and not isinstance(saver.stream.fo, RecordingStream):
        make_private(saver.stream.fo)
        saver.stream.fo = RecordingStream(saver.stream.fo)


def _rotate(saver: Save) -> None:
    _ORIGINAL_ROTATE(saver)
    take_over_file(saver)


def _save_flow(saver: Save, flow: Flow) -> None:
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


def _save_har(saver: SaveHar) -> None:
    try:
        _ORIGINAL_HAR_DONE(saver)
    except OSError as error:
        log_failure(ctx.options.hardump, error)


def _emit(handler: TermLogHandler, record: logging.LogRecord) -> None:
    """The log may be on the full disk too. A closed pipe still ends the proxy, as it does any program."""
    try:
        _ORIGINAL_EMIT(handler, record)
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):
            raise


def _with_safe_query(flow: http.HTTPFlow, safe_copy: Callable[[http.HTTPFlow], http.HTTPFlow]) -> http.Request:
    """It reads no reply and no prompt, which may be large."""
    if is_llm_request(flow.request):
        redact_query(request := flow.request.copy())
        return request
    unanswered = copy(flow)
    unanswered.response = unanswered.websocket = None
    return safe_copy(unanswered).request


def har_entry(flow: http.HTTPFlow, servers_seen: Any) -> Json:
    return har.extended(_ORIGINAL_ENTRY(SaveHar(), flow, servers_seen), flow)


def make_private(stream: IO[bytes]) -> None:
    """Only a file that was just created or emptied: not a device, nor one that is appended to."""
    with suppress(OSError):
        status = os.fstat(stream.fileno())
        if stat.S_ISREG(status.st_mode) and not status.st_size:
            os.chmod(stream.name, PRIVATE)
