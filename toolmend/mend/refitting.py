"""Make a refused request anew, with the rules that the refusal calls for."""

import logging
from collections.abc import Callable

from toolmend.jsonio import Json
from toolmend.mend.exchange import Exchange
from toolmend.mend.lessons import Lesson
from toolmend.mend.memory import Memory
from toolmend.mend.refusals import Remedy, remedies
from toolmend.report import Kind, Report
from toolmend.rules.errors import inline_yaml
from toolmend.rules.provider import Provider

logger = logging.getLogger(__name__)

REFIT = "refit"
MOST_REFITS = 5
_LONGEST_MODEL = 200  # A report cuts a name there, so a longer one could pass for another.


class Refitting:
    """`exchange` is the request as it stands. `make` mends the client's request by a provider's rules, into `report`.

    It starts from what is remembered of the model at `address`. That includes the path, since one host's endpoints
    refuse different things. Given `learned`, as from a recording, it starts from those rules and leaves the
    memory alone.
    """

    def __init__(
        self,
        make: Callable[[Provider], Exchange],
        provider: Provider,
        report: Report,
        *,
        memory: Memory,
        address: str,
        most: int,
        learned: Json | None,
    ) -> None:
        self._make = make
        self._report = report
        self._memory = memory
        self._address = address
        self._most = most
        self._remembers = learned is None
        self._unmended = report.copy()
        self._lesson = Lesson.of(provider, learned or {})
        self.exchange = make(self._lesson.provider)
        if most and self._remembers and (known := self._remembered()):
            self._lesson = known
            self.exchange = self._make_anew(known)
        self.learned = self._lesson.rules
        self._applied: list[Remedy] = []
        self._refused: set[int] = set()
        self._at_first_refusal: Report | None = None

    def refit(self, status: int, body: bytes) -> bool:
        """Whether `exchange` is now a request that has not been refused yet."""
        plan = self.exchange.plan
        if not plan or len(self._applied) >= self._most:
            return False
        before = self._report.copy()
        self._refused.add(hash(self.exchange.request))
        for remedy in remedies(plan, status, body):
            lesson = self._lesson.plus(remedy.rules)
            if lesson.rules == self._lesson.rules:
                continue
            exchange = self._make_anew(lesson)
            if hash(exchange.request) not in self._refused and exchange.plan and exchange.plan.sent:
                self.exchange = exchange
                self._lesson = lesson
                self._applied.append(remedy)
                self._at_first_refusal = self._at_first_refusal or before
                self._report.repaired(REFIT, "request", f"it was refused, and sent again with {self._added()}")
                return True
        self._report.go_back_to(before)
        return False

    def accepted(self) -> None:
        """The provider has taken the request as it stands."""
        if not self._at_first_refusal:
            return
        self._at_first_refusal = None
        model = self._report.model
        if not self._remembers or len(model) >= _LONGEST_MODEL:
            return
        known = self._remembered() or Lesson.of(self._lesson.base, {})  # Another request may have added to it.
        lesson = known.plus(rule for remedy in self._applied if remedy.lasts for rule in remedy.rules)
        if lesson.rules != known.rules and self.exchange.plan:
            self._memory.keep_lesson(self._address, model, lesson)
            logger.warning("toolmend: %s", lesson.advice(self.exchange.plan.host, model))

    def superseded(self) -> None:
        """The client gets an error that says nothing of whether the refit helped."""
        self._at_first_refusal = None

    def failed(self) -> None:
        """The client gets the first refusal, so the report goes back to that request."""
        if self._at_first_refusal:
            self._report.go_back_to(self._at_first_refusal)
            self._report.warn(f"sending it again with {self._added()} did not help", Kind.REFUSED, "request")
            self._at_first_refusal = None

    def _remembered(self) -> Lesson | None:
        """What was learned before the rule files changed is forgotten."""
        lesson = self._memory.lesson(self._address, self._report.model)
        return lesson if lesson and lesson.base is self._lesson.base else None

    def _make_anew(self, lesson: Lesson) -> Exchange:
        self._report.go_back_to(self._unmended)
        return self._make(lesson.provider)

    def _added(self) -> str:
        added = Lesson.of(self._lesson.base, {}).plus(rule for remedy in self._applied for rule in remedy.rules)
        return inline_yaml(added.rules)
