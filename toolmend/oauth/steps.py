"""The steps of getting a token. Each is one request, which may be changed, and its reply."""

import base64
import hashlib
from collections.abc import Sequence

from toolmend.oauth.fields import Fields, claims
from toolmend.oauth.grants import Grants, ScopeChange
from toolmend.oauth.policy import Policy, without
from toolmend.report import Kind, Report

PROTOCOL = "oauth"

_NOT_DONE = "{scopes} was not {verb}"
_WITHHELD: dict[str, str | int] = {"access_token": "withheld-by-toolmend", "expires_in": 1}


class TokenStep:
    """As it is, a step that asks for a token with scopes of its own, as client credentials do.

    `request` and `reply` give the message anew, or None if it passes as it came. Only scopes ever enter `report`.
    """

    def __init__(self, fields: Fields, client: str, policy: Policy, grants: Grants) -> None:
        self.report = Report(policy.provider(fields.scopes), PROTOCOL)
        self._fields = fields
        self._client = client
        self._policy = policy
        self._grants = grants
        self._change: ScopeChange | None = None

    def request(self) -> bytes | None:
        asked = self._fields.scopes
        sent = self._policy.rewrite(asked)
        unspared = self._policy.rewrite_for_any_client(asked)
        if unspared != sent:
            self.report.warn(
                f"{_difference(sent, unspared, _NOT_DONE)}: the provider refuses that under this client id", Kind.OAUTH
            )
        return self._send(sent)

    def reply(self, status: int, reply: Fields) -> bytes | None:
        if _has_token(status, reply):
            return self._token(reply)
        if reply.get("error") == "invalid_scope" and self.report.repairs:
            self.report.error(
                "the server refused the changed scopes (invalid_scope): register them for this client,"
                " or list the client under never_for_clients",
                Kind.OAUTH,
            )
        return None

    def _send(self, sent: list[str]) -> bytes | None:
        asked = self._fields.scopes
        self._change = ScopeChange(asked, sent) if asked else None
        if sent == asked:
            return None
        self.report.repaired(PROTOCOL, "scope", _difference(asked, sent), asked, sent)
        return self._fields.with_scopes(sent)

    def _token(self, reply: Fields) -> bytes | None:
        granted = reply.scopes
        if not granted:
            return None  # That means "as requested".
        asked = self._change.asked if self._change else granted
        self.report.provider = self._policy.provider(asked)
        missing = without(self._policy.needs(asked), granted)
        if missing:
            self.report.warn(
                f"the token lacks {_words(missing)}, so calls that need it will get a 403: sign in again", Kind.OAUTH
            )
        shown = self._shown(granted)
        if set(shown) == set(granted):
            return None
        done = "undid the change" if shown else "left out the scopes"
        summary = f"{done} for the client; the token has {_words(granted)}"
        self.report.repaired(PROTOCOL, "token reply", summary, granted, shown)
        return reply.with_scopes(shown)

    def _shown(self, granted: list[str]) -> list[str]:
        """The grant with our own change undone. oauthlib raises on one that is wider or narrower than it asked for.

        What the user declined must still show: a scope comes back only if all its replacements were granted.
        """
        change = self._change
        if not change:
            return granted
        hidden = without(change.sent, change.asked)
        restored = []
        for scope in without(change.asked, [*change.sent, *granted]):
            replacements = self._policy.replacements(scope, change.asked)
            if replacements <= {*granted}:
                restored.append(scope)
            else:
                hidden = without(hidden, replacements)
        return [*without(granted, hidden), *restored] or granted  # No scopes at all would mean "as requested".


class Untouched(TokenStep):
    """A request that we have no business with. The token in its reply is still checked."""

    def request(self) -> bytes | None:
        return None


class Signed(TokenStep):
    """A request whose scopes lie under a signature: in an assertion, a request object or a signed body."""

    def request(self) -> bytes | None:
        jwt = self._fields.get("assertion") or self._fields.get("request")
        signed = claims(jwt)
        asked = (signed and signed.scopes) or self._fields.scopes
        self.report.provider = self._policy.provider(asked)
        wanted = self._policy.rewrite(asked)
        if wanted != asked:
            self.report.warn(
                f"{_difference(asked, wanted, _NOT_DONE)}: the request is signed; change the scopes in the program",
                Kind.OAUTH,
            )
        elif jwt and not (signed or asked) and self._policy.rules:
            self.report.warn("a signed assertion passed untouched; its scopes could not be read", Kind.OAUTH)
        return None


