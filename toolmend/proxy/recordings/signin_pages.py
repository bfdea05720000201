"""Tell the flows of a sign-in from other traffic, since any value in them may be a credential."""

import re
from collections.abc import Iterable

from mitmproxy import http

from toolmend.cache import Cache
from toolmend.oauth.policy import is_sign_in
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.recording import came_by
from toolmend.rules.provider import Provider
from toolmend.wire.protocols import protocol_for

_HOSTS_BYTES = 1 << 19  # About 1,000 hosts.

_TOKEN_PATH = re.compile(r"(?:token|/device/code|:generateAccessToken|/revoke|tokeninfo)/?\Z", re.IGNORECASE)
_SIGN_IN_PATH = re.compile(r"/(?:authorize|oauth2?|log[-_]?in|sign[-_]?in|consent|callback)(?![^/.])", re.IGNORECASE)
_ASKS = re.compile(
    rb'(?:\A|&)[^=&\s]{0,40}(?:grant_type|client_id|passw(?:or)?d|user_code)[^=&\s]{0,40}=|"grant_?type"\s*:\s*"'
    rb'|name="passw',
    re.IGNORECASE,
)
_ANSWERS = re.compile(rb"""type=["']?password|"(?:access_?token|device_code)"\s*:\s*"|\Aaccess_token=""", re.IGNORECASE)


class SignInPages:
    """Remembers the hosts that were asked to authorize a client: their other pages belong to the sign-in too."""

    def __init__(self) -> None:
        self._hosts = Cache(_HOSTS_BYTES)

    def include(self, flow: http.HTTPFlow, providers: Iterable[Provider]) -> bool:
        request = flow.request
        response = flow.response
        if is_llm_request(request) or came_by(flow, "gateway"):
            return False
        host = request.pretty_host
        address = (host, request.port)
        if _is_authorization(request):
            self._hosts.put(address, True, len(host))
        kinds = "".join(each.headers.get("content-type", "") for each in (request, response) if each)
        return (
            signs_in(request)
            or came_by(flow, "sign_in")
            or is_sign_in(host, request.path, providers)
            or (bool(self._hosts.get(address)) and ("html" in kinds or "form" in kinds))
            or bool(_ANSWERS.search(body_of(response)))
        )


def is_llm_request(request: http.Request) -> bool:
    return request.method == "POST" and protocol_for(request.path) is not None


def _is_token_exchange(request: http.Request) -> bool:
    return bool(_TOKEN_PATH.search(request.path.partition("?")[0]))


def signs_in(request: http.Request) -> bool:
    """What the request shows by itself."""
    return not is_llm_request(request) and bool(
        _is_token_exchange(request)
        or _SIGN_IN_PATH.search(request.path.partition("?")[0])
        or _is_authorization(request)
        or {"code", "user_code"} & set(request.query)
        or _ASKS.search(body_of(request))
    )


def _is_authorization(request: http.Request) -> bool:
    names = set(request.query)
    return "client_id" in names and bool(names & {"response_type", "redirect_uri", "request_uri", "scope"})
