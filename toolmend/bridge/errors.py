"""Errors in the shape of the client's protocol."""

import math
import re

from toolmend import jsonio
from toolmend.rules.errors import Cause, KnownErrors
from toolmend.wire.chat import CHAT
from toolmend.wire.errors import ApiError, ProviderError
from toolmend.wire.protocols import PROTOCOLS

_DETAILS = ("param", "details", "metadata")
_DELAY = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,9})?s")


class Untranslatable(ValueError):
    """A request that cannot be carried to the upstream's protocol. The message tells the client why."""


class Broken(Exception):
    """A reply that cannot be ended as if all were well. The message quotes nothing that the model wrote."""


def error_body(client: str, status: int, message: str) -> bytes:
    """An error of toolmend's own."""
    return jsonio.dumps(PROTOCOLS.get(client, CHAT).error_body(ApiError(status, message)))


def for_client(error: ProviderError, known_errors: KnownErrors | None, status: int | None = None) -> ApiError:
    """Without `status`, as in the middle of a stream, the error's own serves."""
    status = status or error.status or 502
    message = error.message or f"The upstream answered {status} and gave no reason."
    details = {key: error.fields[key] for key in _DETAILS if error.fields.get(key)}
    overflow = status != 429 and _is_overflow(error, known_errors)
    return ApiError(status, message, error.code or None, details, overflow)


def _is_overflow(error: ProviderError, known_errors: KnownErrors | None) -> bool:
    return bool(known_errors and known_errors.diagnose(f"{error.code} {error.message}", [Cause.CONTEXT]))


def retry_after(error: ApiError) -> str:
    """In seconds. Google gives it among the error's details, and not in a header."""
    delays = (jsonio.string(each, "retryDelay") for each in jsonio.objects(error.details.get("details")))
    return next((str(math.ceil(float(each[:-1]))) for each in delays if _DELAY.fullmatch(each)), "")
