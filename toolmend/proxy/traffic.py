"""One LLM exchange as mitmproxy sees it: live, replayed by a client or a server, or read from a file."""

from dataclasses import replace

from mitmproxy import http

from toolmend.mend.mender import Mender
from toolmend.mend.refusals import HINT_HEADER
from toolmend.mend.shapes import Mending
from toolmend.proxy.bodies import body_of
from toolmend.proxy.marking import mark
from toolmend.proxy.recording import REPORT_KEY, Recording
from toolmend.proxy.relay import Relay, start_relay
from toolmend.report import Report


class Traffic:
    """With `keep`, the flow holds both the repaired bodies and the original ones, from its request on."""

    def __init__(
        self, exchange: Mending, original: bytes, saved: Recording | None, observing: bool, keep: bool
    ) -> None:
        self.exchange = exchange
        self.relay: Relay | None = None
        self._observing, self._keep = observing, keep
        self._recording = saved or Recording(original)

    @classmethod
    def begin(
        cls, flow: http.HTTPFlow, mender: Mender, *, observing: bool = False, keep: bool = False
    ) -> "Traffic | None":
        """Mend the flow's request. A flow that was mended before starts again from its original."""
        request, saved = flow.request, Recording.of(flow)
        headers = {name.lower(): value for name, value in request.headers.fields}
        current = body_of(request) if b"content-encoding" in headers else request.raw_content or b""
        path, host = request.path, request.pretty_host
        # AWS Signature Version 4 covers the body and some headers.
        signed = headers.get(b"authorization", b"").startswith(b"AWS4-") or "x-amz-signature=" in path.lower()
        recording = saved or Recording(current, provider=_forced(mender))
        provider = recording.provider if not _forced(mender) and recording.provider in mender.book.providers else ""
        url = f"//[{host}]{path}" if ":" in host else f"//{host}{path}"
        if not (exchange := mender.exchange(url, recording.request, signed=signed, provider=provider)):
            return None
        if recording.provider and recording.provider not in mender.book.providers:
            exchange.report.warn(f"it was recorded with the rules of '{recording.provider}', which are not loaded")
        if not observing and not signed:
            if exchange.request != current:
                request.content = exchange.request
            if exchange.mends_reply and headers.get(b"accept-encoding") != b"identity":
                request.headers["accept-encoding"] = "identity"
        if saved and not flow.response:
            recording = Recording(saved.request, gateway_path=saved.gateway_path, provider=saved.provider)
        traffic = cls(exchange, recording.request, recording, observing, keep or saved is not None)
        traffic.record(flow)
        return traffic

    @classmethod
    def through_gateway(cls, crossing: Mending, path: str, original: bytes, *, keep: bool) -> "Traffic":
        """For a flow that the gateway has addressed to its upstream. `path` and `original` are the client's."""
        return cls(crossing, original, Recording(original, gateway_path=path), False, keep)

    def record(self, flow: http.HTTPFlow) -> None:
        """Put the originals so far in the flow, which may be saved at any moment."""
        if self._keep:
            self._recording.save(flow)

    def response_started(self, flow: http.HTTPFlow) -> None:
        assert flow.response
        response = flow.response
        if response.raw_content is not None or not flow.live:
            return  # It comes from a file, and mitmproxy does not stream those.
        content_type = response.headers.get("content-type", "")
        if response.status_code >= 400 or ("json" in content_type and "content-length" in response.headers):
            return  # An error or a document is mended whole.
        self.relay = start_relay(flow, self.exchange, observing=self._observing, keep=self._keep)
        if self._keep:
            chunks = self.relay.received if self.exchange.mends_reply and response.status_code == 200 else None
            self._recording = replace(self._recording, reply=chunks, content_type=content_type, ending="abandoned")
            self.record(flow)

    def end(self, flow: http.HTTPFlow) -> None:
        if self.relay:
            self.relay.break_off()
            if self._keep and flow.response:
                flow.response.raw_content = b"".join(self.relay.sent)
                ending = "abandoned" if flow.error else "whole"
                self._recording = replace(self._recording, reply=self.relay.received or None, ending=ending)
        elif flow.response and flow.response.raw_content is not None:
            self._mend_stored(flow.response)
        self.record(flow)

    def _mend_stored(self, response: http.Response) -> None:
        recording, current, headers = self._recording, body_of(response), response.headers
        chunks = [current] if recording.reply is None else recording.reply
        labelled = headers.get("content-type", "")
        content_type = labelled if recording.content_type is None else recording.content_type
        if self._keep:
            self._recording = replace(recording, reply=chunks, content_type=content_type)
        wanted = {"content-type": content_type}
        if response.status_code >= 400:
            upstream = {name.lower(): value for name, value in headers.items()} | wanted
            if recording.reply is not None and upstream.pop(HINT_HEADER, None) and not self._observing:
                del headers[HINT_HEADER]
            error = self.exchange.mend_error(response.status_code, upstream, b"".join(chunks))
            body, wanted = error.body, {**wanted, **error.headers}
        elif response.status_code == 200 and (stream := self.exchange.reply_stream(content_type)):
            body, last = b"".join(map(stream.feed, chunks)), stream.close()
            body += last if recording.ending == "whole" else b""
            wanted["content-type"] = self.exchange.content_type or content_type
        else:
            body = b"".join(chunks)
        if not self._observing:
            if wanted != {"content-type": labelled}:
                headers.update(wanted)
            if body != current:
                response.content = body


def mend_again(flow: http.HTTPFlow, mender: Mender) -> Report | None:
    """Mend a saved flow in place, from its originals. None means that it is no LLM exchange."""
    if flow.request.method != "POST" or not (traffic := Traffic.begin(flow, mender, keep=True)):
        return None
    traffic.end(flow)
    report = traffic.exchange.report
    mark(flow, plain := report.to_json(), flow.metadata.get(REPORT_KEY))
    flow.metadata[REPORT_KEY] = plain
    return report


def _forced(mender: Mender) -> str:
    return mender._forced or ""