class SignIn(TokenStep):
    """An authorization URL, a pushed request, a device-code request or an impersonation call."""

    def request(self) -> bytes | None:
        message = super().request()
        challenge = self._fields.get("code_challenge")
        if challenge:
            self._open([challenge])
        elif message is not None or self._policy.could_have_made(self._fields.scopes):
            # All of a client's sign-ins share this link, so one that no rule is about must not take it.
            self._open(_link_without_pkce(self._client, self._fields))
        return message

    def reply(self, status: int, reply: Fields) -> bytes | None:
        device_code = reply.get("device_code")
        if device_code:
            self._open([device_code])
        return super().reply(status, reply)

    def _open(self, link: list[str]) -> None:
        self._grants.open_sign_in(link, None if self._fields.looks_appended else self._change)


class Redemption(TokenStep):
    """An authorization code or a device code, exchanged for a token. It does not say what the sign-in asked for."""

    def request(self) -> bytes | None:
        change = next(filter(None, map(self._grants.sign_in, self._links())), None)
        # Some libraries repeat the scopes here, which would narrow the token.
        message = self._send(change.sent) if change and change.asked == self._fields.scopes else None
        self._change = change
        return message

    def _token(self, reply: Fields) -> bytes | None:
        for link in self._links():
            self._grants.close_sign_in(link)
        requested = self._change.sent if self._change else None
        self._grants.keep_grant(reply.get("refresh_token"), reply.scopes or requested)
        return super()._token(reply)

    def _shown(self, granted: list[str]) -> list[str]:
        """If the sign-in is not known but may have been changed, only a reply without scopes suits every client."""
        return [] if not self._change and self._policy.could_have_made(granted) else super()._shown(granted)

    def _links(self) -> list[list[str]]:
        device_code = self._fields.get("device_code")
        if device_code:
            return [[device_code]]
        verifier = self._fields.get("code_verifier")
        if not verifier:
            return [_link_without_pkce(self._client, self._fields)]
        digest = hashlib.sha256(verifier.encode(errors="replace")).digest()
        return [[base64.urlsafe_b64encode(digest).rstrip(b"=").decode()], [verifier]]


