"""The access token, and the places in a request where a client may put it."""

import hmac
import os
import re
from base64 import b64decode

from mitmproxy import http

from toolmend.credentials import TOKEN_VARIABLE

TOKEN_HEADER = "x-toolmend-token"
PROXY_HEADERS = frozenset({TOKEN_HEADER, "proxy-authorization"})
_CREDENTIAL_NAME = re.compile("auth|key|token")


class AccessToken:
    """False if none is set."""

    def __init__(self) -> None:
        self._secret = os.environ.get(TOKEN_VARIABLE, "").strip().encode(errors="surrogateescape")

    def __bool__(self) -> bool:
        return bool(self._secret)

    def take_from(self, request: http.Request) -> set[str]:
        """Remove each credential that is the token, and return the names of those headers and parameters."""
        places = set()
        fields = []
        for name, value in request.headers.fields:
            header = name.decode(errors="replace").lower()
            if _CREDENTIAL_NAME.search(header) and any(map(self._matches, _credentials(value))):
                places.add(header)
            else:
                fields.append((name, value))
        request.headers.fields = tuple(fields)
        for parameter, text in list(request.query.items(multi=True)):
            if _CREDENTIAL_NAME.search(parameter) and self._matches(text.encode(errors="surrogateescape")):
                places.add(f"?{parameter}")
                request.query.pop(parameter, None)
        return places

    def _matches(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self._secret)


def _credentials(value: bytes) -> list[bytes]:
    """What in a header's value may be a secret: all of it, a Bearer token, or either half of a Basic pair."""
    scheme, _, rest = value.partition(b" ")
    if scheme.lower() == b"bearer":
        return [rest.strip()]
    if scheme.lower() != b"basic":
        return [value]
    try:
        user, _, password = b64decode(rest).partition(b":")
    except ValueError:
        return []
    return [user, password]
