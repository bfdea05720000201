"""Take credentials out of a flow before it is saved."""

import re

from mitmproxy import http

REDACTED = "REDACTED"

_HEADER = re.compile(
    r"authorization|cookie|api-?key|(?<![a-z])token(?!s)|secret|signature|subscription-key", re.IGNORECASE
)
_NAMES = (
    "key|api[_-]?key|(?:access|refresh|id|subject|actor)_?token|token|client_secret|code|code_verifier|device_code"
    "|password|(?:client_)?assertion|x-amz-(?:signature|credential|security-token)"
)
_IN_QUERY = re.compile(rf"((?:^|[?&#])(?:{_NAMES})=)[^&#]*", re.IGNORECASE)
_IN_JSON = re.compile(rf'("(?:{_NAMES})"\s*:\s*")(?:[^"\\]|\\.)*', re.IGNORECASE)
_TOKEN_PATH = re.compile(r"(?:token|/device/code|:generateAccessToken|/revoke|tokeninfo)/?\Z", re.IGNORECASE)


def is_token_exchange(request: http.Request) -> bool:
    return bool(_TOKEN_PATH.search(request.path.partition("?")[0]))


def may_hold_secrets(request: http.Request, response: http.Response) -> bool:
    return "set-cookie" in response.headers or "location" in response.headers or is_token_exchange(request)


def redact_flow(flow: http.HTTPFlow) -> None:
    """Only for a flow of which nothing more will be sent."""
    redact_request(flow.request)
    if flow.response:
        redact_response(flow.request, flow.response)


def redact_query(request: http.Request) -> None:
    if "?" in request.path:
        request.path = _IN_QUERY.sub(rf"\1{REDACTED}", request.path)


def redact_request(request: http.Request) -> None:
    """Only for a request that has been sent."""
    redact_query(request)
    _redact(request, is_token_exchange(request))


def redact_response(request: http.Request, response: http.Response) -> None:
    """Only for a response that has been sent, which in the `response` hook means a streamed one."""
    _redact(response, is_token_exchange(request))


def _redact(message: http.Message, body_too: bool) -> None:
    for name in set(message.headers):
        if _HEADER.search(name):
            message.headers[name] = REDACTED
        elif name.lower() in ("location", "referer"):
            message.headers[name] = _IN_QUERY.sub(rf"\1{REDACTED}", message.headers[name])
    if body_too and (body := message.get_content(strict=False)):
        text = _IN_JSON.sub(rf"\1{REDACTED}", body.decode("latin-1"))
        message.content = _IN_QUERY.sub(rf"\1{REDACTED}", text).encode("latin-1")
