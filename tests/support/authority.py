"""A small OAuth server and API in Google's shapes that enforces scopes. Give it to `Upstream.answer`."""

import base64
import hashlib
import json
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.upstream import Answer

AUTH = "https://www.googleapis.com/auth/"
CLOUD, EMAIL, RETRIEVER = AUTH + "cloud-platform", AUTH + "userinfo.email", AUTH + "generative-language.retriever"
GEMINI_CLI = "681255809395-x.apps.googleusercontent.com"
TOO_NARROW = {
    "error": {
        "code": 403,
        "message": "Request had insufficient authentication scopes.",
        "status": "PERMISSION_DENIED",
        "details": [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "ACCESS_TOKEN_SCOPE_INSUFFICIENT"}],
    }
}


def answer(value, status=200):
    return Answer(json.dumps(value).encode(), status=status)


class Authority:
    """`secrets` lists all that it gave out or was told in confidence. The user declines the scopes in `declined`."""

    def __init__(self):
        self.secrets, self.declined = [], set()
        self._pages, self._codes, self._grants, self.tokens = {}, {}, {}, {}

    def __call__(self, request):
        target = urlsplit(request.path)
        if target.path.startswith("/v1beta/"):
            scopes = self.tokens.get(request.headers.get("authorization", "").removeprefix("Bearer "), ())
            return answer({"models": [], "candidates": []}) if RETRIEVER in scopes else answer(TOO_NARROW, 403)
        fields = dict(parse_qsl(request.body.decode() or target.query))
        self.secrets += [fields[name] for name in ("client_secret", "code_verifier", "Passwd") if name in fields]
        routes = {"/o/oauth2/v2/auth": self._page, "/v3/consent": self._consent, "/token": self._token}
        return routes[target.path](fields)

    def _issue(self, store, value):
        self.secrets.append(secret := secrets.token_hex(12))
        store[secret] = value
        return secret

    def _page(self, fields):
        if fields["client_id"] == GEMINI_CLI and RETRIEVER in fields["scope"]:
            return Answer(b"restricted_client", "text/html", 403)
        return Answer(f'<input name="at" value="{self._issue(self._pages, fields)}">'.encode(), "text/html")

    def _consent(self, fields):
        asked = self._pages.pop(fields["at"])
        back = urlencode({"state": asked["state"], "code": self._issue(self._codes, asked)})
        return Answer(
            f'<a href="/?{back}">'.encode(), "text/html", 302, {"location": f"{asked['redirect_uri']}?{back}"}
        )

    def _token(self, fields):
        if fields["grant_type"] == "refresh_token":
            granted, extra = self._grants[fields["refresh_token"]], {}
            scopes = fields.get("scope", "").split() or granted
            if not {*scopes} <= {*granted}:
                return answer({"error": "invalid_scope", "error_description": "Bad Request"}, 400)
        else:
            asked = self._codes.pop(fields["code"])
            proof = base64.urlsafe_b64encode(hashlib.sha256(fields.get("code_verifier", "").encode()).digest())
            if asked.get("code_challenge") not in (None, proof.rstrip(b"=").decode()):
                return answer({"error": "invalid_grant"}, 400)
            scopes = sorted({*asked["scope"].split()} - self.declined)
            extra = {"refresh_token": self._issue(self._grants, scopes)}
        token = {"access_token": self._issue(self.tokens, scopes), "token_type": "Bearer", "expires_in": 3599}
        return answer({**token, "scope": " ".join(scopes), **extra})
