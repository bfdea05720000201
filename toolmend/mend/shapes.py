"""What the proxy drives: an exchange, or the gateway's translation around one."""

from collections.abc import Mapping
from typing import Protocol

from toolmend.mend.refusals import ErrorReply
from toolmend.report import Report


class Stream(Protocol):
    """Takes a decoded body in any chunks. No method raises."""

    @property
    def takes_comment(self) -> bool: ...

    def feed(self, chunk: bytes) -> bytes: ...

    def close(self) -> bytes: ...

    def abort(self, cause: str) -> bytes: ...


class Mending(Protocol):
    request: bytes
    report: Report

    @property
    def mends_reply(self) -> bool: ...

    @property
    def content_type(self) -> str:
        """That of the client's reply, if it is not the upstream's."""

    def reply_stream(self, content_type: str = "") -> Stream | None: ...

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply: ...
