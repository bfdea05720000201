"""Take credentials out of a flow: first wherever a name gives one away, then wherever its value turns up again."""

import copy
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from mitmproxy import http

from toolmend import jsonio
from toolmend.credentials import PASSED_ON, REDACTED, SECRET_ANYWHERE, Credentials, Secrets
from toolmend.proxy.compat.misc import drop_backup
from toolmend.proxy.messages import body_of, copy_of, hide_in_head, set_body
from toolmend.proxy.recordings.recording import Recording, UnknownRecording, came_by
from toolmend.proxy.recordings.signin_pages import is_llm_request, signs_in
from toolmend.proxy.relay import Relay
from toolmend.wire.protocols import edit_body

_HARMLESS_IN_A_SIGN_IN = re.compile(
    r"scopes?|(?:grant|response|token)_type|client_id|redirect_uri|code_challenge_method|access_type|prompt|interval"
    r"|expires_in|expireTime|lifetime|resource(?:_url)?|verification_ur[il]|error(?:_description)?|message|status"
    r"|reason|issuer|\w+_endpoint|\w+_supported"
)

_FORM = re.compile(r"(?:[\w.%\[\]-]{1,60}=[^&]*+(?:&|\Z))++")
_STRING_FIELD = r'("(?:{names})"\s*:\s*")((?:[^"\\]++|\\.)*+)'
_IN_LLM_REQUEST = re.compile(_STRING_FIELD.format(names=PASSED_ON).encode(), re.IGNORECASE)
_IN_JSON = re.compile(_STRING_FIELD.format(names=SECRET_ANYWHERE).encode(), re.IGNORECASE)

# The heads that a flow's request has had, if the gateway has replaced them.
_earlier_heads: WeakKeyDictionary[http.HTTPFlow, list[http.Request]] = WeakKeyDictionary()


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
    redaction = _Redaction(flow.request, sign_in, llm=came_by(flow, "gateway"))
    redaction.secrets |= _known_secrets(flow)
    redaction.flow(safe)
    return safe


def remember_credentials(flow: http.HTTPFlow) -> None:
    """Before they are taken off the request, since its body or its reply may quote them."""
    head = copy_of(flow.request)
    head.raw_content = None
    _earlier_heads.setdefault(flow, []).append(head)


def redact_originals(flow: http.HTTPFlow) -> None:
    """Clean the metadata now, as mitmweb shows it, and remember the credentials for later copies."""
    remember_credentials(flow)
    flow.metadata = _scrubbed(flow.metadata, credentials_of(flow))


def credentials_of(flow: http.HTTPFlow) -> Secrets:
    """What the report of an LLM request may not quote."""
    found = Credentials()
    found.head(flow.request.path, flow.request.headers.items(multi=True))
    return Secrets(found.secrets | _known_secrets(flow))


def _known_secrets(flow: http.HTTPFlow) -> set[bytes]:
    """Those that the flow itself does not show to be secret."""
    found = Credentials()
    found.environment()
    for head in _earlier_heads.get(flow, ()):
        found.head(head.path, head.headers.items(multi=True))
    return found.secrets


def replace_everywhere(flow: http.HTTPFlow, old: bytes, new: bytes) -> None:
    """In its bodies and their originals, as a credential would be: also where a stream spells it in pieces."""
    replacing = Secrets([old], new)
    flow.metadata = _scrubbed(flow.metadata, replacing)
    for message in filter(None, (flow.request, flow.response)):
        body = body_of(message)
        _put(message, body, _scrubbed(body, replacing))


def redact_query(request: http.Request) -> None:
    request.path = _Redaction(request).url(request.path)


