"""Ask the model again after a reply that no repair can save.

Mending is deterministic, so the editors need not know of this. The first reply is mended as always, but from the frame
in which a defect shows, its output is kept back. The second reply is read only for its calls, text and usage. If it
helps, the first reply's bytes are mended once more with the corrections, and the client gets the rest of that.
Otherwise it gets what was kept back.
"""

from dataclasses import replace
from functools import cached_property, partial

from toolmend import jsonio
from toolmend.calls import Ending
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.reply.admission import forbidden
from toolmend.mend.reply.output import note_faults
from toolmend.mend.reply.stream import ReplyStream
from toolmend.mend.retry.corrections import corrections_from, why_no_help
from toolmend.mend.retry.defects import Corrections, RetryReason
from toolmend.mend.retry.failed_attempts import LONGEST_CALL
from toolmend.mend.retry.kept_reply import KeptReply
from toolmend.mend.retry.remedies import Refusal
from toolmend.mend.retry.review import Review
from toolmend.mend.retry.second_request import RetryRequest, retry_request
from toolmend.mend.retry.streams import FirstReply, LaterReply
from toolmend.mend.stages import Stage
from toolmend.report import Kind, Report, clipped
from toolmend.rules.errors import Cause
from toolmend.wire.history import plain
from toolmend.wire.usage import Usage

RULE = "ask_again"

# A local server answers 500 when it cannot parse its model or build a grammar, and Bedrock 424.
_REFUSAL_STATUSES = (400, 422, 424, 500, 501)
_PUT_RIGHT = (
    Kind.SCHEMA,
    Kind.UNKNOWN_TOOL,
    Kind.UNREADABLE_ARGUMENTS,
    Kind.NOT_LIFTED,
    Kind.EMPTY,
    Kind.NO_CALL,
    Kind.OUTPUT,
    Kind.PROVIDER_ERROR,
    Kind.BROKEN_OFF,
)


