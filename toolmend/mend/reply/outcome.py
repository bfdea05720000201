"""Whether a reply with status 200 turned out to be an error, or to hold nothing."""

from toolmend.mend.failures import note_error_in_reply
from toolmend.report import Kind, Report
from toolmend.wire.errors import error_in_frame
from toolmend.wire.framing import Frame
from toolmend.wire.retry import RetrySupport

EMPTY = "the model gave no text and no call"


class Outcome:
    """Is shown a reply's frames, which need not include those that only continue a text."""

    def __init__(self, retry_support: RetrySupport, report: Report, *, whole: bool) -> None:
        self._retry_support = retry_support
        self._report = report
        self._whole = whole
        self._may_be_empty = True

    def see(self, frame: Frame) -> None:
        event = frame.data
        if error := error_in_frame(frame):
            note_error_in_reply(self._report, error)
            self._may_be_empty = False
        elif self._may_be_empty and event is not None:
            is_something_else = self._whole and not self._retry_support.is_answer(event)
            self._may_be_empty = not (is_something_else or self._retry_support.has_other_output(event))

    def nothing_was_said(self) -> None:
        """The reply has ended with no text and no call."""
        if self._may_be_empty and not self._report.has_error(Kind.BROKEN_OFF, Kind.UNREADABLE_BODY):
            self._report.error(EMPTY, Kind.EMPTY, "reply")
