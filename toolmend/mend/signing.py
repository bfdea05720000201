"""Sign a mended request again with AWS Signature Version 4, which covers its body.

Our credentials are never lent. We sign only for a client whose own signature shows that it has the same secret, and
only for its host, path, region and session. botocore is optional and slow to load, so its imports come late.
"""

import hashlib
import hmac
import re
import threading
import time
from collections.abc import Mapping, MutableMapping
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote, urlsplit

from toolmend.credentials import AWS_SCHEME

_AUTHORIZATION = re.compile(
    rf"{AWS_SCHEME} Credential=(?P<key_id>[^/]+)/\d{{8}}/(?P<region>[^/]+)/(?P<service>[^/]+)/aws4_request, ?"
    r"SignedHeaders=(?P<names>[^,]+), ?Signature=(?P<signature>[0-9a-f]{64})"
)
_DATE = "x-amz-date"
_DATE_FORMAT = "%Y%m%dT%H%M%SZ"
_BODY_HASH = "x-amz-content-sha256"
_HOST_NAMES = ("host", ":authority")  # AWS's JavaScript SDK signs the second over HTTP/2.

# Each use of these opens a session of its own, which cannot be the client's. The first may also prompt for a code.
_NEW_SESSIONS = ("assume-role", "assume-role-with-web-identity", "sso")
_LONGEST_WAIT = 5.0
_PAUSE_PER_SECOND_OF_LOOKUP = 20


def is_signed(target: str, authorization: str) -> bool:
    return authorization.startswith("AWS4-") or "x-amz-signature=" in target.lower()


class _CannotSign(Exception):
    """Its message goes into the report and a header, so it quotes nothing."""


