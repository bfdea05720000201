"""Make a refused request anew with the rules that the refusal calls for, and remember what is safe to remember.

What helped one request must cost no other anything. So it is kept for as many requests as is safe:

- a repair that loses nothing holds for the model at that address;
- one that takes something away holds only for requests with the same settings and tools;
- one that depends on the conversation, such as dropped media or a lower output limit, is forgotten.
"""

import hashlib
import logging
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.exchange import Exchange
from toolmend.mend.memory import Memory
from toolmend.mend.retry.learned import LearnedRules, RuleFile, losses
from toolmend.mend.retry.remedies import Refusal, Remedy, Scope
from toolmend.report import LONGEST_MODEL, Kind, Report
from toolmend.rules.errors import inline_yaml
from toolmend.rules.provider import Provider

logger = logging.getLogger(__name__)

REFIT = "refit"
MOST_REFITS = 5
ADVISED = "advised"  # The key of all that has been remembered of a model, for the advice to the user.
_LOSSLESS = "lossless"
_REQUEST_ID = re.compile(r"\b(?=[\w-]{0,40}\d)[\w-]{16,}")


@dataclass(frozen=True)
class Target:
    """Where a request goes. `address` includes the path, since one host's endpoints refuse different things."""

    provider: Provider
    address: str
    rule_file: RuleFile


@dataclass(frozen=True)
class _Step:
    """A remedy that has been applied, with the rules before it and the error that it answers."""

    before: LearnedRules
    error: str
    remedy: Remedy


class Refitting:
    """`exchange` is the request as it stands. `make` mends the client's request by a provider's rules, into `report`.

    It starts from what is remembered of the model. Given `learned`, as from a recording, it starts from those rules
    and leaves the memory alone.
    """

    def __init__(
        self,
        make: Callable[[Provider], Exchange],
        target: Target,
        report: Report,
        *,
        memory: Memory,
        most: int,
        learned: Json | None,
    ) -> None:
        self._make = make
        self._target = target
        self._report = report
        self._memory = memory
        self._left = most
        self._remembers = learned is None
        self._unmended = report.copy()
        self._steps: list[_Step] = []
        self._tried: list[Remedy] = []
        self._refused: set[int] = set()
        self._at_first_refusal: Report | None = None
        self._rules = LearnedRules(target.provider, learned or {})
        self.exchange = make(self._rules.provider)
        if most and self._remembers and self._remembered(ADVISED):
            known = self._remembered(self._settings) or self._remembered(_LOSSLESS)
            if known:
                self._rules = known
                self.exchange = self._make_anew(known)
        self.learned = self._rules.rules

    @property
    def removed(self) -> str:
        """What refits, of this request or of one like it, have taken out of the request as it stands."""
        if not self._rules.rules:
            return ""
        return ", ".join(dict.fromkeys(loss.name for loss in losses(self._rules.rules)))

    def refit(self, refusal: Refusal) -> bool:
        """Whether `exchange` is now a request that has not been refused yet."""
        if not self._left:
            return False
        before = self._report.copy()
        self._refused.add(hash(self.exchange.request))
        error = _REQUEST_ID.sub("", refusal.text)
        rules = self._rules
        steps = self._steps
        if steps and steps[-1].error == error:  # The last refit changed nothing for the provider, so it is undone.
            rules = steps[-1].before
            steps = steps[:-1]
        for remedy in refusal.remedies:
            if remedy.is_guess and any(each.is_guess for each in self._tried):
                continue
            refitted = rules.plus([remedy.rules])
            if refitted is rules:
                continue
            exchange = self._make_anew(refitted)
            if hash(exchange.request) in self._refused or not (exchange.plan and exchange.plan.sent):
                continue
            self.exchange = exchange
            self._rules = refitted
            self._steps = [*steps, _Step(rules, error, remedy)]
            self._tried.append(remedy)
            self._left -= 1
            self._at_first_refusal = self._at_first_refusal or before
            added = self._in_words([step.remedy for step in self._steps])
            self._report.repaired(REFIT, "request", f"it was refused, and sent again with {added}")
            return True
        self._report.go_back_to(before)
        return False

    def accepted(self, *, helped: bool) -> None:
        """The client gets the reply to the request as it stands. It has `helped` if that holds an answer."""
        if self.removed:
            self._report.warn(
                f"left out or changed, since the provider refused it: {self.removed}", Kind.REMOVED, "request"
            )
        if helped and self._at_first_refusal and self._remembers and len(self._report.model) < LONGEST_MODEL:
            self._remember([step.remedy for step in self._steps])
        self._at_first_refusal = None

    def superseded(self) -> None:
        """The client gets an error that says nothing of whether the refit helped."""
        self._at_first_refusal = None

    def withdraw(self) -> None:
        """The client gets the first refusal, so the report goes back to that request."""
        if self._at_first_refusal:
            self._report.go_back_to(self._at_first_refusal)
            self._at_first_refusal = None

    def failed(self) -> None:
        """The same, after refits that were sent."""
        if self._at_first_refusal:
            self.withdraw()
            tried = self._in_words(self._tried)
            self._report.warn(f"sending it again with {tried} did not help", Kind.REFUSED, "request")

    def _remember(self, applied: list[Remedy]) -> None:
        lasting = [each.rules for each in applied if each.scope is not Scope.REQUEST]
        lossless = [each.rules for each in applied if each.scope is Scope.MODEL]
        if lossless:
            self._add(_LOSSLESS, lossless)
        if lasting != lossless or self._remembered(self._settings):
            self._add(self._settings, [self.learned, *lasting])
        if lasting and (advised := self._add(ADVISED, lasting)):
            logger.warning("toolmend: %s", advised.advice(self._target.rule_file, self._report.model))

    def _add(self, kind: Hashable, rules: list[Json]) -> LearnedRules | None:
        """All that is now remembered under this key, if that is more than before."""
        known = self._remembered(kind) or LearnedRules(self._target.provider, {})
        grown = known.plus(rules)
        if grown is known:
            return None
        self._memory.keep_learned((self._target.address, self._report.model, kind), grown)
        return grown

    def _remembered(self, kind: Hashable) -> LearnedRules | None:
        """What was learned before the rule files changed is forgotten."""
        known = self._memory.learned((self._target.address, self._report.model, kind))
        return known if known and known.base is self._target.provider else None

    @cached_property
    def _settings(self) -> bytes:
        """A digest of all that the client's request says besides its conversation."""
        plan = self.exchange.plan
        if not plan or not plan.protocol:
            return b""
        protocol = plan.protocol
        body = protocol.body(jsonio.loads(plan.request))
        conversation = (*protocol.conversation_keys, "previous_response_id")
        settings = {key: value for key, value in body.items() if key not in conversation}
        tools = [entry.node for entry in protocol.tool_entries(body)]
        return hashlib.sha256(jsonio.dumps([settings, tools])).digest()

    def _make_anew(self, rules: LearnedRules) -> Exchange:
        self._report.go_back_to(self._unmended)
        return self._make(rules.provider)

    def _in_words(self, applied: list[Remedy]) -> str:
        return inline_yaml(LearnedRules(self._target.provider, {}).plus(each.rules for each in applied).rules)
