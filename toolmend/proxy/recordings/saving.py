"""Keep credentials out of the flows that are saved or printed, and other people out of the files."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mitmproxy import ctx, http
from mitmproxy.exceptions import OptionsError
from mitmproxy.master import Master

from toolmend.proxy.compat import misc, probe, savers
from toolmend.proxy.disk import make_private
from toolmend.proxy.recordings.redaction import redacted_copy
from toolmend.proxy.recordings.signin_pages import SignInPages
from toolmend.proxy.relay import Relay
from toolmend.proxy.settings import LiveRules
from toolmend.report import printable

logger = logging.getLogger(__name__)

_LONGEST_HELD = 1 << 20


class _Output(NamedTuple):
    """An option that makes mitmproxy write flows, the value that turns it off, and the redaction that it needs."""

    option: str
    off: Any
    redaction: probe.Feature


_OUTPUTS = (
    _Output("save_stream_file", None, probe.FLOW_REDACTION),
    _Output("hardump", "", probe.HAR_REDACTION),
    _Output("flow_detail", 0, probe.PRINT_REDACTION),
)


class Saving:
    """`keeping` says whether anything will look at a flow's bodies once they have been sent."""

    def __init__(self) -> None:
        self.keeping = False
        self._others_edit = False
        self._har = ""
        self._rules: LiveRules | None = None
        self._sign_in_pages = SignInPages()

    def configure(self, master: Master) -> None:
        probe.warn_of_missing()
        savers.guard(master, self._safe_copy)
        _refuse_unredacted_output(master)
        self._har = _option(master, "hardump") or ""
        is_saved = self._har or _option(master, "save_stream_file") or _option(master, "store_streamed_bodies")
        self.keeping = bool(is_saved) or misc.has_flow_list(master)
        has_other_scripts = len(_option(master, "scripts") or ()) > 1
        self._others_edit = has_other_scripts or bool(_option(master, "modify_body") or _option(master, "intercept"))

    def running(self) -> None:
        """mitmproxy opens the file of `save_stream_file` at once, so it is named only when start-up has succeeded."""
        if not ctx.options.toolmend_record:
            return
        try:
            ctx.options.update(save_stream_file=ctx.options.toolmend_record)
        except OptionsError as error:
            logger.error("toolmend: %s", printable(str(error)))

    def use_rules(self, rules: LiveRules) -> None:
        """They name sign-in hosts."""
        self._rules = rules

    def response_started(self, flow: http.HTTPFlow) -> None:
        """For a flow that is no LLM exchange. mitmproxy would hold all of an endless reply, or of a download."""
        response = flow.response
        if not flow.live or not response or response.raw_content is not None or response.stream:
            return
        length = response.headers.get("content-length", "")
        kind = response.headers.get("content-type", "")
        is_long = response.status_code in (200, 206) and (not length.isdecimal() or int(length) > _LONGEST_HELD)
        if "event-stream" in kind or "ndjson" in kind or (is_long and not self._others_edit):
            response.stream = Relay(None, keep=True) if self.keeping else True
            if not length and response.is_http2 and flow.request.is_http11 and flow.request.method != "HEAD":
                response.headers["transfer-encoding"] = "chunked"  # Else a break would look like the end.

    def end(self, flow: http.HTTPFlow) -> None:
        """Last of all, for every flow, from the `response` or the `error` hook."""
        if self.keeping and flow.response and isinstance(flow.response.stream, Relay):
            flow.response.raw_content = b"".join(flow.response.stream.sent)

    def done(self) -> None:
        """mitmproxy writes the HAR file next, and keeps the mode of one that is there."""
        file = Path(self._har).expanduser()
        if self._har not in ("", "-") and not file.is_fifo():
            with suppress(OSError), file.open("wb") as stream:
                make_private(stream)

    def _safe_copy(self, flow: http.HTTPFlow) -> http.HTTPFlow:
        providers = self._rules.mender.book.providers.values() if self._rules else ()
        return redacted_copy(flow, sign_in=self._sign_in_pages.include(flow, providers))


def _option(master: Master, name: str) -> Any:
    """None for one that this program does not have."""
    return getattr(master.options, name, None)


def _refuse_unredacted_output(master: Master) -> None:
    """An error in the log stops start-up. Later it does not, so the option is turned off too."""
    for output in _OUTPUTS:
        if _option(master, output.option) and not output.redaction.works:
            logger.error("toolmend: %s is refused, since credentials could not be taken out", output.option)
            master.options.update(**{output.option: output.off})
    if misc.has_flow_list(master) and not (probe.FLOW_REDACTION.works and probe.HAR_REDACTION.works):
        logger.error("toolmend: flows that are saved by hand would keep their credentials; use mitmdump")