class _Keys:
    """What botocore's credential chain gave last. A key's secret never changes, so only another key needs a lookup."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._found: Any = None
        self._failure = ""
        self._next_lookup = 0.0

    def named(self, key_id: str) -> Any:
        found = self._found
        if found and found.access_key == key_id:
            return found
        if not self._lock.acquire(timeout=_LONGEST_WAIT):
            raise _CannotSign("the lookup of AWS credentials has not finished")
        try:
            if time.monotonic() >= self._next_lookup:
                self._look_up()
            found = self._found
        finally:
            self._lock.release()
        if not found:
            raise _CannotSign(self._failure)
        if found.access_key != key_id:
            raise _CannotSign("the client has other AWS credentials than toolmend")
        return found

    def _look_up(self) -> None:
        """It may run a program or wait for a server, so a client with other keys must not cause one each time."""
        try:
            from botocore.session import Session
        except ImportError:
            raise _CannotSign("botocore is missing; install toolmend[aws]") from None
        started = time.monotonic()
        try:
            chain = Session().get_component("credential_provider")
            for name in _NEW_SESSIONS:
                chain.remove(name)
            credentials = chain.load_credentials()
            self._found = credentials and credentials.get_frozen_credentials()
            self._failure = "toolmend found no AWS credentials"
        except Exception as error:  # Its message may quote a credentials file, or a program's output.
            self._failure = f"toolmend could not load AWS credentials ({type(error).__name__})"
        now = time.monotonic()
        self._next_lookup = now + (now - started) * _PAUSE_PER_SECOND_OF_LOOKUP


_keys = _Keys()


class Signature:
    """That of one POST, as the client sent it. Making one costs nothing, as most requests need no repair.

    `host` is its Host header, and `target` its path and query. `destination` is the host and port that it will reach,
    or None if the proxy's owner has fixed those. `headers` are looked up in lower case, and must not change.
    """

    def __init__(
        self, host: str, target: str, headers: Mapping[str, str], body: bytes, destination: tuple[str, int] | None
    ) -> None:
        self._host = host
        self._target = target
        self._headers = headers
        self._body = body
        self._destination = destination
        self._received = time.monotonic()
        self._fields: dict[str, str] = {}
        self._signer: Any = None
        self.is_verified = False

    def verify(self) -> str:
        """Why the request cannot be signed again, or nothing if it can. This may block, and never raises."""
        try:
            self._verify()
        except _CannotSign as cause:
            return f"toolmend cannot repair or resend this signed request: {cause}"
        except Exception as error:
            return f"toolmend cannot repair or resend this signed request: it is malformed ({type(error).__name__})"
        self.is_verified = True
        return ""

    def renew(self, headers: MutableMapping[str, str], body: bytes) -> None:
        """Make `headers` sign `body`, for the client's own host and path wherever they are sent."""
        assert self.is_verified
        # By the client's clock, which its SDK may have set by the server's. A request that has expired stays so.
        date = self._date + timedelta(seconds=time.monotonic() - self._received)
        headers[_DATE] = date.strftime(_DATE_FORMAT)
        body_hash = hashlib.sha256(body).hexdigest()
        if _BODY_HASH in headers:
            headers[_BODY_HASH] = body_hash
        signed = self._signed_among(headers)
        scope = "{key_id}/{date:%Y%m%d}/{region}/{service}/aws4_request".format(date=date, **self._fields)
        signature = self._sign(headers[_DATE], signed, body_hash)
        headers["authorization"] = (
            f"{AWS_SCHEME} Credential={scope}, SignedHeaders={';'.join(signed)}, Signature={signature}"
        )

    @property
    def _date(self) -> datetime:
        return datetime.strptime(self._headers[_DATE], _DATE_FORMAT)

    def _verify(self) -> None:
        found = _AUTHORIZATION.fullmatch(self._headers.get("authorization", ""))
        if not found or _DATE not in self._headers:
            raise _CannotSign(f"only an {AWS_SCHEME} signature in the headers can be renewed")
        fields = self._fields = found.groupdict()
        signed = self._signed_among(self._headers)
        if not signed.keys() & _HOST_NAMES or not self._reaches_its_host():
            raise _CannotSign("it is not on its way to the host that it was signed for")
        keys = _keys.named(fields["key_id"])

        from botocore.auth import SigV4Auth

        self._signer = SigV4Auth(keys, fields["service"], fields["region"])
        # The hash is taken of the body itself, since a signature over the header alone says nothing of that.
        expected = self._sign(self._date.strftime(_DATE_FORMAT), signed, hashlib.sha256(self._body).hexdigest())
        if not hmac.compare_digest(expected, fields["signature"]):
            raise _CannotSign("its signature does not match toolmend's AWS credentials, or was made for another host")

    def _reaches_its_host(self) -> bool:
        if not self._destination:
            return True
        host, port = self._destination
        named = urlsplit(f"//{self._host}")
        return named.hostname == host.lower() and port in ([named.port] if named.port else [80, 443])

    def _signed_among(self, headers: Mapping[str, str]) -> dict[str, str]:
        """The headers that the client chose to sign, as far as they are still there."""
        signed = {}
        for name in self._fields["names"].split(";"):
            if name in _HOST_NAMES:
                signed[name] = self._host
            elif name in headers:
                signed[name] = " ".join(headers[name].split())
        return signed

    def _sign(self, date: str, headers: Mapping[str, str], body_hash: str) -> str:
        """botocore's own canonical request would leave out headers that other SDKs sign, such as the user agent."""
        from botocore.awsrequest import AWSRequest
        from botocore.utils import normalize_url_path

        request = AWSRequest("POST", f"//host{self._target}")
        request.context["timestamp"] = date
        canonical = [
            "POST",
            quote(normalize_url_path(self._target.partition("?")[0]), safe="/~"),
            self._signer.canonical_query_string(request),
            *(f"{name}:{value}" for name, value in headers.items()),
            "",
            ";".join(headers),
            body_hash,
        ]
        return str(self._signer.signature(self._signer.string_to_sign(request, "\n".join(canonical)), request))
