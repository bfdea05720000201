"""Errors in the shape of the client's protocol."""

import math
import re
from dataclasses import dataclass, field

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.rules.errors import Cause, KnownErrors
from toolmend.rules.loader import shipped_errors
from toolmend.wire.chat import CHAT
from toolmend.wire.errors import ApiError, ProviderError, read_error
from toolmend.wire.protocols import PROTOCOLS

_DETAILS = ("param", "details", "metadata")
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
    return failure_of(read_error(body), status)


def failure_of(error: ProviderError, status: int | None = None) -> Failure:
    """Without `status`, as in the middle of a stream, the error's own serves."""
    status = status or error.status or 502
    message = error.message or f"The upstream answered {status} and gave no reason."
    details = {key: error.fields[key] for key in _DETAILS if error.fields.get(key)}
    return Failure(message, status, error.code or None, details)
