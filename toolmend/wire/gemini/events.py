"""The finish reasons of generateContent, and its errors."""

from toolmend.jsonio import Json
from toolmend.wire.errors import ApiError
from toolmend.wire.finish import FinishNames, FinishReason

_FILTERS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR")
_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    504: "DEADLINE_EXCEEDED",
}

UNFINISHED = (None, "", "FINISH_REASON_UNSPECIFIED")
FINISH_NAMES = FinishNames(
    {
        FinishReason.STOP: ("STOP",),
        FinishReason.LENGTH: ("MAX_TOKENS", "CONTINUATION"),
        FinishReason.CONTENT_FILTER: (*_FILTERS, *(f"IMAGE_{each}" for each in _FILTERS), "ESCALATION"),
    }
)


def error_body(error: ApiError) -> Json:
    status = _STATUSES.get(error.status, "INVALID_ARGUMENT" if error.status < 500 else "UNAVAILABLE")
    fields: Json = {"code": error.status, "message": error.message, "status": status}
    if error.overflow:
        fields["message"] = f"The input token count exceeds the maximum number of tokens allowed: {error.message}"
    if isinstance(error.details.get("details"), list):
        fields["details"] = error.details["details"]
    return {"error": fields}
