"""From a refusal to the rules that might get the request accepted.

Three sources are tried in turn: the wordings that name no place, the places that the error names, and the plainest
form of the request. All three are data in `rules/errors/`.
"""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, reduce

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.retry.error_text import own_text
from toolmend.mend.retry.learned import losses, merged, steps_in
from toolmend.mend.retry.named_places import named_places
from toolmend.mend.retry.places import Place, RequestMap
from toolmend.mend.retry.room import lower_limits
from toolmend.rules.errors import Cause, Diagnosis, Part, PlaceRule, canonical
from toolmend.wire.protocol import WireProtocol

# Some providers answer 422, a router 404, and a local server 500 when its template or its grammar fails.
_REFITTED_STATUSES = (400, 404, 415, 422, 500, 501)
_PLAINLY_ABOUT_THE_REQUEST = (400, 422)
_WORDINGS = (Cause.TOOLS, Cause.REQUEST, Cause.SCHEMAS, Cause.STRICT, Cause.HISTORY, Cause.TOOL_NAMES, Cause.SETTING)
_FIELDS = (Part.MESSAGE_FIELD, Part.TOOL_FIELD)
_ABOUT_THE_CONVERSATION = re.compile(r"\b(?:messages?|contents?|input|prompt|turn|block|image|audio|video)\b", re.I)
_PLAIN_WORDS = 3  # Their rank among the named places.
_MOST_LINES = 100
_MOST_REMEDIES = 40  # Each costs a mending of the request, though most change nothing.


class Scope(Enum):
    """The requests for which a remedy is remembered."""

    MODEL = auto()
    SAME_SETTINGS = auto()
    REQUEST = auto()  # It is not remembered.


@dataclass(frozen=True)
class Remedy:
    """`rules` are as under `request` in a rule file. `widest` is the most for which the error lets them hold.

    A guess is one that nothing in the error calls for.
    """

    rules: Json
    widest: Scope = Scope.MODEL
    is_guess: bool = False

    @property
    def scope(self) -> Scope:
        lost = list(losses(self.rules))
        if self.widest is Scope.REQUEST or any(each.for_one_request for each in lost):
            return Scope.REQUEST
        return Scope.SAME_SETTINGS if lost else self.widest


