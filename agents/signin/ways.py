"""The ways of getting a token. In each the program asks for the same scopes, which lack one that the API needs."""

import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import requests
from google_auth_oauthlib.flow import Flow  # type: ignore[import-untyped]

type Token = dict[str, Any]

RULES = Path(__file__).with_name("rules")
SCOPES = ["openid", "cloud"]
CLIENT = {"client_id": "app", "client_secret": "app-secret"}

_MOST_PAGES = 8
_SECONDS = 60


@dataclass
class Program:
    """An OAuth client and its user. `secrets` collects what no log, report or saved flow may hold."""

    server: str
    proxy: str | None
    secrets: set[str] = field(default_factory=lambda: {CLIENT["client_secret"]})

    def session(self, session: requests.Session | None = None, *, direct: bool = False) -> requests.Session:
        session = session or requests.Session()
        session.trust_env = False
        session.proxies = {"http": self.proxy} if self.proxy and not direct else {}
        return session

    def post(self, path: str, **form: str) -> Token:
        return dict(self.session().post(self.server + path, CLIENT | form, timeout=_SECONDS).json())

    def consent(self, url: str, *, direct: bool = False) -> str:
        """Submit each page's form until none is left, and give the last URL."""
        browser = self.session(direct=direct)
        user = {"login": "user", "password": "correct-horse"}
        page = browser.get(url, timeout=_SECONDS)
        for _ in range(_MOST_PAGES):
            form = re.search(r'<form[^>]* action="([^"]*)"', page.text)
            if not form:
                break
            hidden = dict(re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)"', page.text))
            page = browser.post(urljoin(page.url, form[1]), hidden | user, timeout=_SECONDS)
        self.secrets |= {
            user["password"],
            *(value for name, value in parse_qsl(urlsplit(page.url).query) if name == "code"),
        }
        return page.url

    def by_code(self, browse: Callable[[str], str] | None = None) -> Token:
        endpoints = {"auth_uri": f"{self.server}/auth", "token_uri": f"{self.server}/token"}
        flow = Flow.from_client_config({"web": CLIENT | endpoints}, SCOPES, redirect_uri=f"{self.server}/back")
        self.session(flow.oauth2session)
        back = (browse or self.consent)(flow.authorization_url()[0])
        self.secrets.add(flow.code_verifier)
        return dict(flow.fetch_token(authorization_response=back, include_client_id=True, timeout=_SECONDS))

    def by_pasted_url(self) -> Token:
        command = [sys.executable, "-c", "from toolmend.cli.main import main; main()", "scopes", "--rules", str(RULES)]

        def browse(url: str) -> str:
            if self.proxy:
                url = subprocess.run([*command, url], capture_output=True, text=True, check=True).stdout.strip()
            return self.consent(url, direct=True)

        return self.by_code(browse)

    def by_device(self) -> Token:
        start = self.post("/device/auth", scope=" ".join(SCOPES))
        self.secrets |= {start["device_code"], start["user_code"]}
        poll = {"grant_type": "urn:ietf:params:oauth:grant-type:device_code", "device_code": start["device_code"]}
        if (early := self.post("/token", **poll)).get("error") != "authorization_pending":
            return early
        self.consent(start["verification_uri_complete"])
        return self.post("/token", **poll)

    def by_pushed_request(self) -> Token:
        def browse(url: str) -> str:
            pushed = self.post("/request", **dict(parse_qsl(urlsplit(url).query)))["request_uri"]
            query = urlencode({"client_id": CLIENT["client_id"], "request_uri": pushed})
            return self.consent(f"{self.server}/auth?{query}", direct=True)

        return self.by_code(browse)

    def by_client_credentials(self) -> Token:
        return self.post("/token", grant_type="client_credentials", scope="cloud")


WAYS: dict[str, Callable[[Program], Token]] = {
    "Authorization code": Program.by_code,
    "URL from `toolmend scopes`": Program.by_pasted_url,
    "Device flow": Program.by_device,
    "Pushed request": Program.by_pushed_request,
    "Client credentials": Program.by_client_credentials,
}
