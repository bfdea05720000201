"""Embeddings: routed by their model's name like any request, with nothing to mend or translate."""

from mitmproxy import http

from toolmend import jsonio
from toolmend.bridge.routes import Refused, Routes
from toolmend.report import Report
from toolmend.wire.chat import CHAT
from toolmend.wire.responses import RESPONSES

PATH = "/v1/embeddings"


class PassedRequest:
    """`request` goes to `url`. Raises Refused."""

    client = CHAT.name
    protocol = CHAT.name
    content_type = ""

    def __init__(self, routes: Routes, client_url: str, body: bytes) -> None:
        document = jsonio.parsed(body)
        if not isinstance(document, dict):
            raise Refused(400, "The request's body is not a JSON object.")
        self.body = body
        self.asked_model = jsonio.string(document, "model")
        self.upstream, self.model = routes.find(self.asked_model)
        if not {CHAT.name, RESPONSES.name} & set(self.upstream.protocols):
            raise Refused(404, f"{self.upstream.name} speaks {self.upstream.protocols[0]}, which has no {PATH}.")
        self.url = self.upstream.url + PATH.removeprefix("/v1")
        self.request = jsonio.dumps(document | {"model": self.model})
        self.report = Report()
        self._client_url = client_url

    def restore(self, request: http.Request) -> None:
        """Make the request the client's again, so that a recording answers the same client."""
        request.url = self._client_url
        request.content = self.body
