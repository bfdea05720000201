"""Replace secrets in bytes, whole or as they stream, even where JSON, a URL or HTML has escaped their characters."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate

from mitmproxy import http

from toolmend import jsonio

REDACTED = "REDACTED"

_MARK = REDACTED.encode()
_ESCAPE = re.compile(
    rb"\\{1,7}(?:/|u00(?P<json>[2-7][0-9a-fA-F]))|%(?P<url>[2-7][0-9a-fA-F])"
    rb"|&#(?:x(?P<html>[2-7][0-9a-fA-F])|(?P<decimal>0?[0-9]{2}|1[0-2][0-9]));"
)
_IN_ESCAPES = b"\\%&#;ux0123456789abcdefABCDEF"
_LONGEST_ESCAPE = 12
_SHORTEST_BEGINNING = 12


class Secrets:
    """`found` says whether a whole one has been replaced."""

    def __init__(self, secrets: Iterable[bytes]) -> None:
        forms = {form for secret in secrets if secret for form in (secret, _in_json(secret))}
        self.forms = sorted(forms, key=lambda form: (-len(form), form))
        self.found = False

    def __bool__(self) -> bool:
        return bool(self.forms)

    def hide(self, data: bytes) -> bytes:
        safe = data
        for secret in self.forms:
            safe = safe.replace(secret, _MARK)
        plain = _ESCAPE.sub(_character, safe)
        for secret in self.forms:
            if secret in plain:
                safe = _without_escaped(secret, safe)
        self.found |= safe != data
        return safe

    def hide_cut(self, data: bytes) -> bytes:
        """For data that may have been cut in the middle of a secret, whose beginning then goes too."""
        data = self.hide(data)
        for secret in self.forms:
            head = secret[:_SHORTEST_BEGINNING]
            tail = secret[_SHORTEST_BEGINNING:]
            first, *others = data.split(head)
            data = _MARK.join([first, *(_after_shared_start(each, tail) for each in others)])
        return data

    def hide_text(self, text: str) -> str:
        """For a message, which may quote only part of what it is about."""
        return self.hide_cut(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def hide_around_body(self, message: http.Message) -> None:
        """In the status line, the headers and the trailers."""
        for headers in filter(None, (message.headers, message.trailers)):
            whole = bytes(headers)
            if self.hide(whole) != whole:
                headers.fields = tuple((self.hide(name), self.hide(value)) for name, value in headers.fields)
        if isinstance(message, http.Response):
            message.reason = self.hide(message.reason.encode("latin-1")).decode("latin-1")


class Hiding:
    """For one stream. It holds back only a chunk's last word, and so nothing of a whole event."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._alphabet = bytes(set(b"".join(secrets.forms) + _IN_ESCAPES))
        self._longest = _LONGEST_ESCAPE * max(map(len, secrets.forms))
        self._held = b""

    def feed(self, chunk: bytes) -> bytes:
        data = self._secrets.hide(self._held + chunk)
        safe = max(len(data.rstrip(self._alphabet)), len(data) - self._longest)
        self._held = data[safe:]
        return data[:safe]

    def close(self) -> bytes:
        rest = self._secrets.hide_cut(self._held)
        self._held = b""
        return rest


def _after_shared_start(data: bytes, other: bytes) -> bytes:
    differences = (at for at, (ours, theirs) in enumerate(zip(data, other, strict=False)) if ours != theirs)
    return data[next(differences, len(other)) :]


def _in_json(secret: bytes) -> bytes:
    return jsonio.dumps(secret.decode(errors="replace"))[1:-1]


def _character(escape: re.Match[bytes]) -> bytes:
    if not escape.lastgroup:
        return b"/"
    return bytes([int(escape[escape.lastgroup], 10 if escape.lastgroup == "decimal" else 16)])


def _without_escaped(secret: bytes, data: bytes) -> bytes:
    """Find `secret` in the unescaped data, and replace the bytes that stood for it."""
    escapes = list(_ESCAPE.finditer(data))
    saved = [0, *accumulate(len(each[0]) - 1 for each in escapes)]
    places = [each.start() - before for each, before in zip(escapes, saved, strict=False)]

    def in_data(place: int) -> int:
        return place + saved[bisect_left(places, place)]

    kept = []
    start = 0
    for found in re.finditer(re.escape(secret), _ESCAPE.sub(_character, data)):
        kept.append(data[start : in_data(found.start())])
        start = in_data(found.end())
    return _MARK.join([*kept, data[start:]])
