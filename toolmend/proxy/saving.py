"""Keep credentials out of the flows that are saved or printed."""

from typing import Any
from weakref import WeakSet

from mitmproxy import http

from toolmend.proxy import redaction
from toolmend.proxy.relay import Relay


class Saving:
    """`keeping` says whether anything will look at a flow's bodies once they have been sent."""

    def __init__(self) -> None:
        self.saving = self.keeping = False
        self._open: WeakSet[http.HTTPFlow] = WeakSet()

    def configure(self, master: Any) -> None:
        def is_set(name: str) -> bool:
            return name in master.options and bool(getattr(master.options, name))

        self.saving = is_set("save_stream_file") or is_set("hardump")
        self.keeping = self.saving or is_set("store_streamed_bodies") or master.addons.get("view") is not None

    def request(self, flow: http.HTTPFlow) -> None:
        """First of all, for every flow."""
        if self.saving:
            self._open.add(flow)

    def response_started(self, flow: http.HTTPFlow) -> None:
        """For a flow that is no LLM exchange and whose reply no other stage wants."""
        response = flow.response
        if response and response.raw_content is None and not response.stream and response.status_code != 101:
            # Other event streams must not be buffered. And a secret can be taken out only once it has been sent.
            is_events = "event-stream" in response.headers.get("content-type", "")
            if is_events or (self.saving and redaction.may_hold_secrets(flow.request, response)):
                response.stream = Relay(None, keep=self.saving)

    def end(self, flow: http.HTTPFlow) -> None:
        """Last of all, for every flow, from the `response` or the `error` hook."""
        response = flow.response
        self._open.discard(flow)
        if self.saving:
            if response and isinstance(response.stream, Relay):
                response.raw_content = b"".join(response.stream.sent)
            redaction.redact_request(flow.request)
            if response and (response.stream or not flow.live):
                redaction.redact_response(flow.request, response)
        elif not self.keeping:
            redaction.redact_query(flow.request)  # mitmdump prints the URL next.

    def done(self) -> None:
        """Flows that are still open at shutdown get saved too."""
        for flow in self._open:
            redaction.redact_flow(flow)
