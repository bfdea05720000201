"""The credential that the gateway sends upstream: from the environment, from a command, or the client's own."""

import asyncio
import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from mitmproxy import http

from toolmend.bridge.routes import Refused, Upstream
from toolmend.wire.protocols import PROTOCOLS

COMMAND_SECONDS = 30
_LONGEST_KEY = 16 << 10
_KEY_HEADERS = {name: protocol.key_header for name, protocol in PROTOCOLS.items() if protocol.key_header}


@dataclass(frozen=True)
class ApiKey:
    """A `token` is sent as a Bearer token whatever the protocol."""

    secret: str = field(repr=False)
    token: bool = False

    def header(self, protocol: str) -> tuple[str, str]:
        if self.token:
            return "authorization", f"Bearer {self.secret}"
        return PROTOCOLS[protocol].auth_header(self.secret)


def presented(request: http.Request, protocol: str) -> list[ApiKey]:
    """The credentials that a client of this protocol has sent."""
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    own = [request.headers.get(name, "") for name in _KEY_HEADERS.values()] + [request.query.get("key", "")]
    keys = [ApiKey(each) for each in own if each]
    bearer = bearer.strip()
    if scheme.lower() == "bearer" and bearer:
        # OpenAI's clients send every key this way. Google's access tokens start with ya29.
        keys.append(ApiKey(bearer, token=protocol in _KEY_HEADERS or bearer.startswith("ya29.")))
    return keys


@dataclass(frozen=True)
class _Token:
    key: ApiKey
    good_until: float


class Keys:
    def __init__(self) -> None:
        self._tokens: dict[str, _Token] = {}
        self._running: dict[str, asyncio.Future[ApiKey]] = {}

    def at_hand(self, upstream: Upstream, clients: Sequence[ApiKey]) -> ApiKey | None:
        """None means that the upstream needs no key, or that its command must run. Raises Refused."""
        name = upstream.provider
        if upstream.pass_key:
            for key in clients:
                if name == "anthropic" or not key.secret.startswith("sk-ant-"):
                    return ApiKey(_checked(key.secret, 401, "The request's key"), key.token)
        secret = os.environ.get(upstream.key_env, "").strip()
        if secret:
            return ApiKey(_checked(secret, 401, upstream.key_env))
        if upstream.key_command:
            return self._fresh_token(name)
        if upstream.key_env:
            raise Refused(401, f"There is no key for {name}: set {upstream.key_env}, and start toolmend again.")
        if upstream.pass_key:
            raise Refused(401, f"There is no key for {name}: send one of that provider's with the request.")
        return None

    async def from_command(self, upstream: Upstream) -> ApiKey:
        """Requests that come while the command runs share its answer. Raises Refused."""
        name = upstream.provider
        if name not in self._running or self._running[name].done():
            self._running[name] = asyncio.ensure_future(self._renew(upstream))
        return await asyncio.shield(self._running[name])

    def forget(self, upstream: Upstream) -> None:
        self._tokens.pop(upstream.provider, None)

    def _fresh_token(self, name: str) -> ApiKey | None:
        token = self._tokens.get(name)
        if token and time.monotonic() < token.good_until:
            return token.key
        return None

    async def _renew(self, upstream: Upstream) -> ApiKey:
        what = f"The key command of {upstream.provider} ({upstream.key_command[0]})"
        printed = await _output(upstream.key_command, what)
        key = ApiKey(_checked(printed, 502, f"{what} printed something that"), token=True)
        self._tokens[upstream.provider] = _Token(key, time.monotonic() + upstream.key_seconds)
        return key


async def _output(command: Sequence[str], what: str) -> str:
    """Neither of the command's outputs reaches a message, as either may hold a secret."""
    quiet = asyncio.subprocess.DEVNULL
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=quiet, stdout=asyncio.subprocess.PIPE, stderr=quiet, start_new_session=True
        )
    except OSError as error:
        raise Refused(502, f"{what} could not be started: {error.strerror}.") from None
    assert process.stdout
    try:
        async with asyncio.timeout(COMMAND_SECONDS):
            try:
                await process.stdout.readexactly(_LONGEST_KEY)
            except asyncio.IncompleteReadError as ended:
                status = await process.wait()
                if status:
                    raise Refused(502, f"{what} ended with status {status}; run it yourself to see why.") from None
                return ended.partial.decode(errors="replace").strip()
            raise Refused(502, f"{what} printed more than {_LONGEST_KEY} bytes.")
    except TimeoutError:
        raise Refused(504, f"{what} gave no token in {COMMAND_SECONDS} seconds.") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                if hasattr(os, "killpg"):
                    os.killpg(process.pid, signal.SIGKILL)
                else:
                    process.kill()


def _checked(secret: str, status: int, what: str) -> str:
    if not (secret and secret.isascii() and secret.isprintable()) or " " in secret:
        raise Refused(status, f"{what} is not a key: it must be one word of printable ASCII.")
    return secret
