"""Find the credentials of a request and of our environment, and replace them wherever they turn up again.

That works on bytes, whole or as they stream, even where JSON, a URL or HTML has escaped their characters.
"""

import base64
import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate
from urllib.parse import unquote_plus

from toolmend import jsonio

REDACTED = "REDACTED"
TOKEN_VARIABLE = "TOOLMEND_ACCESS_TOKEN"

_HEADER = re.compile(
    r"authorization|cookie|api-?key|(?<![a-z])token(?!s)|secret|signature|password|dpop|auth\Z"
    r"|(?<!websocket)(?<!idempotency)-key\Z",
    re.IGNORECASE,
)
_URL_HEADERS = ("location", "content-location", "referer", "refresh")
AWS_SCHEME = "AWS4-HMAC-SHA256"

# An LLM request may carry these for another service, such as an MCP server.
PASSED_ON = r"(?:x-)?api[_-]?key|authorization(?:_token)?"
SECRET_ANYWHERE = rf"{PASSED_ON}|(?:access|refresh|id|subject|actor|session)_?token|client_?secret|password"
_PARAMETER = re.compile(
    rf"{SECRET_ANYWHERE}|(?:subscription-)?key|token|(?:device_|user_)?code|code_verifier|id_token_hint|secret"
    r"|(?:client_)?assertion|sig|x-(?:amz|goog)-(?:signature|credential|security-token)",
    re.IGNORECASE,
)
_PAIR = re.compile(r"(?:\A|(?<=[?&#]))([^=?&#]*)=([^&#]*)")
_KEY_AS_SUBPROTOCOL = re.compile(r"(?<=api-key\.)[^,\s]+")

# A stand-in such as "ollama" or "EMPTY", or a cookie such as "lang=en-US", is also an ordinary word.
_SHORTEST_KEY = 8
_SHORTEST_WORD = 16

_SECRET_VARIABLES = ("_KEY", "_TOKEN", "_SECRET")
_RANDOM_RUN = re.compile(rf"(?=[A-Za-z]*\d)[A-Za-z\d]{{{_SHORTEST_KEY}}}")
_MODEL_MARKUP = re.compile(r"<.*>|\[.*\]")

_MARK = REDACTED.encode()
_ESCAPE = re.compile(
    rb"\\{1,7}(?:/|u00(?P<json>[2-7][0-9a-fA-F]))|%(?P<url>[2-7][0-9a-fA-F])"
    rb"|&#(?:x(?P<html>[2-7][0-9a-fA-F])|(?P<decimal>0?[0-9]{2}|1[0-2][0-9]));"
)
_IN_ESCAPES = b"\\%&#;ux0123456789abcdefABCDEF"
_LONGEST_ESCAPE = 12
_SHORTEST_BEGINNING = 12
_STRING_FIELD = re.compile(rb'("\w+": ?")((?:[^"\\\n]++|\\.)*+)')


class Credentials:
    """Gives each URL or header back without its credentials, and collects their values in `secrets`."""

    def __init__(self) -> None:
        self.secrets: set[bytes] = set()

    def head(self, url: str, headers: Iterable[tuple[str, str]]) -> None:
        self.url(url)
        for name, value in headers:
            self.header(name.lower(), value)

    def environment(self) -> None:
        """Agents print it. A value of several lines is also noted line by line, since a tool may number them."""
        self.note(os.environ.get(TOKEN_VARIABLE, ""))
        for name in os.environ:
            if name.upper().endswith(_SECRET_VARIABLES):
                value = os.environ[name].strip()
                lines = [line for line in value.splitlines() if " " not in line]
                for text in filter(_looks_secret, {value, *lines}):
                    self.note(text)

    def url(self, url: str) -> str:
        start = min((url.find(mark) for mark in "?#" if mark in url), default=len(url))
        return url[:start] + self.pairs(url[start:])

    def header(self, name: str, value: str) -> str:
        if name in _URL_HEADERS:
            return self.url(value)
        scheme, _, rest = value.partition(" ")
        if not _HEADER.search(name) and (scheme.lower() != "bearer" or name.endswith("authenticate")):
            return _KEY_AS_SUBPROTOCOL.sub(lambda key: self.note(key[0]), value)
        shortest = _SHORTEST_KEY
        if "cookie" in name:
            shortest = _SHORTEST_WORD
            cookies = value.split(";")
            if name == "set-cookie":
                del cookies[1:]  # The rest are its attributes.
            for cookie in cookies:
                self.note(cookie.partition("=")[2], _SHORTEST_WORD)
        elif scheme.lower() == "basic":
            with suppress(ValueError):
                self.note(base64.b64decode(rest).decode().partition(":")[2])
        self.note(value.rpartition(" ")[2], shortest)
        if scheme == AWS_SCHEME:  # A replay must still see that the request was signed.
            return f"{scheme} {REDACTED}"
        return REDACTED

    def pairs(self, text: str) -> str:
        return _PAIR.sub(lambda pair: f"{pair[1]}={self.value(unquote_plus(pair[1]), pair[2])}", text)

    def value(self, name: str, value: str) -> str:
        """Of a parameter."""
        if not _PARAMETER.fullmatch(name):
            return value
        self.note(unquote_plus(value))
        return self.note(value)

    def note(self, secret: str, shortest: int = _SHORTEST_KEY) -> str:
        """Remember a value, so that it is found elsewhere, and give what takes its place."""
        secret = secret.strip().strip('"')
        if secret.isalpha() or secret.isdigit():
            shortest = _SHORTEST_WORD
        if secret.isascii() and len(secret) >= shortest:
            self.secrets.add(secret.encode())
        return REDACTED


