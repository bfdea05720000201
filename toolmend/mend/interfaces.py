"""What the proxy drives: an exchange, or the gateway's translation around one."""

from collections.abc import Mapping
from typing import Protocol

from toolmend.mend.refusals import ErrorReply
from toolmend.report import Report


class Stream(Protocol):
    """Takes a decoded body in any chunks. No method raises."""

    def feed(self, chunk: bytes) -> bytes: ...

    def close(self) -> bytes: ...

    def abort(self, cause: str) -> bytes:
        """End with the protocol's error."""

    def keep_alive(self) -> bytes:
        """What the client would accept and ignore at this point, if there is such a thing."""


class LiveStream(Stream, Protocol):
    @property
    def holding(self) -> bool:
        """Whether anything that has come is still to go out."""

    @property
    def given_up(self) -> bool:
        """Whether it has been ended with an error."""

    def break_off(self, cause: str) -> bytes:
        """The upstream is gone: what is held, and then an error."""


class ExchangeLike(Protocol):
    request: bytes

    @property
    def report(self) -> Report: ...

    @property
    def mends_reply(self) -> bool: ...

    @property
    def content_type(self) -> str:
        """That of the client's reply, if it is not the upstream's."""

    def reply_stream(self, content_type: str = "") -> LiveStream | None: ...

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply: ...
