"""A refresh whose grant the proxy does not know, as after a restart."""

import secrets
from urllib.parse import parse_qsl

import httpx
import pytest

from tests.support.authority import CLOUD, EMAIL, RETRIEVER, answer


class TokenServer:
    """Knows one grant. `rotations` is how often it replaces the refresh token, and it fails the request `fails_at`."""

    def __init__(self, grant, rotations=0, names_scopes=True, fails_at=None):
        self.grant, self.rotations, self.names_scopes, self.fails_at = grant, rotations, names_scopes, fails_at
        self.refresh_token, self.tokens, self.requests = secrets.token_hex(), {}, 0

    def __call__(self, request):
        self.requests += 1
        fields = dict(parse_qsl(request.body.decode() or request.path.partition("?")[2]))
        scopes = {*fields.get("scope", "").split()} or self.grant
        if self.requests == self.fails_at or fields["refresh_token"] != self.refresh_token:
            return answer({"error": "invalid_grant"}, 400)
        if not scopes <= self.grant:
            return answer({"error": "invalid_scope"}, 400)
        reply = {"access_token": secrets.token_hex(), "expires_in": 3599}
        self.tokens[reply["access_token"]] = scopes
        if self.requests <= self.rotations:
            reply["refresh_token"] = self.refresh_token = secrets.token_hex()
        return answer(reply | ({"scope": " ".join(scopes)} if self.names_scopes else {}))


def scopes_of_two_refreshes(proxy, server, place="data"):
    form = {"grant_type": "refresh_token", "client_id": "own", "scope": CLOUD, "refresh_token": server.refresh_token}
    for _ in range(2):
        reply = httpx.post(f"{proxy.url}/token", headers={"host": "oauth2.googleapis.com"}, **{place: form}).json()
        form["refresh_token"] = reply.get("refresh_token", form["refresh_token"])
        assert reply.get("scope", CLOUD) == CLOUD
        yield server.tokens.get(reply["access_token"])


@pytest.mark.parametrize("grant", [{CLOUD}, {CLOUD, RETRIEVER}, {CLOUD, EMAIL}, {CLOUD, EMAIL, RETRIEVER}])
@pytest.mark.parametrize("rotations", [0, 1, 9])
@pytest.mark.parametrize("names_scopes", [True, False])
def test_the_token_has_what_was_asked_for_and_what_the_rule_adds_and_no_more(
    proxy, upstream, grant, rotations, names_scopes
):
    server = upstream.answer = TokenServer(grant, rotations, names_scopes)
    assert [*scopes_of_two_refreshes(proxy, server)] == [grant - {EMAIL}] * 2
    if names_scopes:
        assert server.requests == 2 + (EMAIL in grant)


def test_fields_in_the_query(proxy, upstream):
    server = upstream.answer = TokenServer({CLOUD, EMAIL, RETRIEVER})
    assert [*scopes_of_two_refreshes(proxy, server, "params")] == [{CLOUD, RETRIEVER}] * 2


def test_if_no_narrower_token_can_be_had_the_client_gets_none_and_keeps_its_login(proxy, upstream):
    server = upstream.answer = TokenServer({CLOUD, EMAIL, RETRIEVER}, rotations=9, fails_at=2)
    assert [*scopes_of_two_refreshes(proxy, server)] == [None, {CLOUD, RETRIEVER}]
    assert "was withheld" in proxy.log
