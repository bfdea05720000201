"""Which addresses the rules name as sign-in and token endpoints."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from urllib.parse import unquote

from toolmend.rules.provider import Provider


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
