"""Sign-ins, token exchanges and scope errors, as mitmproxy sees them."""

from mitmproxy import http

from toolmend.mend.mender import Mender
from toolmend.oauth.scopes import widen
from toolmend.report import Report


class SignIns:
    """Gets every flow that is no LLM exchange. A report that it returns is published."""

    def request(self, flow: http.HTTPFlow, mender: Mender, *, observing: bool) -> Report | None:
        request = flow.request
        if request.method != "GET" or "scope=" not in request.path:
            return None
        path, report = widen(request.pretty_host, request.path, mender.providers)
        if not observing:
            request.path = path
        return report

    def wants_reply(self, flow: http.HTTPFlow) -> bool:
        """Whether the reply, whose headers have come, must be held whole for `response`."""
        return False

    def response(self, flow: http.HTTPFlow, mender: Mender, *, observing: bool) -> Report | None:
        return None
