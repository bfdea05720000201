"""A request's attempts, with those that get its whole prompt to the model."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from enum import Enum, auto
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.commands import Question
from toolmend.mend.context.prompt_size import DEFAULT_CONTEXT, SMALLEST_CONTEXT, PromptSize, most_tokens
from toolmend.mend.context.sizing import RULE, Seen, Sizing
from toolmend.mend.refusals import ErrorReply
from toolmend.mend.retry.attempts import Attempts, SecondRequests
from toolmend.mend.retry.refit import Refitting
from toolmend.mend.servers import Server
from toolmend.mend.stages import Stage
from toolmend.report import Attempt
from toolmend.rules.errors import Cause
from toolmend.wire.ollama import OLLAMA


class _Next(Enum):
    NOTHING = auto()
    BE_STRICT = auto()  # The reply to the client's own request is set aside.
    GROW = auto()
    FALL_BACK = auto()


class ServerAttempts(Attempts):
    """It learns from each reply which server has answered, and whether that saw the whole prompt.

    A request goes as it came for as long as a cut could still be made good: a whole reply is held, and set aside if its
    count is suspect. A stream cannot be taken back, so one that may not fit is strict from the start, as is every
    request that the gateway has `translated`.
    """

    def __init__(self, refitting: Refitting, allowed: SecondRequests, server: Server, *, translated: bool) -> None:
        super().__init__(refitting, allowed.retries)
        self._server = server
        self._sizing: Sizing | None = None
        self._next = _Next.NOTHING
        self._may_resize = False
        self._has_asked = False
        self._was_resized = False
        plan = self._exchange.plan
        if not plan or plan.rules.context is None:
            return
        try:
            self._prepare(plan.rules.context, allowed, translated=translated and plan.protocol is OLLAMA)
        except Exception as error:
            self._sizing = None
            self.report.failed("the prompt's size was not checked", error)

    def _prepare(self, rule: Mapping[str, Any], allowed: SecondRequests, *, translated: bool) -> None:
        """A recording keeps what was known under `learned`, and has nothing there if no change was allowed."""
        body = self._body_in_doubt(translated=translated)
        if body is None:
            return
        seen = self._server.seen(self.report.model)
        may_resize = allowed.refits > 0
        if allowed.learned is not None:
            may_resize = RULE in allowed.learned
            recorded = allowed.learned.get(RULE) or {}
            seen = Seen(**recorded["seen"]) if "seen" in recorded else None
        sizing = self._sizing = self._new_sizing(body, seen, rule)
        is_clients_choice = "num_ctx" in jsonio.child(body, "options") or body.get("truncate") is True
        if not may_resize or is_clients_choice or self.report.protocol != OLLAMA.name or rule.get("most") == 0:
            return
        self._may_resize = True
        self.learned = self.learned | {RULE: {"seen": asdict(seen)} if seen else {}}
        may_not_fit = most_tokens(self.request) > (seen.own if seen else DEFAULT_CONTEXT)
        if translated or (may_not_fit and (seen or self._exchange.lines)):
            sizing.be_strict()
            self.request = sizing.applied_to(self.request)

    def _body_in_doubt(self, *, translated: bool = False) -> Json | None:
        """None for a short prompt, and for plain chat, whose oldest messages Ollama is meant to forget."""
        plan = self._exchange.plan
        if not plan or not plan.protocol:
            return None
        request = self._exchange.request
        is_for_a_program = plan.tool_config.tools or plan.tool_config.json_output
        if translated or (is_for_a_program and most_tokens(request) > SMALLEST_CONTEXT):
            return plan.protocol.body(jsonio.loads(request))
        return None

    def _new_sizing(self, body: Json, seen: Seen | None, rule: Mapping[str, Any]) -> Sizing:
        assert self._exchange.plan
        return Sizing(PromptSize(self._exchange.plan, body), body, seen, rule.get("most") or None)

    @property
    def holds_reply(self) -> bool:
        """Ollama sends a long whole reply in chunks, like a stream."""
        is_as_it_came = self._sizing is not None and not (self._sizing.strict or self._was_resized)
        return self._may_resize and is_as_it_came and not self._exchange.lines and not self._is_correcting

    @property
    def _is_correcting(self) -> bool:
        return bool(self._retry and self._retry.asked)

    @property
    def has_answer(self) -> bool:
        return self._next is _Next.NOTHING and super().has_answer

    def replied(self, headers: Mapping[str, str], ends: bytes) -> None:
        if self._is_correcting:
            return
        recognised = self._server.replied(self.report.model, headers, ends)
        rule = recognised.rules(self.report.model).context if recognised else None
        if rule is not None and not self._sizing and (body := self._body_in_doubt()):
            self._sizing = self._new_sizing(body, None, rule)
        if self._sizing and self._sizing.counted(self.report.attempts[-1].input_tokens) and self.holds_reply:
            self._next = _Next.BE_STRICT

    def reply_stream(self, content_type: str = "") -> Stage | None:
        return super().reply_stream(content_type) if self._next is _Next.NOTHING else None

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply:
        try:
            self._next = self._step_after(status, body)
        except Exception as error:
            self.report.failed("the error was not searched for an overflow", error)
        if self._next is not _Next.NOTHING:
            return ErrorReply(body, supersedes=True)
        reply = super().mend_error(status, headers, body)
        return replace(reply, supersedes=True) if self.report.attempts[-1].cause == RULE else reply

    def _step_after(self, status: int, body: bytes) -> _Next:
        """Ollama has many wordings for a model that does not load, so any unknown failure counts as one."""
        if not (self._exchange.plan and self._sizing and self._may_resize) or self._is_correcting:
            return _Next.NOTHING
        refusal = self._exchange.refusal(status, body)
        if refusal.says(Cause.CONTEXT):
            self._sizing.refused()
            return _Next.GROW
        if status == 500 and self._sizing.num_ctx and not refusal.says(*Cause):
            return _Next.FALL_BACK
        return _Next.NOTHING

    def question(self) -> Question | None:
        if self._next is not _Next.GROW or self._has_asked or not self._sizing:
            return None
        self._has_asked = True
        self.report.attempts.append(Attempt(RULE))
        return Question(jsonio.dumps({"model": self.report.model}), "show", self._sizing.shown)

    def next_request(self) -> bytes | None:
        sizing = self._sizing
        step = self._next
        self._next = _Next.NOTHING
        if not sizing or step is _Next.NOTHING:
            request = super().next_request()
            return sizing.applied_to(request) if sizing and request else request
        if step is _Next.FALL_BACK:
            sizing.fall_back()
        elif step is _Next.BE_STRICT:
            sizing.be_strict()
        elif not sizing.grow():
            return None
        self._was_resized = True
        # Not only at the end: a client that gives up on a slow model and asks again must find it as it is loaded.
        self._server.keep_seen(self.report.model, sizing.seen)
        self._begin(self._exchange)
        self.report.attempts.append(Attempt(RULE))
        return sizing.applied_to(self._exchange.request)

    def finish(self, *, fell_back: bool) -> None:
        super().finish(fell_back=fell_back)
        if not self._sizing:
            return
        self._sizing.note(self.report)
        if self._may_resize and (self._sizing.strict or self._sizing.was_cut or self._was_resized):
            self._server.keep_seen(self.report.model, self._sizing.seen)
