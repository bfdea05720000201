"""Change the scopes in a request to a sign-in or token endpoint. Nothing but the `scope` field is touched."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from toolmend.oauth.fields import Form, client_of, read_body
from toolmend.oauth.grants import Grants
from toolmend.oauth.policy import NamedRules, Policy, is_among, rules_at
from toolmend.oauth.steps import SignIn, TokenStep, if_news, kind_of
from toolmend.report import Report
from toolmend.rules.provider import Provider

_SIGNATURE_HEADERS = ("signature", "content-digest")


@dataclass(frozen=True)
class OAuthRequest:
    """The request to send, and the step that takes its reply."""

    target: str
    body: bytes
    step: TokenStep
    in_query: bool

    def with_message(self, message: bytes) -> "OAuthRequest":
        """The same request with other fields, in its query or its body."""
        if not self.in_query:
            return replace(self, body=message)
        path = self.target.partition("?")[0]
        return replace(self, target=f"{path}?{message.decode(errors='surrogateescape')}")


def mend_request(
    host: str, target: str, headers: Mapping[str, str], body: bytes, found: NamedRules, grants: Grants
) -> OAuthRequest | None:
    """None means that it is no OAuth request. `found` comes from `rules_at`; header names are in lower case."""
    query = target.partition("?")[2]
    in_query = Form(query.encode(errors="surrogateescape"))
    places = [each for each in (read_body(headers.get("content-type", ""), body), in_query) if each]
    fields = next(
        (each for each in places if any(map(each.get, ("scope", "grant_type", "request", "request_uri")))), None
    )
    if not fields:
        return None
    kind = kind_of(fields, signed=any(name in headers for name in _SIGNATURE_HEADERS))
    found = [
        (provider, rule)
        for provider, rule in found
        if is_among(host, target, rule.sign_in if kind is SignIn else (*rule.sign_in, *rule.token))
    ]
    client = client_of(fields, headers.get("authorization", "")) or in_query.get("client_id")
    step = kind(fields, client, Policy(found, client), grants)
    original = OAuthRequest(target, body, step, in_query=fields is in_query)
    message = step.request()
    return original if message is None else original.with_message(message)


def widen(host: str, target: str, providers: Iterable[Provider]) -> tuple[str, Report | None]:
    """For a sign-in URL: the request target (path and query) to send, and a report if a rule applied."""
    mended = mend_request(host, target, {}, b"", rules_at(host, target, providers), Grants())
    return (mended.target, if_news(mended.step.report)) if mended else (target, None)
