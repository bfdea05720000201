"""Take the gateway's key out of a reply before anything else reads it, so that nothing can pass it on."""

from mitmproxy import http

from toolmend.bridge.exchange import GatewayExchange
from toolmend.calls import LimitExceeded
from toolmend.credentials import Secrets, StreamRedactor
from toolmend.mend.compression import LARGEST_DECODED
from toolmend.proxy import endpoints
from toolmend.proxy.gateway.keys import presented
from toolmend.proxy.gateway.passing import PassedRequest
from toolmend.proxy.messages import decoded, hide_in_head, set_body
from toolmend.report import Kind

_SHORTEST_KEY = 8
_SHORTEST_WITHOUT_DIGITS = 16


def secrets_of(request: http.Request, protocol: str) -> Secrets:
    """The key of a request that the gateway has addressed, unless it is as short as an ordinary word."""
    return Secrets(key.secret.encode() for key in presented(request, protocol) if len(key.secret) >= _SHORTEST_KEY)


class QuotedKey:
    """`request` has been given its key, and `asked` is the body that the client sent."""

    def __init__(self, exchange: GatewayExchange | PassedRequest, request: http.Request, asked: bytes) -> None:
        self._exchange = exchange
        self.secrets = secrets_of(request, exchange.protocol)
        # A model may have cause to write these, as in a file that it edits, and a changed value is a wrong call.
        self._in_answers = Secrets(key for key in self.secrets.forms if key not in asked and not _is_stand_in(key))

    @property
    def found(self) -> bool:
        return self.secrets.found or self._in_answers.found

    def in_stream(self) -> StreamRedactor | None:
        """For a reply with status 200."""
        if not self._in_answers:
            return None
        return StreamRedactor(self._in_answers)

    def hide_in_flow(self, flow: http.HTTPFlow) -> None:
        """For a flow that has ended, and whose reply was held whole."""
        if flow.error:
            flow.error.msg = self.secrets.hide_text(flow.error.msg)
        if flow.response:
            hide_in_head(flow.response, self.secrets)
        if flow.response and flow.response.raw_content is not None:
            self.hide_in_body(flow.response)

    def hide_in_body(self, response: http.Response) -> None:
        """For a reply that was held whole. One that cannot be searched becomes an error."""
        secrets = self.secrets
        if response.status_code == 200:
            secrets = self._in_answers
        if not secrets:
            return
        try:
            body = decoded(response, LARGEST_DECODED)
        except (LimitExceeded, ValueError) as error:
            if not self._exchange.content_type:  # Translation gives an error of its own.
                self._withhold(response, f"the reply could not be decompressed: {error}")
            return
        safe = secrets.hide(body)
        if safe != body:
            set_body(response, safe)

    def _withhold(self, response: http.Response, cause: str) -> None:
        self._exchange.report.error(cause, Kind.UNREADABLE_BODY)
        status = response.status_code
        if status < 300:
            status = 502
        ours = endpoints.client_error(self._exchange.client, status, f"toolmend: {cause}")
        response.status_code = ours.status_code
        response.reason = ours.reason
        response.headers["content-type"] = ours.headers["content-type"]
        set_body(response, ours.raw_content or b"")


def _is_stand_in(key: bytes) -> bool:
    """Such as "not-needed", for a server that takes any key."""
    return len(key) < _SHORTEST_WITHOUT_DIGITS and not any(map(str.isdigit, key.decode()))