class ModelRetry:
    """Asks up to `retries` times about the reply to one request. One whose constraint is refused does not count.

    `asked` counts the further requests so far, and `reason` says why the last was sent.
    """

    def __init__(self, plan: Plan, retries: int, *, lines: bool) -> None:
        assert plan.protocol
        self.asked = 0
        self.reason = ""
        self._plan = plan
        self._protocol = plan.protocol
        self._report = plan.report
        self._lines = lines
        self._left = retries
        self._first: FirstReply | None = None
        self._later: LaterReply | None = None
        self._retry: RetryRequest | None = None
        self._was_unparsed = False  # The last attempt was an error about the model's own output.
        self._spent = Usage()
        self._why_no_help = ""  # Of the newest attempt.
        self._constraint_was_refused = False
        self._model = (plan.host, plan.protocol.name, plan.report.model)
        self._corrected: bytes | None = None

    @property
    def keeps_back(self) -> bool:
        """Whether the rest of the client's reply is to come from `withheld`."""
        return self._first is not None and self._first.kept_back is not None

    def watch(self, content_type: str) -> Stage | None:
        """The stream for a reply with status 200, or None if nothing more can be asked about it."""
        limit = self._plan.rules.limits.held_bytes
        kept = KeptReply(self._protocol, content_type, lines=self._lines)
        if self._first and self.keeps_back:
            open_stream = partial(self._open, self._unreported_plan(), content_type)
            self._later = LaterReply(open_stream, kept, limit, self._first.keep_alive)
            return self._later
        if self.asked:
            self._report.repaired(RULE, "reply", f"the model was asked again after {self.reason}")
        if not self._left:
            return None
        self._first = FirstReply(partial(self._open, self._plan, content_type), kept, limit, self)
        return self._first

    def takes(self, status: int, body: bytes) -> bool:
        """Whether an error is this one's business: it answers a retry, or the server could not parse its model."""
        if not self.keeps_back:
            self._was_unparsed = status in _REFUSAL_STATUSES and _is_unparsed(self._plan, body)
            return self._was_unparsed
        self._why_no_help = f"the provider answered with status {status}"
        if self._retry and self._retry.constrained and status in _REFUSAL_STATUSES:
            self._left += 1
            self._constraint_was_refused = True
        elif not _is_unparsed(self._plan, body):
            self._left = 0
        return True

    def next_request(self) -> bytes | None:
        try:
            body = self._next_request()
        except Exception as error:
            self._report.failed("the model was not asked again", error)
            return None
        if body is not None:
            self._left -= 1
            self.asked += 1
            self._why_no_help = "no whole reply came"
        return body

    def withheld(self) -> bytes:
        first = self._first
        if not first or first.kept_back is None:
            return b""
        self._first = None
        if self._corrected is not None:
            return self._corrected
        if self.asked:
            message = f"asking again after {self.reason} did not help: {self._why_no_help}"
            self._report.warn(message, Kind.ASKED_AGAIN, "reply")
        return b"".join(first.kept_back)

    # The request

    @cached_property
    def _body(self) -> Json:
        """The client's request. It is parsed again only after a defect."""
        return self._protocol.body(jsonio.loads(self._plan.request))

    @cached_property
    def _wants_several(self) -> bool:
        return self._protocol.retry_support.wants_several(self._body)

    @cached_property
    def _is_stored(self) -> bool:
        return self._protocol.retry_support.is_stored(self._body)

    # Whether to ask

    def may_ask(self) -> bool:
        return not (self._wants_several or self._is_stored)

    def is_worth_asking(self) -> bool:
        first = self._first
        if not first or not first.review.defects:
            return False
        try:
            if not _should_retry(self._plan, first) or self._wants_several:
                return False
        except Exception as error:
            self._report.failed("the model was not asked again", error)
            return False
        refusal = f"the model was not asked again after {first.review.defects[0].reason}"
        if self._is_stored:
            cause = "the provider stores the reply, and its copy would differ from the client's; set store to false"
            self._report.warn(f"{refusal}: {cause}", Kind.ASKED_AGAIN, "reply")
        elif first.is_too_large:
            self._report.warn(f"{refusal}: limits.held_bytes: the reply is too large to keep", Kind.LIMIT, "reply")
        return first.kept_back is not None

    def _next_request(self) -> bytes | None:
        if self._was_unparsed:
            self._was_unparsed = False
            self.reason = RetryReason.UNPARSED
            return (self._plan.sent or self._plan.request) if self._left and not self._wants_several else None
        first = self._first
        if not first or not self.keeps_back:
            return None
        self._weigh(first)
        if self._corrected is not None or not self._left:
            return None
        self.reason = first.review.defects[0].reason
        may_constrain = not self._retry and not self._plan.memory.refuses_constraints(self._model)
        self._retry = retry_request(self._plan, self._protocol, first.review, may_constrain=may_constrain)
        return self._retry.body

    # The replies

    def _open(self, plan: Plan, content_type: str, review: Review) -> ReplyStream:
        return ReplyStream(plan, self._protocol, content_type, lines=self._lines, choices=review.choice)

    def _unreported_plan(self) -> Plan:
        return replace(self._plan, report=Report())

    def _weigh(self, first: FirstReply) -> None:
        """Correct the first reply, if the attempt that has just ended helps."""
        later = self._later
        self._later = None
        if not (later and later.is_complete and self._retry):
            return
        if self._constraint_was_refused:  # The same request has been answered without it, so it was the cause.
            self._plan.memory.keep_refusal_of_constraints(self._model)
        self._spent += later.kept.usage
        corrections = corrections_from(self._plan, first.review, later.review, constrained=self._retry.constrained)
        if corrections:
            self._corrected = self._rest_with(first, corrections)
            self._report_help(first.review, corrections)
        else:
            self._why_no_help = why_no_help(later.review)

    def _rest_with(self, first: FirstReply, corrections: Corrections) -> bytes:
        """The tokens are left as they are if the last event that counts them has gone out."""
        sent = b"".join(first.sent)
        for tokens in (self._spent, Usage()):
            stream = self._open(self._unreported_plan(), first.kept.content_type, Review(corrections=corrections))
            reply = stream.feed(first.kept.with_more_tokens(tokens)) + stream.close()
            if stream.is_intact and reply.startswith(sent):
                return reply[len(sent) :]
        raise RuntimeError("the corrected reply does not continue what has gone out")

    def _report_help(self, review: Review, corrections: Corrections) -> None:
        report = self._report
        calls = corrections.calls
        before = [
            _shown(each.name, each.written if each.arguments is None else each.arguments)
            for each in review.defects
            if each.written
        ]
        after = [_shown(each.tool.name, each.arguments) for each in calls]
        said = corrections.text or corrections.output
        outcome = f"called {', '.join(each.tool.name for each in calls)}" if calls else "answered in text"
        summary = f"the model was asked again after {self.reason}, and {outcome}"
        report.repaired(RULE, "reply", summary, before or clipped(review.text) or None, after or clipped(said))
        report.outlived(lambda problem: problem.kind in _PUT_RIGHT and problem.place.startswith("reply"))
        sent = [*review.well_formed, *calls]
        report.reply_tool_call_count = len(sent)
        report.valid_calls_after = sum(not each.faults for each in sent)
        for call in sent:  # A value that the schema refuses is still an error.
            self._plan.note(replace(call, conversions=()), "reply")
        if self._plan.output and corrections.output:
            faults = self._plan.checker(self._plan.output.tool).faults(jsonio.loads(corrections.output))
            note_faults(self._plan, faults, "reply")


def _should_retry(plan: Plan, reply: FirstReply) -> bool:
    """Whether a complete reply's defects are the model's own, and could all be put right by asking again."""
    review = reply.review
    reason = review.defects[0].reason
    if review.beyond_help or any(len(each.written) > LONGEST_CALL for each in review.defects):
        return False
    if review.ending is Ending.BROKEN and reason is RetryReason.UNPARSED:
        return _is_unparsed(plan, reply.kept.closing_error)
    if review.ending is not Ending.NORMAL:
        return False
    if reason in (RetryReason.EMPTY, RetryReason.NO_CALL, RetryReason.NO_OUTPUT):
        return not reply.kept.has_other_output
    in_text = [each for each in review.defects if each.place is None]
    if in_text and not plan.tool_config.parallel and len(review.defects) + len(review.well_formed) > 1:
        return False
    if any(each.tool and forbidden(plan, each.tool) for each in in_text):
        return False
    return not any(each.name in plan.hosted_names for each in review.defects if each.name)


def _is_unparsed(plan: Plan, error: bytes) -> bool:
    """Whether a server's error says that it could not parse its own model."""
    return Refusal(plan, 500, error).says(Cause.MODEL_OUTPUT) is not None


def _shown(name: str, arguments: Json | str) -> Json:
    return {"name": clipped(name), "arguments": clipped(plain(arguments))}