def _looks_secret(value: str) -> bool:
    """A variable's name says less than a header's: SORT_KEY=created_at, SSH_KEY=/a/file and EOS_TOKEN=</s> are none."""
    if _MODEL_MARKUP.fullmatch(value) or (os.path.isabs(value) and os.path.exists(value)):
        return False
    return len(value) >= _SHORTEST_WORD or bool(_RANDOM_RUN.search(value))


def secrets_in(url: str, headers: Iterable[tuple[str, str]]) -> "Secrets":
    """What the report of a request may not quote."""
    found = Credentials()
    found.head(url, headers)
    found.environment()
    return Secrets(found.secrets)


class Secrets:
    """`found` says whether a whole one has been replaced by `mark`."""

    def __init__(self, secrets: Iterable[bytes], mark: bytes = _MARK) -> None:
        self._mark = mark
        forms = {form for secret in secrets if secret for form in (secret, _in_json(secret))}
        self.forms = sorted(forms, key=lambda form: (-len(form), form))
        self.found = False

    def __bool__(self) -> bool:
        return bool(self.forms)

    def hide(self, data: bytes) -> bytes:
        safe = data
        for secret in self.forms:
            safe = safe.replace(secret, self._mark)
        plain = _ESCAPE.sub(_character, safe)
        for secret in self.forms:
            if secret in plain:
                safe = _without_escaped(secret, safe, self._mark)
        self.found |= safe != data
        return safe

    def hide_cut(self, data: bytes) -> bytes:
        """For data that may have been cut in the middle of a secret, whose beginning then goes too."""
        data = self.hide(data)
        for secret in self.forms:
            head = secret[:_SHORTEST_BEGINNING]
            tail = secret[_SHORTEST_BEGINNING:]
            first, *others = data.split(head)
            data = self._mark.join([first, *(_after_shared_start(each, tail) for each in others)])
        return data

    def hide_text(self, text: str) -> str:
        """For a message, which may quote only part of what it is about."""
        return self.hide_cut(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def hide_across(self, events: list[bytes]) -> list[bytes]:
        """For JSON events. A stream spells a secret a few characters at a time, in fields of the same name."""
        split = [_STRING_FIELD.split(event) for event in events]
        by_name = defaultdict(list)
        for parts in split:
            for at in range(2, len(parts), 3):
                by_name[parts[at - 1]].append((parts, at))
        for places in by_name.values():
            pieces = self._hide_in_pieces([parts[at] for parts, at in places])
            for (parts, at), piece in zip(places, pieces, strict=True):
                parts[at] = piece
        return [b"".join(parts) for parts in split]

    def _hide_in_pieces(self, pieces: list[bytes]) -> list[bytes]:
        """The piece in which a secret starts gets the mark, and the next ones lose their share of it."""
        for secret in self.forms:
            whole = b"".join(pieces)
            if secret not in whole:
                continue
            starts = [0, *accumulate(map(len, pieces))]
            for found in reversed(list(re.finditer(re.escape(secret), whole))):
                first = bisect_right(starts, found.start()) - 1
                last = bisect_left(starts, found.end()) - 1
                before = pieces[first][: found.start() - starts[first]]
                after = pieces[last][found.end() - starts[last] :]
                pieces[first : last + 1] = [before + self._mark] + [b""] * (last - first)
                pieces[last] += after
        return pieces


class StreamRedactor:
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


def _without_escaped(secret: bytes, data: bytes, mark: bytes) -> bytes:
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
    return mark.join([*kept, data[start:]])
