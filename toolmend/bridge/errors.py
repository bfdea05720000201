"""Errors in the shape of the client's protocol."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json

_TYPES = {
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
_DETAILS = ("param", "details", "metadata")
_LONGEST_PAGE = 4000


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

    def shaped(self, client: str) -> Json:
        fallback = "invalid_request_error" if self.status < 500 else "api_error"
        error = {"type": _TYPES.get(self.status, fallback), "message": self.message}
        if client == "anthropic":
            return {"type": "error", "error": error | ({"code": self.code} if self.code else {}) | self.details}
        return {"error": error | {"param": None, "code": self.code} | self.details}


def error_body(client: str, status: int, message: str) -> bytes:
    """An error of toolmend's own."""
    return jsonio.dumps(Failure(message, status).shaped(client))


def translate_error(client: str, status: int, body: bytes) -> bytes:
    """An upstream's error body of any shape, with its whole message. Text that is no JSON is cut short."""
    said: Any = body[:_LONGEST_PAGE].decode(errors="replace").strip()
    with suppress(ValueError):
        said = jsonio.loads(body)
    return jsonio.dumps(read_error(said, status).shaped(client))


def read_error(said: Any, status: int | None = None) -> Failure:
    """Without `status`, as in the middle of a stream, the error's own numeric code serves as one."""
    outer = next(iter(jsonio.objects(said)), said)  # Google's Chat endpoint puts its error in an array.
    if not isinstance(outer, dict):
        outer = {"message": jsonio.text(outer) if outer and not isinstance(outer, str) else outer}
    error = jsonio.child(outer, "error") or outer
    code = error.get("code")
    status = status or (code if isinstance(code, int) and 400 <= code < 600 else 502)
    message = next(filter(None, (jsonio.string(error, key) for key in ("message", "error", "detail"))), "")
    if not message:
        message = jsonio.text(said) if any(error.values()) else f"The upstream answered {status} and gave no reason."
    name = jsonio.string(error, "code") or jsonio.string(error, "status") or jsonio.string(error, "type")
    return Failure(message, status, name or None, {key: error[key] for key in _DETAILS if error.get(key)})
