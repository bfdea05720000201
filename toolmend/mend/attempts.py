"""One request of the client's, and all the upstream requests that it takes. This is what a driver is given."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from toolmend.jsonio import Json
from toolmend.mend import generations
from toolmend.mend.again.asking import AskingAgain
from toolmend.mend.exchange import Exchange
from toolmend.mend.interfaces import BodyFilter, ExchangeLike, LiveStream
from toolmend.mend.refitting import MOST_REFITS, REFIT, Refitting
from toolmend.mend.refusals import ErrorReply, is_refusal
from toolmend.report import Attempt, Report

MOST_RETRIES = 5


@dataclass(frozen=True)
class SecondRequests:
    """How many may be sent. Without `retries`, the rules say. `learned` is for a replay, as in `Refitting`."""

    retries: int | None = None
    refits: int = MOST_REFITS
    learned: Json | None = None

    @classmethod
    def chosen(cls, retries: int | None, refit: bool) -> "SecondRequests":
        """From a user's options. Raises ValueError."""
        if retries is not None and retries not in range(MOST_RETRIES + 1):
            raise ValueError(f"retries must be a whole number from 0 to {MOST_RETRIES}, not {retries!r}")
        return cls(retries, MOST_REFITS if refit else 0)


NO_SECOND_REQUESTS = SecondRequests(retries=0, refits=0)


class Attempts:
    """Refitting comes first. Once the model has been asked again, all that follows belongs to that."""

    content_type = ""

    def __init__(self, refitting: Refitting, retries: int | None) -> None:
        self._refitting = refitting
        self._retries = retries
        self.request = refitting.exchange.request
        self.report: Report = refitting.exchange.report
        self.report.attempts.append(Attempt())
        self.learned = refitting.learned
        self._refitted = False
        self._begin(refitting.exchange)

    def _begin(self, exchange: Exchange) -> None:
        retries = self._retries
        if retries is None:
            retries = exchange.plan.rules.retries if exchange.plan else 0
        self._again = AskingAgain(exchange, retries) if retries else None
        self._current: ExchangeLike = self._again or exchange

    @property
    def mends_reply(self) -> bool:
        return self._current.mends_reply

    @property
    def reads_reply(self) -> bool:
        return self.mends_reply

    @property
    def keeps_back(self) -> bool:
        return self._again is not None and self._again.keeps_back

    def reply_stream(self, content_type: str = "") -> LiveStream | None:
        stream = self._current.reply_stream(content_type)
        plan = self._refitting.exchange.plan
        if not stream or not plan:
            return stream
        if plan.rules.generation_key and "event-stream" in content_type:
            return _Filtered(generations.ErrorEvents(plan), stream)
        return stream

    def answered(self, status: int) -> None:
        self.report.attempts[-1].status = status
        if status == 200:
            self._refitting.accepted()

    def reply_within(self, error: bytes) -> tuple[str, bytes] | None:
        plan = self._refitting.exchange.plan
        if not plan or not plan.rules.generation_key or not self.mends_reply:
            return None
        try:
            found = generations.reply_within(plan, error)
        except Exception as fault:
            self.report.failed("the error reply was not searched for a call", fault)
            return None
        if found:
            self._refitting.accepted()
        return found

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply:
        reply = self._current.mend_error(status, headers, body)
        if self._again and self._again.asked:
            return reply
        try:
            self._refitted = self._refitting.refit(status, body)
            if self._refitted or self.report.attempts[-1].cause != REFIT:
                return reply
            if not is_refusal(self._refitting.exchange.plan, status, body):
                self._refitting.superseded()
                return replace(reply, supersedes=True)
        except Exception as error:
            self.report.failed("the request was not refitted", error)
        return reply

    def next_request(self) -> bytes | None:
        if self._refitted:
            self._refitted = False
            self._begin(self._refitting.exchange)
            self.report.attempts.append(Attempt(REFIT))
            return self._refitting.exchange.request
        body = self._again.next_request() if self._again else None
        if self._again and body is not None:
            self.report.attempts.append(Attempt(str(self._again.reason)))
        else:
            self._refitting.failed()
        return body

    def withheld(self) -> bytes:
        return self._again.withheld() if self._again else b""


class _Filtered:
    """A stream, with a filter before it."""

    def __init__(self, first: BodyFilter, stream: LiveStream) -> None:
        self._first = first
        self._stream = stream

    @property
    def holding(self) -> bool:
        return self._stream.holding

    @property
    def given_up(self) -> bool:
        return self._stream.given_up

    def keep_alive(self) -> bytes:
        return self._stream.keep_alive()

    def feed(self, chunk: bytes) -> bytes:
        return self._stream.feed(self._first.feed(chunk))

    def close(self) -> bytes:
        return self._rest() + self._stream.close()

    def abort(self, cause: str) -> bytes:
        return self._rest() + self._stream.abort(cause)

    def break_off(self, cause: str) -> bytes:
        return self._rest() + self._stream.break_off(cause)

    def _rest(self) -> bytes:
        rest = self._first.close()
        return self._stream.feed(rest) if rest else b""
