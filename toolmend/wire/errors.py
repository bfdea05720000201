"""An error for a client, before its protocol has given it a shape."""

from dataclasses import dataclass, field

from toolmend.jsonio import Json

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