class _Redaction(Credentials):
    """Of a sign-in, only values that are known to be harmless stay. Elsewhere, those known to be secret go."""

    def __init__(self, request: http.Request, sign_in: bool = False, *, llm: bool = False) -> None:
        super().__init__()
        self._llm = llm or is_llm_request(request)
        self._sign_in = not self._llm and (sign_in or signs_in(request))

    def flow(self, flow: http.HTTPFlow) -> None:
        self.request(flow.request)
        if flow.response:
            self.message(flow.response)
        self._attachments(flow)
        for message in filter(None, (flow.request, flow.response)):
            self._echoes(message)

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
                body = recording.first.request
                self._note_fields(body)
                if recording.sign_in_path:
                    recording = recording.with_first(request=self._sign_in_body(body))
                replace(
                    recording,
                    gateway_path=self.url(recording.gateway_path),
                    rerouted_from=self.url(recording.rerouted_from),
                    sign_in_path=self.url(recording.sign_in_path),
                ).save(flow)
        flow.metadata = self.scrub(flow.metadata)
        flow.comment = self.scrub(flow.comment)
        if flow.error:
            flow.error = replace(flow.error, msg=self.scrub(flow.error.msg))

    def _echoes(self, message: http.Message) -> None:
        """A provider's error may quote the key, and so may a tool that printed the environment."""
        if self.secrets:
            hide_in_head(message, Secrets(self.secrets))
            body = body_of(message)
            _put(message, body, self.scrub(body))
            if isinstance(message, http.Request):
                message.path = self.scrub(message.path)

    def value(self, name: str, value: str) -> str:
        safe = super().value(name, value)
        if self._sign_in and not _HARMLESS_IN_A_SIGN_IN.fullmatch(name):
            return REDACTED
        return safe

    def _sign_in_body(self, body: bytes) -> bytes:
        with suppress(ValueError, RecursionError):
            return jsonio.dumps(self._document("", jsonio.loads(body)))
        text = body.decode("latin-1")
        return self.pairs(text).encode("latin-1") if _FORM.fullmatch(text) else b""

    def _document(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._document(key, each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._document(name, each) for each in value]
        if value is None or isinstance(value, bool) or self.value(name, str(value)) != REDACTED:
            return value
        return REDACTED

    def _other_body(self, body: bytes) -> bytes:
        text = body.decode("latin-1")
        if _FORM.fullmatch(text):
            return self.pairs(text).encode("latin-1")
        return _IN_JSON.sub(lambda field: field[1] + self.note(field[2].decode("latin-1")).encode(), body)

    def _note_fields(self, body: bytes) -> None:
        for field in _IN_LLM_REQUEST.finditer(body):
            self.note(field[2].decode("latin-1").rpartition(" ")[2])

    def scrub(self, value: Any) -> Any:
        return _scrubbed(value, Secrets(self.secrets)) if self.secrets else value


def _scrubbed(value: Any, secrets: Secrets) -> Any:
    if isinstance(value, bytes):
        return _hide_in_body(value, secrets)
    if isinstance(value, str):
        return secrets.hide(value.encode(errors="surrogatepass")).decode(errors="surrogatepass")
    if isinstance(value, dict):
        return {key: _scrubbed(each, secrets) for key, each in value.items()}
    if isinstance(value, list) and value and all(isinstance(each, bytes) for each in value):
        # A secret may lie across two chunks, and their boundaries never change a result.
        whole = b"".join(value)
        safe = _hide_in_body(whole, secrets)
        return value if safe == whole else [safe]
    if isinstance(value, list | tuple):
        return [_scrubbed(each, secrets) for each in value]
    return value


def _hide_in_body(body: bytes, secrets: Secrets) -> bytes:
    """A binary stream is edited an event at a time, so its events are gathered first."""
    if body.startswith(b"{") and b"\n" not in body:  # One document, which splits nothing.
        return secrets.hide(body)
    events: list[bytes] = []

    def gather(event: bytes) -> bytes:
        events.append(secrets.hide(event))
        return event

    edit_body(body, gather)
    safe = iter(secrets.hide_across(events))
    return edit_body(body, lambda _: next(safe))


def _put(message: http.Message, old: bytes, new: bytes) -> None:
    if new != old:
        set_body(message, new)
