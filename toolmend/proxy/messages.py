"""A message's body and headers, for code that looks at them whatever state they are in."""

from collections.abc import Mapping
from copy import copy
from http.client import responses as reason_phrases

from mitmproxy import http
from mitmproxy.proxy.mode_specs import RegularMode, ReverseMode, UpstreamMode

from toolmend.calls import LimitExceeded
from toolmend.credentials import Secrets
from toolmend.mend.compression import LARGEST_DECODED, decompress
from toolmend.mend.signing import Signature, is_signed


def decoded(message: http.Message, limit: int) -> bytes:
    """A whole body. Raises LimitExceeded if it is over `limit` bytes, and ValueError if it cannot be decompressed."""
    return decompress(message.raw_content or b"", message.headers.get("content-encoding", ""), limit)


def body_of(message: http.Message | None) -> bytes:
    """Decoded if that is possible, and as it is if not."""
    if not message:
        return b""
    try:
        return decoded(message, LARGEST_DECODED)
    except (LimitExceeded, ValueError):
        return message.raw_content or b""


def set_body(message: http.Message, body: bytes) -> None:
    """Compressing it again would be wasted work."""
    message.headers.pop("content-encoding", None)
    message.content = body


def copy_of(request: http.Request) -> http.Request:
    """Cheap enough to take of every request, unlike mitmproxy's own copy."""
    twin = copy(request)
    twin.data = copy(request.data)
    twin.headers = copy(request.headers)  # Its fields are a tuple.
    return twin


def signature_of(flow: http.HTTPFlow) -> Signature | None:
    """The AWS signature that the flow's request has now, if any."""
    request = flow.request
    if not is_signed(request.path, request.headers.get("authorization", "")):
        return None
    mode = flow.client_conn.proxy_mode
    host = request.host
    if request.scheme == "https" and not isinstance(mode, RegularMode | UpstreamMode):
        host = flow.client_conn.sni or host  # We have only an address, whose certificate must be for this name.
    destination = None if isinstance(mode, ReverseMode) else (host, request.port)
    body = request.raw_content or b""
    return Signature(request.host_header or "", request.path, copy(request.headers), body, destination)


def set_status(response: http.Response, status: int) -> None:
    response.status_code = status
    response.reason = reason_phrases.get(status, "")


def send_in_chunks(request: http.Request, response: http.Response) -> None:
    """A body that only the connection's close ends would make a broken upstream look like a clean end."""
    if response.status_code != 200 or not request.is_http11 or "content-length" in response.headers:
        return
    response.headers["transfer-encoding"] = "chunked"
    if response.is_http10:  # It has no chunks, and strict clients know that.
        response.http_version = "HTTP/1.1"
        response.headers["connection"] = "close"


def plain_headers(message: http.Message) -> dict[str, str]:
    """Names in lower case. A repeated header's values are joined."""
    return {name.lower(): value for name, value in message.headers.items()}


def change_headers(message: http.Message, changes: Mapping[str, str | None]) -> None:
    """None removes a header."""
    for name, value in changes.items():
        if value is None:
            message.headers.pop(name, None)
        else:
            message.headers[name] = value


def hide_in_head(message: http.Message, secrets: Secrets) -> None:
    """In the status line, the headers and the trailers."""
    for headers in filter(None, (message.headers, message.trailers)):
        whole = bytes(headers)
        if secrets.hide(whole) != whole:
            headers.fields = tuple((secrets.hide(name), secrets.hide(value)) for name, value in headers.fields)
    if isinstance(message, http.Response):
        message.reason = secrets.hide(message.reason.encode("latin-1")).decode("latin-1")
