"""Errors in the shape of the client's protocol."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.rules.errors import Cause, KnownErrors
from toolmend.rules.loader import shipped_errors
from toolmend.wire.chat import CHAT
from toolmend.wire.errors import ERROR_TYPES, ApiError
from toolmend.wire.protocols import PROTOCOLS

# For an error in the middle of a stream that has a name and no number.
_STATUSES = {name: status for status, name in reversed(ERROR_TYPES.items())} | {
    **dict.fromkeys(("invalid_request_error", "invalid_argument", "context_length_exceeded"), 400),
    **dict.fromkeys(("rate_limit_exceeded", "insufficient_quota", "resource_exhausted", "limit_requests"), 429),
    "unavailable": 503,
}
_DETAILS = ("param", "details", "metadata")
_MESSAGES = ("message", "error", "error_description", "detail")
_PAGE_START = 3000
_PAGE_END = 1500  # A remedy is added at the end.
_DELAY = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,9})?s")


class Untranslatable(ValueError):
    """A request that cannot be carried to the upstream's protocol. The message tells the client why."""


class Broken(Exception):
    """A reply that cannot be ended as if all were well. The message quotes nothing that the model wrote."""


@dataclass
class Failure(Exception):
    """An error apart from any protocol. One that the upstream sends under status 200 is raised."""

    message: str
    status: int = 502
    code: str | None = None
    details: Json = field(default_factory=dict)
    known_errors: KnownErrors = field(default_factory=shipped_errors, repr=False, compare=False)

    @property
    def is_overflow(self) -> bool:
        """Whether the conversation no longer fits. An agent shortens it if it reads its own provider's words."""
        return self.status != 429 and bool(self.known_errors.diagnose(f"{self.code} {self.message}", [Cause.CONTEXT]))

    @property
    def openai_code(self) -> str | None:
        return self._for_client().openai_code

    @property
    def retry_after(self) -> str:
        """In seconds. Google gives it among the error's details, and not in a header."""
        delays = (jsonio.string(each, "retryDelay") for each in jsonio.objects(self.details.get("details")))
        return next((str(math.ceil(float(each[:-1]))) for each in delays if _DELAY.fullmatch(each)), "")

    def shaped(self, client: str, *, in_stream: bool = False) -> Json:
        return PROTOCOLS.get(client, CHAT).error_body(self._for_client(in_stream=in_stream))

    def _for_client(self, *, in_stream: bool = False) -> ApiError:
        return ApiError(self.status, self.message, self.code, self.details, self.is_overflow, in_stream)


def error_body(client: str, status: int, message: str) -> bytes:
    """An error of toolmend's own."""
    return jsonio.dumps(Failure(message, status).shaped(client))


def read_error_body(status: int, body: bytes) -> Failure:
    """An upstream's error body of any shape, with its whole message. A long text that is no JSON loses its middle."""
    with suppress(ValueError):
        return read_error(jsonio.loads(body), status)
    if len(body) > _PAGE_START + _PAGE_END:
        body = body[:_PAGE_START] + b" [...] " + body[-_PAGE_END:]
    return read_error(body.decode(errors="replace").strip(), status)


def read_error(said: Any, status: int | None = None) -> Failure:
    """Without `status`, as in the middle of a stream, the error's own code serves as one."""
    outer = next(iter(jsonio.objects(said)), said)  # Google's Chat endpoint puts its error in an array.
    if not isinstance(outer, dict):
        outer = {"message": jsonio.text(outer) if outer and not isinstance(outer, str) else outer}
    error = jsonio.child(outer, "error") or outer
    status = status or _status_in(error)
    message = ": ".join(dict.fromkeys(filter(None, (jsonio.string(error, key) for key in _MESSAGES))))
    if not message:
        message = f"The upstream answered {status} and gave no reason."
        if any(error.values()):
            message = jsonio.text(said)
    relayed = _relayed_message(jsonio.child(error, "metadata").get("raw"))
    if relayed not in message:
        message = f"{message}: {relayed}"
    name = jsonio.string(error, "code") or jsonio.string(error, "status") or jsonio.string(error, "type")
    return Failure(message, status, name or None, {key: error[key] for key in _DETAILS if error.get(key)})


def _relayed_message(raw: Any) -> str:
    """A router gives the error of the provider behind it in `metadata.raw`, and agents read only the message."""
    if not raw:
        return ""
    said = raw
    if isinstance(raw, str):
        said = jsonio.parsed(raw) or raw
    outer = next(iter(jsonio.objects(said)), said)
    if isinstance(outer, dict):
        error = jsonio.child(outer, "error") or outer
        said = jsonio.string(error, "message") or said
    if not isinstance(said, str):
        said = jsonio.text(said)
    return said[:_PAGE_START]


def _status_in(error: Json) -> int:
    for key in ("code", "status", "status_code", "type"):
        word = str(error[key]).lower() if isinstance(error.get(key), str | int) else ""
        if re.fullmatch("[45][0-9][0-9]", word):
            return int(word)
        if word in _STATUSES:
            return _STATUSES[word]
    return 502
