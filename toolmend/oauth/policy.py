"""Which endpoints the rules name, and what they want of a client's scopes there."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote

from toolmend.rules.provider import Provider
from toolmend.rules.scopes import ScopeRule

type NamedRules = list[tuple[str, ScopeRule]]


def is_among(host: str, target: str, globs: Iterable[str]) -> bool:
    """Whether a HOST/PATH glob matches. `target` may have a query."""
    address = host.lower().rstrip(".") + unquote(target.partition("?")[0])
    return any(fnmatchcase(address, glob) for glob in globs)


def is_sign_in(host: str, target: str, providers: Iterable[Provider]) -> bool:
    """Whether the bodies at this address can hold credentials, for a request that is no LLM exchange.

    That is so at a token endpoint, and anywhere on the host of a sign-in endpoint: the pages that ask for a password
    and for consent have paths that no rule knows.
    """
    return any(
        is_among(host, "", (glob.partition("/")[0] for glob in rule.sign_in)) or is_among(host, target, rule.token)
        for provider in providers
        for rule in provider.scopes
    )


def rules_at(host: str, target: str, providers: Iterable[Provider]) -> NamedRules:
    """The rules that name this endpoint, each with its provider's name."""
    return [
        (provider.name, rule)
        for provider in providers
        for rule in provider.scopes
        if is_among(host, target, (*rule.sign_in, *rule.token))
    ]


class Policy:
    def __init__(self, found: NamedRules, client: str) -> None:
        self._found = [(provider, rule) for provider, rule in found if rule.is_for(client)]
        self.rules = [rule for _, rule in self._found if not rule.spares(client)]

    def provider(self, scopes: Sequence[str]) -> str:
        """The name to report these scopes under."""
        about = (name for name, rule in self._found if {rule.when_scope, *rule.gains} & {*scopes})
        return next(about, self._found[0][0] if self._found else "")

    def rewrite(self, scopes: Sequence[str]) -> list[str]:
        return _rewrite(self.rules, scopes)

    def rewrite_for_any_client(self, scopes: Sequence[str]) -> list[str]:
        """As if no rule had `never_for_clients`."""
        return _rewrite((rule for _, rule in self._found), scopes)

    def needs(self, scopes: Sequence[str]) -> list[str]:
        """The scopes that the rules put beside these or in their place, whether or not they are there already."""
        gains = {scope for rule in self.rules if rule.when_scope in scopes for scope in rule.gains}
        return [scope for scope in self.rewrite(scopes) if scope in gains]

    def replacements(self, scope: str, asked: Sequence[str]) -> set[str]:
        """What stands for one of the scopes `asked` after all the rules. Nothing does for one that is only removed."""
        standing = {scope}
        for rule in self.rules:
            if rule.when_scope in asked:
                standing |= {each for old, new in rule.replace if old in standing for each in new}
                asked = rule.rewrite(asked)
                standing &= {*asked}
        return standing

    def could_have_made(self, scopes: Sequence[str]) -> bool:
        """Whether a rewrite can end in these scopes."""
        return any(
            {*rule.rewrite([rule.when_scope])} <= {*scopes} and not without(scopes, rule.rewrite(scopes))
            for rule in self.rules
        )


def without(scopes: Iterable[str], others: Iterable[str]) -> list[str]:
    unwanted = set(others)
    return [scope for scope in scopes if scope not in unwanted]


def _rewrite(rules: Iterable[ScopeRule], scopes: Sequence[str]) -> list[str]:
    for rule in rules:
        scopes = rule.rewrite(scopes)
    return list(scopes)
