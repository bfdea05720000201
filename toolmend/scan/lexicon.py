"""The markers of a set of dialects, arranged for the scanner."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from toolmend.rules.dialect import Body, Dialect, Region
from toolmend.rules.template import Template
from toolmend.scan import grammars, quoting
from toolmend.scan.index import Gate, Index, Trigger


@dataclass(frozen=True)
class Closer:
    """`marks` says that it shows a call even when the opener was lost."""

    template: Template
    marks: bool


class Lexicon:
    """Reads with every known dialect, so that a form has one name, and starts only where one that is on can."""

    def __init__(self, known: tuple[Dialect, ...], on: tuple[Dialect, ...], markerless: bool) -> None:
        self.by_name = {dialect.name: dialect for dialect in known}
        self.on = frozenset(dialect.name for dialect in on)
        self.markerless = markerless
        self.name_prefixes = tuple(dict.fromkeys(prefix for dialect in known for prefix in dialect.name_prefixes))
        self.results = [region for dialect in known for region in dialect.results]

        self.entries = [each for each in on if each.open and (markerless or each.position != "whole-reply")]
        self.wrappers = Index((each for each in known if each.open), lambda dialect: dialect.open.heads)
        self.reasoning = Index((region for each in known for region in each.reasoning), _region_heads)

        bodies = [body for dialect in known for body in dialect.bodies]
        bodies.sort(key=lambda body: (body.markerless, body.alone == "whole-reply"))  # The surest come first.
        lone = (
            each for each in bodies if each.alone and each.dialect in self.on and (markerless or not each.markerless)
        )
        self.bodies = Index(bodies, grammars.heads)
        self.lone_bodies = Index(lone, lambda body: grammars.heads(body, alone=True))
        self.argument_keys = frozenset(key for body in bodies for key in body.argument_keys)

        tokens = (Template([quote]) for quote in dict.fromkeys(quote for body in bodies for quote in body.quotes))
        unscanned = [*self.results, *(Region(token, token, Template()) for token in tokens)]
        self.unscanned = Index(unscanned, lambda region: region.open.heads)

        # A fence or a bracket closes only what it belongs to. Any other closer is taken along with a call.
        closers = [Closer(each.close, each.needs_closer) for each in known if each.close]
        closers += [Closer(each.end, False) for each in bodies if each.end and not each.markerless]
        distinct = (each for each in closers if all(len(head) > 3 or head[0] == "<" for head in each.template.heads))
        self.closers = Index(distinct, lambda closer: closer.template.heads)

        starts = self._starts() if on else []
        self._heads, self._gate = frozenset(head for heads, _ in starts for head in heads), Gate(starts)

    def bodies_of(self, dialect: Dialect) -> list[Body]:
        return [*dialect.bodies, *(body for name in dialect.borrows for body in self.by_name[name].bodies)]

    def trigger(self, names: Iterable[str]) -> Trigger:
        # Only up to an underscore, which some models write with a backslash.
        stems = {name[:6].partition("_")[0] or "_" for name in names if name} if "" in self._heads else set()
        return Trigger(self._heads - {""} | stems, self._gate)

    def _starts(self) -> list[tuple[tuple[str, ...], str]]:
        """The heads and the partial expression of all that matters in the middle of a text."""
        templates = [each.open for each in self.entries if each.position != "whole-reply"]
        templates += [each.close for each in self.entries if each.needs_closer]
        templates += [each.open for each in self.reasoning.items if not each.at_start]
        templates += [each.open for each in self.unscanned.items]
        templates += [each.close for each in self.reasoning.items if each.opener_optional]
        bodies = [each for each in self.lone_bodies.items if each.alone != "whole-reply" or each.before_closer]
        return [
            *quoting.STARTS,
            *((each.heads, each.source(partial=True)) for each in templates),
            *((grammars.heads(each, alone=True), grammars.start(each)) for each in bodies),
        ]


lexicon_for = lru_cache(maxsize=64)(Lexicon)


def _region_heads(region: Region) -> tuple[str, ...]:
    return region.open.heads + region.close.heads
