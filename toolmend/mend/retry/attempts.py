"""One request of the client's, and all the upstream requests that it takes. This is what a driver is given."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from toolmend.jsonio import Json
from toolmend.mend.exchange import Exchange
from toolmend.mend.refusals import REMOVED_HEADER, ErrorReply, header_value
from toolmend.mend.retry import failed_generation
from toolmend.mend.retry.ask_again import ModelRetry
from toolmend.mend.retry.refit import MOST_REFITS, REFIT, Refitting
from toolmend.mend.stages import Chain, Stage
from toolmend.report import Attempt, Kind, Report

MOST_RETRIES = 5
_NO_ANSWER = (Kind.PROVIDER_ERROR, Kind.EMPTY, Kind.UNREADABLE_BODY, Kind.BROKEN_OFF)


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

    content_type = Exchange.content_type
    failed_with = None

    def __init__(self, refitting: Refitting, retries: int | None) -> None:
        self._refitting = refitting
        self._retries = retries
        self.request = refitting.exchange.request
        self.report: Report = refitting.exchange.report
        self.report.attempts.append(Attempt())
        self.learned = refitting.learned
        self._refitted = False
        self._was_accepted = False
        self._problems_before = 0  # Those of the request, and of earlier attempts.
        self._begin(refitting.exchange)

    def _begin(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._retry: ModelRetry | None = None
        plan = exchange.plan
        if not plan or not (plan.tool_config.may_call or plan.output):
            return
        retries = self._retries
        if retries is None:
            retries = max(plan.rules.retries, plan.enforces_for_provider)
        if retries:
            self._retry = ModelRetry(plan, retries, lines=exchange.lines)

    @property
    def mends_reply(self) -> bool:
        return self._exchange.mends_reply

    reads_reply = mends_reply

    @property
    def reply_headers(self) -> Mapping[str, str]:
        removed = self._refitting.removed
        return {REMOVED_HEADER: header_value(removed)} if removed else {}

    @property
    def has_answer(self) -> bool:
        problems = (each for each in self.report.problems[self._problems_before :] if each.severity == "error")
        return self._was_accepted and not any(each.kind in _NO_ANSWER for each in problems)

    @property
    def keeps_back(self) -> bool:
        return self._retry is not None and self._retry.keeps_back

    def answered(self, status: int) -> None:
        self.report.attempts[-1].status = status
        if not self.keeps_back:
            self._was_accepted = 200 <= status < 300
            self._problems_before = len(self.report.problems)

    def reply_stream(self, content_type: str = "") -> Stage | None:
        plan = self._exchange.plan
        if not plan or not self.mends_reply:
            return None
        watched = self._retry and self._retry.watch(content_type)
        stream = watched or self._exchange.reply_stream(content_type)
        if stream and plan.rules.generation_key and "event-stream" in content_type:
            return Chain(failed_generation.ErrorEvents(plan), stream)
        return stream

    def reply_within(self, error: bytes) -> tuple[str, bytes] | None:
        plan = self._exchange.plan
        if not plan or not plan.rules.generation_key or not self.mends_reply:
            return None
        try:
            found = failed_generation.reply_within(plan, error)
        except Exception as fault:
            self.report.failed("the error reply was not searched for a call", fault)
            return None
        self._was_accepted |= found is not None
        return found

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply:
        if self._retry and self._retry.takes(status, body):
            reply = ErrorReply(body)
        else:
            reply = self._exchange.mend_error(status, headers, body)
        plan = self._exchange.plan
        if not plan or (self._retry and self._retry.asked):
            return reply
        try:
            refusal = self._exchange.refusal(status, body)
            self._refitted = self._refitting.refit(refusal)
            if not self._refitted and self.report.attempts[-1].cause == REFIT and not refusal.is_about_form:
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
            return self._exchange.request
        body = self._retry.next_request() if self._retry else None
        if self._retry and body is not None:
            self.report.attempts.append(Attempt(str(self._retry.reason)))
        return body

    def withdraw(self, obstacle: str) -> None:
        """The second request cannot be sent after all, nor any other."""
        if self.report.attempts.pop().cause == REFIT:
            self._refitting.withdraw()
        elif self._retry:
            self._retry.asked = 0
        self.report.warn(obstacle)

    def withheld(self) -> bytes:
        return self._retry.withheld() if self._retry else b""

    def finish(self, *, fell_back: bool) -> None:
        if fell_back:
            self._refitting.failed()
        else:
            self._refitting.accepted(helped=self.has_answer)
