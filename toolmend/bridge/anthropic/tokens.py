"""Estimate the size of a request, since the upstream has no count of Anthropic's kind."""

from typing import Any

from toolmend.jsonio import Json

_BYTES_PER_TOKEN = 4
_TOKENS_PER_ATTACHMENT = 1600
_UNSEEN = ("cache_control", "signature")


def count_tokens(document: Json) -> int:
    """One token for four bytes of the system prompt, messages and tools as JSON, and a flat rate for an attachment."""
    size = 0
    waiting: list[Any] = [document[key] for key in ("system", "messages", "tools") if document.get(key)]
    while waiting:
        match waiting.pop():
            case {"type": "image" | "document", "source": {"type": "base64" | "url" | "file"}}:
                size += _TOKENS_PER_ATTACHMENT * _BYTES_PER_TOKEN
            case dict() as node:
                waiting += [each for key, value in node.items() if key not in _UNSEEN for each in (key, value)]
            case list() as nodes:
                waiting += nodes
            case value:
                size += len(str(value).encode(errors="replace")) + len('"",')
    return max(1, -(-size // _BYTES_PER_TOKEN))
