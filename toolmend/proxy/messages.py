"""A message's body, for code that looks at it whatever state it is in."""

from mitmproxy import http

from toolmend.calls import LimitExceeded
from toolmend.proxy.decoding import decoded
from toolmend.rules.provider import Limits

LARGEST_DECODED = Limits().request_bytes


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
