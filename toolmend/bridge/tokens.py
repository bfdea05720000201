"""Estimate the size of a request for a client whose upstream has no count of its kind."""

from typing import Any

from toolmend.jsonio import Json
from toolmend.wire.protocols import PROTOCOLS

_COUNT_KEYS = {"anthropic": "input_tokens", "gemini": "totalTokens"}
_BYTES_PER_TOKEN = 4
_TOKENS_PER_ATTACHMENT = 1600
_UNSEEN = ("cache_control", "signature", "thoughtSignature", "thought_signature")
_PROMPT = ("system", "messages", "systemInstruction", "system_instruction", "contents", "tools")


def estimate(client: str, document: Json) -> Json:
    """The reply to a request for a count."""
    return {_COUNT_KEYS[client]: count_tokens(PROTOCOLS[client].body(document))}


def count_tokens(body: Json) -> int:
    """One token for four bytes of the system prompt, messages and tools as JSON, and a flat rate for an attachment."""
    size = 0
    waiting: list[Any] = [body[key] for key in _PROMPT if body.get(key)]
    while waiting:
        match waiting.pop():
            case {"type": "image" | "document", "source": {"type": "base64" | "url" | "file"}}:
                size += _TOKENS_PER_ATTACHMENT * _BYTES_PER_TOKEN
            case {"mimeType": str()} | {"mime_type": str()} | {"fileUri": str()} | {"file_uri": str()}:
                size += _TOKENS_PER_ATTACHMENT * _BYTES_PER_TOKEN
            case dict() as node:
                waiting += [each for key, value in node.items() if key not in _UNSEEN for each in (key, value)]
            case list() as nodes:
                waiting += nodes
            case value:
                size += len(str(value).encode(errors="replace")) + len('"",')
    return max(1, -(-size // _BYTES_PER_TOKEN))