@dataclass(frozen=True)
class Refusal:
    """An error reply to the request of `plan`."""

    plan: Plan
    status: int
    body: bytes

    @cached_property
    def text(self) -> str:
        return own_text(self.body, self.plan.sent or self.plan.request)

    @cached_property
    def sent(self) -> Json:
        return self.protocol.body(jsonio.loads(self.plan.sent or self.plan.request))

    @property
    def protocol(self) -> WireProtocol:
        assert self.plan.protocol
        return self.plan.protocol

    @property
    def is_about_form(self) -> bool:
        """Whether it may be about the request's form, and not about the key, the load or the context's size."""
        return self._may_be_refitted and not self.says(Cause.CONTEXT)

    def says(self, *causes: Cause) -> Diagnosis | None:
        """By the first known wording with one of these causes."""
        return next((each for each in self._wordings.values() if each.cause in causes), None)

    @cached_property
    def _wordings(self) -> dict[int, Diagnosis]:
        """What each entry that matches says, by its position."""
        found = enumerate(entry.diagnose(self.text) for entry in self.plan.rules.known_errors.entries)
        return {at: diagnosis for at, diagnosis in found if diagnosis}

    @cached_property
    def remedies(self) -> list[Remedy]:
        """The likeliest first. They may be on already, or change nothing."""
        distinct: dict[bytes, Remedy] = {}
        for remedy in self._remedies():
            distinct.setdefault(jsonio.dumps(remedy.rules), remedy)
        return list(distinct.values())[:_MOST_REMEDIES]

    def _remedies(self) -> Iterator[Remedy]:
        if not self._may_be_refitted:
            return
        if self.says(Cause.CONTEXT):  # Only the output limit can make room.
            limits = [place for rank in self._ranks for place in rank if place.part is Part.OUTPUT_LIMIT]
            found = [*self._by_wording([Cause.REQUEST]), *self._at_places(limits[:1])]
            yield from (replace(each, widest=Scope.REQUEST) for each in found)
            return
        yield from self._by_wording(_WORDINGS)
        is_plain = self.status in _PLAINLY_ABOUT_THE_REQUEST
        for number, rank in enumerate(self._ranks):
            if number == _PLAIN_WORDS and not is_plain:  # A server's own failure may use any word.
                rank = [place for place in rank if place.part in (Part.MEDIUM, Part.ROLE)]
            for remedy in self._at_places(rank):
                yield remedy if number < _PLAIN_WORDS else _doubted(remedy)
        if is_plain:
            for remedy in self._at_places([Place(Part.NOWHERE, "", ())]):
                yield replace(_doubted(remedy), is_guess=True)

    @cached_property
    def _may_be_refitted(self) -> bool:
        """An error about the model's output quotes that, and its words may be any."""
        return self.status in _REFITTED_STATUSES and not self.says(Cause.MODEL_OUTPUT, Cause.FINAL)

    @cached_property
    def _map(self) -> RequestMap:
        return RequestMap(self.protocol, self.sent)

    @cached_property
    def _ranks(self) -> list[list[Place]]:
        return named_places(self.text, self._map)

    def _by_wording(self, causes: Container[Cause]) -> Iterator[Remedy]:
        lines = self.text.splitlines()[:_MOST_LINES]  # An error may have a line for each keyword that it refuses.
        for at, first in self._wordings.items():
            if first.cause in causes and (first.cause is not Cause.SETTING or self.status < 500):
                entry = self.plan.rules.known_errors.entries[at]
                yield self._remedy([first, *filter(None, map(entry.diagnose, lines))])

    def _at_places(self, places: Iterable[Place]) -> Iterator[Remedy]:
        """Places of one rank are mended together. Of several settings, though, one may be enough."""
        unlike = list({(each.part, each.name, each.presence, self._pattern(each)): each for each in places}.values())
        inner = {each: self._map.settings_within(each) for each in unlike}
        for rule in self.plan.rules.known_errors.places:
            fitting = [each for each in unlike if rule.is_for(each.part, _names_of(each), each.presence, inner[each])]
            if not fitting or not rule.is_for_error(self.text):
                continue
            groups = [[each] for each in fitting] if Part.SETTING in rule.parts else [fitting]
            for group in groups:
                yield from self._by_rule(rule, group)

    def _by_rule(self, rule: PlaceRule, places: list[Place]) -> Iterator[Remedy]:
        for template in rule.repairs:
            if template.cause is Cause.LOWER:
                yield from self._lowered(places[0])
                continue
            diagnoses = [template.filled(place.name, self._placeholders(place)) for place in places]
            yield self._remedy(diagnoses)

    def _lowered(self, limit: Place) -> Iterator[Remedy]:
        sent = self._map.value(limit.path)
        for lower in lower_limits(self.text, self.status, sent) if isinstance(sent, int) else ():
            yield self._remedy([Diagnosis(Cause.SETTING, "max_tokens", limit=lower)])

    def _placeholders(self, place: Place) -> dict[str, list[str]]:
        namesakes = [place]
        if place.part in _FIELDS:
            same_word = self._map.by_word.get(canonical(place.name), [])
            namesakes += [each for each in same_word if each.part in _FIELDS and each.name == place.name]
        everywhere = {self._map.pattern(each, alike=False) for each in namesakes}
        return {
            "{name}": [place.name],
            "{path}": list(filter(None, [self._pattern(place)])),
            "{everywhere}": sorted(filter(None, everywhere)),
        }

    def _pattern(self, place: Place) -> str:
        return "" if place.part in (Part.KEYWORD, Part.SCHEMA) else self._map.pattern(place, alike=True)

    def _remedy(self, diagnoses: list[Diagnosis]) -> Remedy:
        rules = reduce(merged, (each.request_rule for each in diagnoses))
        if "schemas" in rules:
            passes = rules.pop("schemas")
            rules = dict.fromkeys(self._schema_sections, passes) | rules
        is_conditional = diagnoses[0].cause in (Cause.SETTING, Cause.FIT) and "omit" in jsonio.text(rules)
        if is_conditional and (self.says(Cause.VALUE) or self._blames_the_conversation(diagnoses[0])):
            return Remedy(rules, Scope.REQUEST)
        return Remedy(rules, Scope.REQUEST if self._loses_cache_marks(rules) else Scope.MODEL)

    def _loses_cache_marks(self, rules: Json) -> bool:
        """A string cannot hold one. Were that remembered, every later turn would pay for its whole prompt."""
        is_flattened = any(step.name == "text_content" for step in steps_in(rules.get("history")))
        return is_flattened and b'"cache_control"' in self.plan.request

    def _blames_the_conversation(self, diagnosis: Diagnosis) -> bool:
        """A setting that is refused for what the conversation holds may suit the next one."""
        named = [place for rank in self._ranks for place in rank]
        is_setting = any(place.part is Part.SETTING and place.name == diagnosis.subject for place in named)
        return is_setting and bool(_ABOUT_THE_CONVERSATION.search(self.text))

    @cached_property
    def _schema_sections(self) -> list[str]:
        """Gemini has two fields for a schema, and a rule file has passes for each."""
        kinds = {each.full_json_schema for each in self._map.declarations} or {False}
        return ["json_schemas" if is_full else "schemas" for is_full in sorted(kinds)]


def _doubted(remedy: Remedy) -> Remedy:
    """One that the error only hints at may have helped by chance, so it holds for no more than the same settings."""
    return replace(remedy, widest=Scope.SAME_SETTINGS) if remedy.widest is Scope.MODEL else remedy


def _names_of(place: Place) -> list[str]:
    """A setting within another, such as `provider.zdr`, also goes by the outer one's name."""
    names = place.path if place.part is Part.SETTING else [place.name]
    return list(map(str, names))
