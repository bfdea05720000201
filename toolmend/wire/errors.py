"""Errors apart from any protocol: what a provider said, and what a client is to be told.

Servers borrow each other's shapes whatever protocol they speak, so one reader knows them all.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.framing import Frame

ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "overloaded_error",
    504: "timeout_error",
    529: "overloaded_error",
}
# For an error in the middle of a stream that has a name and no number.
_STATUSES = {name: status for status, name in reversed(ERROR_TYPES.items())} | {
    **dict.fromkeys(("invalid_request_error", "invalid_argument", "context_length_exceeded"), 400),
    **dict.fromkeys(("rate_limit_exceeded", "insufficient_quota", "resource_exhausted", "limit_requests"), 429),
    "unavailable": 503,
}
_ERROR_STATUS = re.compile("[45][0-9][0-9]")
_MESSAGES = ("message", "error", "error_description", "detail")
_ERROR_LINE = re.compile(rb"^(?:event: ?error\s|error:)", re.MULTILINE)
_PAGE_START = 3000
_PAGE_END = 1500  # A remedy is added at the end.
_MOST_ROUTERS = 3


@dataclass(frozen=True)
class ProviderError:
    """`fields` is the error's JSON object, and empty for plain text. `code` is its code, or else its status or type.

    `relayed` is the error of the provider behind a router. Its words are part of `message`, as agents read no more.
    """

    message: str
    code: str = ""
    status: int | None = None
    param: str = ""
    fields: Json = field(default_factory=dict)
    relayed: "ProviderError | None" = None


@dataclass(frozen=True)
class ApiError:
    """`overflow` says that the conversation no longer fits. An agent shortens it if it reads its provider's words."""

    status: int
    message: str
    code: str | None = None
    details: Json = field(default_factory=dict)
    overflow: bool = False
    in_stream: bool = False

    @property
    def type(self) -> str:
        if self.status in ERROR_TYPES:
            return ERROR_TYPES[self.status]
        return "invalid_request_error" if self.status < 500 else "api_error"

    @property
    def openai_code(self) -> str | None:
        return "context_length_exceeded" if self.overflow else self.code

    def common_fields(self) -> Json:
        """A stream's own status is 200, so there the error holds the one that it would have had."""
        fields: Json = {"type": self.type, "message": self.message}
        if self.in_stream:
            fields["status"] = self.status
        return fields


def read_error(body: bytes) -> ProviderError:
    """A body that is known to be an error, be it JSON or not."""
    return _read(body.decode("utf-8-sig", errors="replace"))


def error_in(event: Any) -> ProviderError | None:
    """The error that a parsed event, or a whole reply with status 200, turns out to be."""
    if isinstance(event, list):
        return next(filter(None, map(error_in, jsonio.objects(event))), None)
    if not isinstance(event, dict):
        return None
    if event.get("error") or event.get("object") == "error" or event.get("type") == "error":
        return _read(event)
    for part in (jsonio.child(event, "response"), *jsonio.objects(event.get("choices"))):
        if part.get("error"):
            return _read(part)
    return None


def error_in_frame(frame: Frame) -> ProviderError | None:
    """As `error_in`, for a frame that a framer has tried to decode. Some errors are no proper events."""
    is_named = b"error" in frame.head and _ERROR_LINE.search(frame.head)
    if frame.data is not None:
        return _read(frame.data) if is_named else error_in(frame.data)
    # In an event stream, Gemini sends an error as bare JSON and llama.cpp as a field of its own.
    payload = frame.payload or frame.raw.strip().removeprefix(b"error:")
    return read_error(payload) if is_named else error_in(jsonio.parsed(payload))


def _read(said: Any, routers: int = _MOST_ROUTERS) -> ProviderError:
    if isinstance(said, str):
        text = said.strip()
        said = jsonio.parsed(text)
        if said is None and text != "null":
            return ProviderError(_without_middle(text))
    outer = next(iter(jsonio.objects(said)), said)  # Google puts its error in an array.
    if not isinstance(outer, dict):
        return ProviderError(_as_text(outer))
    error = jsonio.child(outer, "error") or outer
    message = ": ".join(dict.fromkeys(filter(None, (jsonio.string(error, key) for key in _MESSAGES))))
    relayed = None
    if routers and (raw := jsonio.child(error, "metadata").get("raw")):
        relayed = _read(raw, routers - 1)
    elif routers and message.startswith(("{", "[")) and error_in(jsonio.parsed(message)):
        relayed = _read(message, routers - 1)
        message = relayed.message
    if not message and any(error.values()):
        message = jsonio.text(said)
    param = jsonio.string(error, "param")
    if relayed:
        param = param or relayed.param
        if relayed.message[:_PAGE_START] not in message:
            message = f"{message}: {relayed.message}"
    code = jsonio.string(error, "code") or jsonio.string(error, "status") or jsonio.string(error, "type")
    return ProviderError(message, code, _status_in(error), param, error, relayed)


def _without_middle(page: str) -> str:
    if len(page) > _PAGE_START + _PAGE_END:
        return f"{page[:_PAGE_START]} [...] {page[-_PAGE_END:]}"
    return page


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return jsonio.text(value) if value else ""


def _status_in(error: Json) -> int | None:
    for key in ("code", "status", "status_code", "type"):
        word = str(error[key]).lower() if isinstance(error.get(key), str | int) else ""
        if _ERROR_STATUS.fullmatch(word):
            return int(word)
        if word in _STATUSES:
            return _STATUSES[word]
    return None
