"""The fields of an OAuth message, as a form or as JSON."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from urllib.parse import quote, unquote_plus

from toolmend import jsonio
from toolmend.jsonio import Json

LARGEST_BODY = 1 << 20


class Fields(ABC):
    @abstractmethod
    def get(self, name: str) -> str:
        """The field's text, or an empty string."""

    @abstractmethod
    def with_scopes(self, scopes: Sequence[str]) -> bytes:
        """The whole message with these scopes. If there are none, it has no `scope` field."""

    @abstractmethod
    def with_values(self, values: Mapping[str, str | int]) -> "Fields":
        """A copy in which these fields are set."""

    @abstractmethod
    def __bytes__(self) -> bytes: ...

    @property
    def scopes(self) -> list[str]:
        return self.get("scope").replace(self._separator, " ").split()

    @property
    def looks_appended(self) -> bool:
        """Whether someone other than the client may have added to the scopes."""
        return False

    @property
    def _separator(self) -> str:
        """Some providers, such as GitHub in its replies, use commas."""
        text = self.get("scope")
        return "," if "," in text and " " not in text else " "


class Form(Fields):
    """A query or a form. Every other field keeps its bytes."""

    def __init__(self, raw: bytes) -> None:
        self._parts = raw.split(b"&")
        self._names = [_decoded(part.partition(b"=")[0]) for part in self._parts]

    def get(self, name: str) -> str:
        if name == "scope" and self._names.count(name) > 1:
            return ""  # Servers differ in which one they read.
        return _decoded(self._raw(name))

    def with_scopes(self, scopes: Sequence[str]) -> bytes:
        parts = list(self._parts)
        if "scope" not in self._names:
            return bytes(self.with_values({"scope": " ".join(scopes)}) if scopes else self)
        at = self._names.index("scope")
        old = self.scopes
        if not scopes:
            del parts[at]
        elif list(scopes[: len(old)]) == old:
            parts[at] += _encoded("".join(self._separator + scope for scope in scopes[len(old) :]))
        else:
            parts[at] = b"scope=" + _encoded(self._separator.join(scopes))
        return b"&".join(parts)

    def with_values(self, values: Mapping[str, str | int]) -> Fields:
        others = [part for name, part in zip(self._names, self._parts, strict=True) if name not in values]
        new = [name.encode() + b"=" + _encoded(str(value)) for name, value in values.items()]
        return Form(b"&".join(others + new))

    def __bytes__(self) -> bytes:
        return b"&".join(self._parts)

    @property
    def looks_appended(self) -> bool:
        """No client spells a space in two ways, as `with_scopes` can."""
        raw = self._raw("scope")
        return b"+" in raw and b"%20" in raw

    def _raw(self, name: str) -> bytes:
        return dict(zip(self._names, self._parts, strict=True)).get(name, b"").partition(b"=")[2]


class JsonFields(Fields):
    """Its `scope` is a string, or a list as in Google's impersonation call."""

    def __init__(self, fields: Json) -> None:
        self._fields = fields

    def get(self, name: str) -> str:
        value = self._fields.get(name)
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            return " ".join(value)
        return jsonio.string(self._fields, name)

    def with_scopes(self, scopes: Sequence[str]) -> bytes:
        if not scopes:
            return jsonio.dumps({name: value for name, value in self._fields.items() if name != "scope"})
        is_list = isinstance(self._fields.get("scope"), list)
        scope = list(scopes) if is_list else self._separator.join(scopes)
        return jsonio.dumps(self._fields | {"scope": scope})

    def with_values(self, values: Mapping[str, str | int]) -> Fields:
        return JsonFields({**self._fields, **values})

    def __bytes__(self) -> bytes:
        return jsonio.dumps(self._fields)


def read_body(content_type: str, body: bytes) -> Fields | None:
    if len(body) > LARGEST_BODY:
        return None
    if body.lstrip().startswith(b"{"):
        return _read_json(body)
    return Form(body) if "x-www-form-urlencoded" in content_type.lower() else None


def claims(jwt: str) -> Fields | None:
    """What a JWT says, unverified. None if it is encrypted or no JWT."""
    try:
        _, payload, _ = jwt.split(".")
        return _read_json(base64.urlsafe_b64decode(payload + "=="))
    except ValueError:
        return None


def client_of(fields: Fields, authorization: str = "") -> str:
    """The client id, from whichever of its three places has it."""
    named = fields.get("client_id")
    if named:
        return named
    asserted = claims(fields.get("client_assertion"))
    if asserted:
        return asserted.get("sub")
    scheme, _, credentials = authorization.partition(" ")
    try:
        if scheme.lower() != "basic":
            return ""
        return _decoded(base64.b64decode(credentials).partition(b":")[0])
    except ValueError:
        return ""


def _read_json(body: bytes) -> Fields | None:
    try:
        value = jsonio.loads(body)
    except ValueError:
        return None
    return JsonFields(value) if isinstance(value, dict) else None


def _decoded(raw: bytes) -> str:
    return unquote_plus(raw.decode(errors="surrogateescape"), errors="surrogateescape")


def _encoded(text: str) -> bytes:
    return quote(text, safe="", errors="surrogateescape").encode()
