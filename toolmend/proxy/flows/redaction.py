"""Take credentials out of a flow: first wherever a name gives one away, then wherever its value turns up again."""

import base64
import copy
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote_plus
from weakref import WeakKeyDictionary

from mitmproxy import http

from toolmend import jsonio
from toolmend.proxy.compat.misc import drop_backup
from toolmend.proxy.flows.recording import Recording, UnknownRecording, came_by
from toolmend.proxy.flows.signin_pages import is_llm_request, signs_in
from toolmend.proxy.hiding import REDACTED as REDACTED
from toolmend.proxy.hiding import Secrets
from toolmend.proxy.messages import body_of, set_body
from toolmend.proxy.relay import Relay
from toolmend.wire.protocols import edit_body

_HEADER = re.compile(
    r"authorization|cookie|api-?key|(?<![a-z])token(?!s)|secret|signature|password|dpop|auth\Z"
    r"|(?<!websocket)(?<!idempotency)-key\Z",
    re.IGNORECASE,
)
_URL_HEADERS = ("location", "content-location", "referer", "refresh")
AWS_SCHEME = "AWS4-HMAC-SHA256"

# An LLM request may carry these for another service, such as an MCP server.
_PASSED_ON = r"(?:x-)?api[_-]?key|authorization(?:_token)?"
_SECRET_ANYWHERE = rf"{_PASSED_ON}|(?:access|refresh|id|subject|actor|session)_?token|client_?secret|password"
_PARAMETER = re.compile(
    rf"{_SECRET_ANYWHERE}|(?:subscription-)?key|token|(?:device_|user_)?code|code_verifier|id_token_hint|secret"
    r"|(?:client_)?assertion|sig|x-(?:amz|goog)-(?:signature|credential|security-token)",
    re.IGNORECASE,
)
_HARMLESS_IN_A_SIGN_IN = re.compile(
    r"scopes?|(?:grant|response|token)_type|client_id|redirect_uri|code_challenge_method|access_type|prompt|interval"
    r"|expires_in|expireTime|lifetime|resource(?:_url)?|verification_ur[il]|error(?:_description)?|message|status"
    r"|reason|issuer|\w+_endpoint|\w+_supported"
)

_PAIR = re.compile(r"(?:\A|(?<=[?&#]))([^=?&#]*)=([^&#]*)")
_FORM = re.compile(r"(?:[\w.%\[\]-]{1,60}=[^&]*+(?:&|\Z))++")
_STRING_FIELD = r'("(?:{names})"\s*:\s*")((?:[^"\\]++|\\.)*+)'
_IN_LLM_REQUEST = re.compile(_STRING_FIELD.format(names=_PASSED_ON).encode(), re.IGNORECASE)
_IN_JSON = re.compile(_STRING_FIELD.format(names=_SECRET_ANYWHERE).encode(), re.IGNORECASE)
_KEY_AS_SUBPROTOCOL = re.compile(r"(?<=api-key\.)[^,\s]+")

# A stand-in such as "ollama" or "EMPTY", or a cookie such as "lang=en-US", is also an ordinary word.
_SHORTEST_KEY = 8
_SHORTEST_WORD = 16

_removed_credentials: WeakKeyDictionary[http.HTTPFlow, set[bytes]] = WeakKeyDictionary()


def redacted_copy(flow: http.HTTPFlow, *, sign_in: bool = False) -> http.HTTPFlow:
    """What may be saved or printed of a flow in any state. The flow itself stays as it is.

    `sign_in` says that it belongs to one, unless it is an LLM exchange, even if its request does not show that.
    """
    safe = copy.copy(flow)
    safe.request = flow.request.copy()
    safe.metadata = dict(flow.metadata)
    if flow.response:
        safe.response = flow.response.copy()
        if flow.response.raw_content is None and isinstance(flow.response.stream, Relay):
            safe.response.raw_content = b"".join(flow.response.stream.sent)
    _Redaction(flow.request, sign_in, _removed_credentials.get(flow, ()), llm=came_by(flow, "gateway")).flow(safe)
    return safe


