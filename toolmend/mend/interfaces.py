"""What the driver needs of an exchange, or of the gateway's translation around one."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from toolmend.jsonio import Json
from toolmend.mend.refusals import ErrorReply
from toolmend.report import Report


class BodyFilter(Protocol):
    """Takes a decompressed body in any chunks, and returns the bytes to pass on. No method raises."""

    def feed(self, chunk: bytes) -> bytes: ...

    def close(self) -> bytes: ...


class LiveStream(BodyFilter, Protocol):
    """A filter that knows the reply's protocol. Once it has been ended, in any way, it returns nothing more."""

    @property
    def holding(self) -> bool:
        """Whether anything that has come is still to go out."""

    @property
    def given_up(self) -> bool:
        """Whether it has been ended with an error."""

    def abort(self, cause: str) -> bytes:
        """End with the protocol's error."""

    def break_off(self, cause: str) -> bytes:
        """The upstream is gone: what is held, and then an error."""

    def keep_alive(self) -> bytes:
        """What the client would accept and ignore at this point, if there is such a thing."""


class ExchangeLike(Protocol):
    request: bytes

    @property
    def report(self) -> Report: ...

    @property
    def mends_reply(self) -> bool: ...

    @property
    def content_type(self) -> str:
        """That of the client's reply, if it is translated."""

    def reply_stream(self, content_type: str = "") -> LiveStream | None: ...

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply: ...


@runtime_checkable
class ChoosesStatus(Protocol):
    @property
    def failed_with(self) -> int | None:
        """The status for a whole reply that came with status 200 and turned out to be an error."""


class Retries(Protocol):
    """An exchange that may want further upstream requests for the same client reply. No method raises.

    It gets each attempt's reply as it gets the first: through a new `reply_stream` for status 200, and through
    `mend_error` for an error.
    """

    @property
    def keeps_back(self) -> bool:
        """Whether a stream that has ended has kept a part of the client's reply for `withheld`."""

    def next_request(self) -> bytes | None:
        """Asked when an attempt is over: the body to send next, or None if that attempt was the last."""

    def withheld(self) -> bytes:
        """Asked after the last attempt, if anything was kept back: the rest of the client's reply."""


class Attempting(ExchangeLike, Retries, Protocol):
    """An exchange with all its attempts. `request` is the first."""

    @property
    def learned(self) -> Json:
        """The rules from earlier refusals by which `request` was mended, as under `request` in a rule file."""

    @property
    def reads_reply(self) -> bool:
        """Whether the repairs read a reply. Without that, it may still be translated."""

    def answered(self, status: int) -> None:
        """An attempt's head has come."""

    def reply_within(self, error: bytes) -> tuple[str, bytes] | None:
        """The content type and the body of a successful reply that an error holds."""
