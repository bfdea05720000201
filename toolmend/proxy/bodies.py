"""A message's body, for code that looks at it whatever state it is in."""

from mitmproxy import http


def body_of(message: http.Message | None) -> bytes:
    """Decoded if that is possible, and as it is if not."""
    return (message.get_content(strict=False) if message else None) or b""
