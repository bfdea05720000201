"""What the driver needs of a request's attempts, or of the gateway's translation around them."""

from collections.abc import Mapping
from typing import Protocol

from toolmend.jsonio import Json
from toolmend.mend.commands import Question
from toolmend.mend.refusals import ErrorReply
from toolmend.mend.stages import Stage
from toolmend.report import Report


class Attempting(Protocol):
    """One request of the client's, with all its upstream requests. `request` is the first of those.

    It gets each attempt's reply in the same way: `answered`, and then `reply_stream` for status 200 or `mend_error`
    for an error. Only `reply_stream` may raise.
    """

    request: bytes

    @property
    def report(self) -> Report: ...

    @property
    def learned(self) -> Json:
        """The rules from earlier refusals by which `request` was mended, as under `request` in a rule file."""

    @property
    def mends_reply(self) -> bool: ...

    @property
    def reads_reply(self) -> bool:
        """Whether the repairs read a reply. Without that, it may still be translated."""

    @property
    def content_type(self) -> str:
        """That of the client's reply, if it is translated."""

    @property
    def reply_headers(self) -> Mapping[str, str]:
        """Those to add to this attempt's reply."""

    @property
    def failed_with(self) -> int | None:
        """The status for a whole reply that came with status 200 and turned out to be an error."""

    @property
    def has_answer(self) -> bool:
        """Once a reply has been read: whether the model answered. Status 200 alone does not show that."""

    @property
    def keeps_back(self) -> bool:
        """Whether a stream that has ended has kept a part of the client's reply for `withheld`."""

    @property
    def holds_reply(self) -> bool:
        """Whether this attempt's reply may yet be set aside, so that none of it can be streamed."""

    def answered(self, status: int) -> None:
        """An attempt's head has come."""

    def replied(self, headers: Mapping[str, str], ends: bytes) -> None:
        """A successful reply has come whole, and its tokens are counted. One that is held has not been mended yet."""

    def reply_stream(self, content_type: str = "") -> Stage | None: ...

    def reply_within(self, error: bytes) -> tuple[str, bytes] | None:
        """The content type and the body of a successful reply that an error holds."""

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply: ...

    def question(self) -> Question | None:
        """Asked after an error: what the server has to say before there can be a `next_request`."""

    def next_request(self) -> bytes | None:
        """Asked when an attempt is over: the body to send next, or None if that attempt was the last."""

    def withheld(self) -> bytes:
        """Asked after the last attempt, if anything was kept back: the rest of the client's reply."""

    def finish(self, *, fell_back: bool) -> None:
        """The client's reply is over. With `fell_back`, it was an error that no further attempt got round."""