def redact_originals(flow: http.HTTPFlow) -> None:
    """Clean the metadata now, and remember the request's credentials for later copies, since they will be gone."""
    redaction = _Redaction(flow.request, llm=True)
    redaction.request(flow.request.copy())
    flow.metadata = redaction.scrub(flow.metadata)
    _removed_credentials[flow] = redaction.secrets


def credentials_of(request: http.Request) -> Secrets:
    """Those in the URL and the headers of an LLM request."""
    redaction = _Redaction(request, llm=True)
    redaction.url(request.path)
    for name, value in request.headers.items(multi=True):
        redaction.header(name.lower(), value)
    return Secrets(redaction.secrets)


def redact_query(request: http.Request) -> None:
    request.path = _Redaction(request).url(request.path)


class _Redaction:
    """Of a sign-in, only values that are known to be harmless stay. Elsewhere, those known to be secret go."""

    def __init__(
        self, request: http.Request, sign_in: bool = False, secrets: Iterable[bytes] = (), *, llm: bool = False
    ) -> None:
        self._llm = llm or is_llm_request(request)
        self._sign_in = not self._llm and (sign_in or signs_in(request))
        self.secrets = set(secrets)

    def flow(self, flow: http.HTTPFlow) -> None:
        self.request(flow.request)
        if flow.response:
            self.message(flow.response)
        self._attachments(flow)
        for message in filter(None, (flow.request, flow.response)):
            self._echoes(message)

    def url(self, url: str) -> str:
        start = min((url.find(mark) for mark in "?#" if mark in url), default=len(url))
        return url[:start] + self._pairs(url[start:])

    def request(self, request: http.Request) -> None:
        request.path = self.url(request.path)
        self.message(request)
        if self._llm:
            self._note_fields(body_of(request))

    def message(self, message: http.Message) -> None:
        for headers in filter(None, (message.headers, message.trailers)):
            for name in list(headers):
                headers.set_all(name, [self.header(name.lower(), value) for value in headers.get_all(name)])
        if self._llm:
            return
        body = body_of(message)
        if body and self._sign_in:
            _put(message, body, self._sign_in_body(body))
        elif body:
            _put(message, body, self._other_body(body))

    def _attachments(self, flow: http.HTTPFlow) -> None:
        """All that a flow holds beside its request and response. It is replaced, as a copy shares it."""
        drop_backup(flow)
        if "proxyauth" in flow.metadata:
            flow.metadata["proxyauth"] = [REDACTED, REDACTED]
        if flow.websocket:
            flow.websocket = replace(flow.websocket, messages=[*map(copy.copy, flow.websocket.messages)])
            for each in flow.websocket.messages:
                each.content = self.scrub(self._other_body(each.content))
        with suppress(UnknownRecording):
            recording = Recording.of(flow)
            if recording:
                body = recording.request
                self._note_fields(body)
                replace(
                    recording,
                    request=self._sign_in_body(body) if recording.sign_in_path else body,
                    gateway_path=self.url(recording.gateway_path),
                    sign_in_path=self.url(recording.sign_in_path),
                ).save(flow)
        flow.metadata = self.scrub(flow.metadata)
        flow.comment = self.scrub(flow.comment)
        if flow.error:
            flow.error = replace(flow.error, msg=self.scrub(flow.error.msg))

    def _echoes(self, message: http.Message) -> None:
        """A provider's error may quote the key, and so may a tool that printed the environment."""
        if self.secrets:
            Secrets(self.secrets).hide_around_body(message)
            body = body_of(message)
            _put(message, body, self.scrub(body))
            if isinstance(message, http.Request):
                message.path = self.scrub(message.path)

    def header(self, name: str, value: str) -> str:
        if name in _URL_HEADERS:
            return self.url(value)
        scheme, _, rest = value.partition(" ")
        if not _HEADER.search(name) and (scheme.lower() != "bearer" or name.endswith("authenticate")):
            return _KEY_AS_SUBPROTOCOL.sub(lambda key: self._hide(key[0]), value)
        shortest = _SHORTEST_KEY
        if "cookie" in name:
            shortest = _SHORTEST_WORD
            cookies = value.split(";")
            if name == "set-cookie":
                del cookies[1:]  # The rest are its attributes.
            for cookie in cookies:
                self._hide(cookie.partition("=")[2], _SHORTEST_WORD)
        elif scheme.lower() == "basic":
            with suppress(ValueError):
                self._hide(base64.b64decode(rest).decode().partition(":")[2])
        self._hide(value.rpartition(" ")[2], shortest)
        if scheme == AWS_SCHEME:  # A replay must still see that the request was signed.
            return f"{scheme} {REDACTED}"
        return REDACTED

    def _pairs(self, text: str) -> str:
        return _PAIR.sub(lambda pair: f"{pair[1]}={self._value(unquote_plus(pair[1]), pair[2])}", text)

    def _value(self, name: str, value: str) -> str:
        if _PARAMETER.fullmatch(name):
            self._hide(unquote_plus(value))
            return self._hide(value)
        if self._sign_in and not _HARMLESS_IN_A_SIGN_IN.fullmatch(name):
            return REDACTED
        return value

    def _sign_in_body(self, body: bytes) -> bytes:
        with suppress(ValueError, RecursionError):
            return jsonio.dumps(self._document("", jsonio.loads(body)))
        text = body.decode("latin-1")
        return self._pairs(text).encode("latin-1") if _FORM.fullmatch(text) else b""

    def _document(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._document(key, each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._document(name, each) for each in value]
        if value is None or isinstance(value, bool) or self._value(name, str(value)) != REDACTED:
            return value
        return REDACTED

    def _other_body(self, body: bytes) -> bytes:
        text = body.decode("latin-1")
        if _FORM.fullmatch(text):
            return self._pairs(text).encode("latin-1")
        return _IN_JSON.sub(lambda field: field[1] + self._hide(field[2].decode("latin-1")).encode(), body)

    def _note_fields(self, body: bytes) -> None:
        for field in _IN_LLM_REQUEST.finditer(body):
            self._hide(field[2].decode("latin-1").rpartition(" ")[2])

    def _hide(self, secret: str, shortest: int = _SHORTEST_KEY) -> str:
        """Remember a value, so that it is found elsewhere, and give what takes its place."""
        secret = secret.strip().strip('"')
        if secret.isalpha() or secret.isdigit():
            shortest = _SHORTEST_WORD
        if secret.isascii() and len(secret) >= shortest:
            self.secrets.add(secret.encode())
        return REDACTED

    def scrub(self, value: Any) -> Any:
        return _scrubbed(value, Secrets(self.secrets)) if self.secrets else value


def _scrubbed(value: Any, secrets: Secrets) -> Any:
    if isinstance(value, bytes):
        return edit_body(value, secrets.hide)
    if isinstance(value, str):
        return secrets.hide(value.encode(errors="surrogatepass")).decode(errors="surrogatepass")
    if isinstance(value, dict):
        return {key: _scrubbed(each, secrets) for key, each in value.items()}
    if isinstance(value, list) and value and all(isinstance(each, bytes) for each in value):
        # A secret may lie across two chunks, and their boundaries never change a result.
        whole = b"".join(value)
        safe = edit_body(whole, secrets.hide)
        return value if safe == whole else [safe]
    if isinstance(value, list | tuple):
        return [_scrubbed(each, secrets) for each in value]
    return value


def _put(message: http.Message, old: bytes, new: bytes) -> None:
    if new != old:
        set_body(message, new)
