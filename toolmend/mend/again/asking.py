"""An exchange that asks the model again: when it does, and what the client gets in the end."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.again.corrections import corrections_from
from toolmend.mend.again.grounds import has_grounds, is_unparsed
from toolmend.mend.again.kept_reply import KeptReply
from toolmend.mend.again.questions import Question, question_for
from toolmend.mend.again.review import Review
from toolmend.mend.again.setbacks import Corrections, Reason
from toolmend.mend.again.streams import FirstReply, LaterReply
from toolmend.mend.exchange import Exchange
from toolmend.mend.interfaces import LiveStream
from toolmend.mend.plan import Plan
from toolmend.mend.refusals import ErrorReply
from toolmend.mend.reply.stream import ReplyStream
from toolmend.report import Kind, Report, clipped
from toolmend.wire.protocol import WireProtocol

RULE = "ask_again"

# A local server answers 500 when it cannot parse its model or build a grammar, and Bedrock 424.
_REFUSAL_STATUSES = (400, 422, 424, 500, 501)
_PUT_RIGHT = (
    Kind.SCHEMA,
    Kind.UNKNOWN_TOOL,
    Kind.UNREADABLE_ARGUMENTS,
    Kind.NOT_LIFTED,
    Kind.EMPTY,
    Kind.PROVIDER_ERROR,
    Kind.BROKEN_OFF,
)


class AskingAgain:
    """`exchange`, which asks up to `retries` times. A request whose constraint the server refuses does not count.

    `asked` counts the further requests so far, and `reason` says why the last was sent. No method raises.
    """

    content_type = ""

    def __init__(self, exchange: Exchange, retries: int) -> None:
        self.request = exchange.request
        self.asked = 0
        self.reason = ""
        self._exchange = exchange
        self._left = retries
        self._first: FirstReply | None = None
        self._later: LaterReply | None = None
        self._question: Question | None = None
        self._was_unparsed = False  # The last attempt was an error about the model's own output.
        self._spent: Counter[str] = Counter()
        self._corrected: bytes | None = None

    @property
    def report(self) -> Report:
        return self._exchange.report

    @property
    def mends_reply(self) -> bool:
        return self._exchange.mends_reply

    @property
    def keeps_back(self) -> bool:
        """Whether the rest of the client's reply is to come from `withheld`."""
        return self._first is not None and self._first.kept_back is not None

    def reply_stream(self, content_type: str = "") -> LiveStream | None:
        if self._first and self.keeps_back:
            self._later = self._later_reply(self._first, content_type)
            return self._later
        if self.asked:
            self.report.repaired(RULE, "reply", f"the model was asked again after {self.reason}")
        if not (self._left and self._has_tools and self.mends_reply):
            return self._exchange.reply_stream(content_type)
        open_stream = partial(self._open, self._plan, content_type)
        self._first = FirstReply(open_stream, self._keep(content_type), self._plan.rules.limits.held_bytes, self)
        return self._first

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply:
        if self.keeps_back:
            if self._question and self._question.constrained and status in _REFUSAL_STATUSES:
                self._left += 1
            elif not is_unparsed(self._plan, body):
                self._left = 0
            return ErrorReply(body)
        self._was_unparsed = self._has_tools and status in _REFUSAL_STATUSES and is_unparsed(self._plan, body)
        if self._was_unparsed:
            return ErrorReply(body)
        return self._exchange.mend_error(status, headers, body)

    def next_request(self) -> bytes | None:
        try:
            body = self._next_request()
        except Exception as error:
            self.report.failed("the model was not asked again", error)
            return None
        if body is not None:
            self._left -= 1
            self.asked += 1
        return body

    def withheld(self) -> bytes:
        first = self._first
        if not first or first.kept_back is None:
            return b""
        self._first = None
        if self._corrected is not None:
            return self._corrected
        if self.asked:
            self.report.warn(f"asking again after {self.reason} did not help", Kind.ASKED_AGAIN, "reply")
        return b"".join(first.kept_back)

    # The request

    @property
    def _has_tools(self) -> bool:
        plan = self._exchange.plan
        return bool(plan and plan.offer.tools and plan.offer.allowed != frozenset())

    @property
    def _plan(self) -> Plan:
        assert self._exchange.plan
        return self._exchange.plan

    @property
    def _protocol(self) -> WireProtocol:
        assert self._plan.protocol
        return self._plan.protocol

    @cached_property
    def _body(self) -> Json:
        """The client's request. It is parsed again only after a setback."""
        return self._protocol.body(jsonio.loads(self._plan.request))

    @cached_property
    def _wants_several(self) -> bool:
        return self._protocol.asking.wants_several(self._body)

    @cached_property
    def _is_stored(self) -> bool:
        return self._protocol.asking.is_stored(self._body)

    # Whether to ask

    def may_ask(self) -> bool:
        return not (self._wants_several or self._is_stored)

    def is_worth_asking(self) -> bool:
        first = self._first
        if not first or not first.review.setbacks:
            return False
        try:
            if not has_grounds(self._plan, first) or self._wants_several:
                return False
        except Exception as error:
            self.report.failed("the model was not asked again", error)
            return False
        refusal = f"the model was not asked again after {first.review.setbacks[0].reason}"
        if self._is_stored:
            cause = "the provider stores the reply, and its copy would differ from the client's; set store to false"
            self.report.warn(f"{refusal}: {cause}", Kind.ASKED_AGAIN, "reply")
        elif first.is_too_large:
            self.report.warn(f"{refusal}: limits.held_bytes: the reply is too large to keep", Kind.LIMIT, "reply")
        return first.kept_back is not None

    def _next_request(self) -> bytes | None:
        if self._was_unparsed:
            self._was_unparsed = False
            self.reason = Reason.UNPARSED
            return self.request if self._left and not self._wants_several else None
        first = self._first
        if not first or not self.keeps_back:
            return None
        self._weigh(first)
        if self._corrected is not None or not self._left:
            return None
        self.reason = first.review.setbacks[0].reason
        self._question = question_for(self._plan, self._protocol, first.review, may_constrain=not self._question)
        return self._question.body

    # The replies

    def _open(self, plan: Plan, content_type: str, review: Review) -> ReplyStream:
        return ReplyStream(plan, self._protocol, content_type, lines=self._exchange.lines, choices=review.choice)

    def _keep(self, content_type: str) -> KeptReply:
        return KeptReply(self._protocol, content_type, lines=self._exchange.lines)

    def _unreported_plan(self) -> Plan:
        return replace(self._plan, report=Report())

    def _later_reply(self, first: FirstReply, content_type: str) -> LaterReply:
        open_stream = partial(self._open, self._unreported_plan(), content_type)
        return LaterReply(open_stream, self._keep(content_type), self._plan.rules.limits.held_bytes, first.keep_alive)

    def _weigh(self, first: FirstReply) -> None:
        """Correct the first reply, if the attempt that has just ended helps."""
        later = self._later
        self._later = None
        if not (later and later.is_complete and self._question):
            return
        self._spent += later.kept.output_tokens
        corrections = corrections_from(self._plan, first.review, later.review, constrained=self._question.constrained)
        if corrections:
            self._corrected = self._rest_with(first, corrections)
            self._report_help(first.review, corrections)

    def _rest_with(self, first: FirstReply, corrections: Corrections) -> bytes:
        """The tokens are left as they are if the last event that counts them has gone out."""
        sent = b"".join(first.sent)
        for tokens in (self._spent, Counter[str]()):
            stream = self._open(self._unreported_plan(), first.kept.content_type, Review(corrections=corrections))
            reply = stream.feed(first.kept.with_more_tokens(tokens)) + stream.close()
            if stream.is_intact and reply.startswith(sent):
                return reply[len(sent) :]
        raise RuntimeError("the corrected reply does not continue what has gone out")

    def _report_help(self, review: Review, corrections: Corrections) -> None:
        report = self.report
        calls = [*(call for each in corrections.replaced.values() for call in each), *corrections.added]
        shown = [{"name": each.tool.name, "arguments": clipped(jsonio.text(each.arguments))} for each in calls]
        outcome = f"called {', '.join(each.tool.name for each in calls)}" if calls else "answered in text"
        summary = f"the model was asked again after {self.reason}, and {outcome}"
        report.repaired(RULE, "reply", summary, None, shown or clipped(corrections.text))
        kept = 0 if review.setbacks[0].reason is Reason.LOOP else len(review.sound)
        report.reply_tool_call_count = report.valid_calls_after = kept + len(calls)
        report.outlived(lambda problem: problem.kind in _PUT_RIGHT and problem.place.startswith("reply"))