class Refresh(TokenStep):
    """Clients that repeat the scopes they once asked for would lose the added ones here.

    Asking for more than was granted is refused, and some clients then delete their saved login. So a grant that is
    not known is asked for whole, by leaving out `scope`, and the reply shows what it holds. That may be more than the
    client asked for and the rules add. Such a token never reaches the client: see `narrower_requests`.
    """

    _for_whole_grant = False
    _rotated = ""  # A refresh token that came with the whole grant, and that the client has not seen.

    def request(self) -> bytes | None:
        asked = self._fields.scopes
        wanted = self._policy.rewrite(asked)
        added = without(wanted, asked)
        granted = self._grants.grant(self._fields.get("refresh_token"))
        may_omit = all(rule.refresh_whole_grant for rule in self._policy.rules if rule.when_scope in asked)
        if granted or not added or not may_omit:
            return self._send(self._within(granted or []))
        self._change = ScopeChange(asked, wanted)
        self._for_whole_grant = True
        summary = f"taken out of a refresh, so that the token keeps {_words(added)} if that was granted"
        self.report.repaired(PROTOCOL, "scope", summary, asked, [])
        return self._fields.with_scopes([])

    def narrower_requests(self, status: int, reply: Fields) -> list[bytes]:
        """If this reply's token may be too wide, the requests to try in turn until `take_narrower` accepts a reply."""
        if not (_has_token(status, reply) and self._may_be_too_wide(reply)):
            return []
        self._learn_grant(reply)
        self._rotated = reply.get("refresh_token")
        fields = self._fields
        if self._rotated:
            fields = fields.with_values({"refresh_token": self._rotated})
        if reply.scopes:
            return [fields.with_scopes(self._within(reply.scopes))]
        return [fields.with_scopes(each) for each in (self._policy.rewrite(fields.scopes), self._within([]))]

    def take_narrower(self, status: int, reply: Fields) -> bool:
        if not _has_token(status, reply):
            return False
        self._for_whole_grant = False
        self.report.repaired(PROTOCOL, "scope", "refreshed again, as the whole grant may hold more than was asked for")
        return True

    def reply(self, status: int, reply: Fields) -> bytes | None:
        if reply.get("error") == "invalid_scope":
            self._grants.keep_grant(self._fields.get("refresh_token"), None)
        return super().reply(status, reply)

    def _token(self, reply: Fields) -> bytes | None:
        self._learn_grant(reply)
        if self._may_be_too_wide(reply):
            return self._withhold(reply)
        if self._rotated and not reply.get("refresh_token"):
            reply = reply.with_values({"refresh_token": self._rotated})
            return super()._token(reply) or bytes(reply)
        return super()._token(reply)

    def _withhold(self, reply: Fields) -> bytes:
        """An error could cost the client its login, and this reply may hold its next refresh token.

        So it gets a token that is no good and expires at once. The grant is known when it refreshes again.
        """
        known = reply.scopes or self._within([])
        self._grants.keep_grant(reply.get("refresh_token") or self._fields.get("refresh_token"), known)
        self.report.error(
            "a token that may have more scopes than were asked for was withheld; the next refresh will work", Kind.OAUTH
        )
        return reply.with_values(_WITHHELD).with_scopes([])

    def _within(self, granted: list[str]) -> list[str]:
        """What to ask for: the client's scopes, with as much of the rules' change as this grant allows."""
        asked = self._fields.scopes
        wanted = self._policy.rewrite(asked)
        added = without(wanted, asked)
        kept = [each for each in asked if each in wanted]
        # A sign-in that missed the proxy still has the scopes that a rule would have replaced.
        choice = [*asked, *added] if without(added, granted) else wanted
        return [each for each in choice if each in granted or each in kept] or asked  # None would mean all.

    def _may_be_too_wide(self, reply: Fields) -> bool:
        if not self._for_whole_grant:
            return False
        asked = self._fields.scopes
        return not reply.scopes or bool(without(reply.scopes, [*asked, *self._policy.rewrite(asked)]))

    def _learn_grant(self, reply: Fields) -> None:
        old = self._rotated or self._fields.get("refresh_token")
        shows_grant = self._for_whole_grant or not self._fields.scopes
        granted = (shows_grant and reply.scopes) or self._grants.grant(old)
        self._grants.keep_grant(reply.get("refresh_token") or old, granted)


def kind_of(fields: Fields, *, signed: bool) -> type[TokenStep]:
    """`signed` says whether a header's signature covers the message."""
    if fields.get("request_uri"):
        return Untouched  # Its scopes went ahead in a pushed request.
    if signed or fields.get("request"):
        return Signed
    if fields.get("assertion"):
        asserted = claims(fields.get("assertion"))
        is_plain = fields.scopes and not (asserted and asserted.scopes)  # RFC 7523 has them beside the assertion.
        return TokenStep if is_plain else Signed
    if fields.get("device_code"):
        return Redemption
    kinds = {"": SignIn, "client_credentials": TokenStep, "authorization_code": Redemption, "refresh_token": Refresh}
    return kinds.get(fields.get("grant_type"), Untouched)


def _has_token(status: int, reply: Fields) -> bool:
    return status == 200 and bool(reply.get("access_token"))


def if_news(report: Report) -> Report | None:
    return report if report.repairs or report.warnings or report.errors else None


def _link_without_pkce(client: str, fields: Fields) -> list[str]:
    return [client, fields.get("redirect_uri")]


def _difference(before: Sequence[str], after: Sequence[str], form: str = "{verb} {scopes}") -> str:
    changes = {"added": without(after, before), "removed": without(before, after)}
    return " and ".join(form.format(verb=verb, scopes=_words(scopes)) for verb, scopes in changes.items() if scopes)


def _words(scopes: Sequence[str]) -> str:
    return " ".join(scopes)
