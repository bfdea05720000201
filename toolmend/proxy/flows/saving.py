"""Keep credentials out of the flows that are saved or printed, and other people out of the files."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from mitmproxy import http

from toolmend.proxy.compat import savers
from toolmend.proxy.flows.redaction import redacted_copy
from toolmend.proxy.flows.signin_pages import SignInPages
from toolmend.proxy.relay import Relay
from toolmend.proxy.settings import LiveRules

_LONGEST_HELD = 1 << 20


class Saving:
    """`keeping` says whether anything will look at a flow's bodies once they have been sent."""

    def __init__(self) -> None:
        self.keeping = self._others_edit = False
        self._har = ""
        self._rules: LiveRules | None = None
        self._sign_in_pages = SignInPages()

    def configure(self, master: Any) -> None:
        def option(name: str) -> Any:
            return getattr(master.options, name) if name in master.options else None

        self._har = option("hardump") or ""
        is_saved = option("save_stream_file") or self._har or option("store_streamed_bodies")
        self.keeping = bool(is_saved) or master.addons.get("view") is not None
        self._others_edit = bool(option("modify_body") or option("intercept") or (option("scripts") or ())[1:])
        savers.guard(self._safe_copy)
        if saver := master.addons.get("save"):
            savers.take_over_file(saver)

    def use_rules(self, rules: LiveRules) -> None:
        """They name sign-in hosts."""
        self._rules = rules

    def response_started(self, flow: http.HTTPFlow) -> None:
        """For a flow that is no LLM exchange. mitmproxy would hold all of an endless reply, or of a download."""
        response = flow.response
        if not flow.live or not response or response.raw_content is not None or response.stream:
            return
        length, kind = response.headers.get("content-length", ""), response.headers.get("content-type", "")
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
        if self._har not in ("", "-") and not (file := Path(self._har).expanduser()).is_fifo():
            with suppress(OSError), file.open("wb") as stream:
                savers.make_private(stream)

    def _safe_copy(self, flow: http.HTTPFlow) -> http.HTTPFlow:
        providers = self._rules.mender.book.providers.values() if self._rules else ()
        return redacted_copy(flow, sign_in=self._sign_in_pages.include(flow, providers))
