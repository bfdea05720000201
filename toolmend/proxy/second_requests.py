"""Carry out a driver's AskAgain from within the `response` hook, for which mitmproxy keeps the client waiting."""

import asyncio
import time
from dataclasses import dataclass

from mitmproxy import ctx, http

from toolmend.mend.commands import Abort, AskAgain, Command, KeepAlive, SendData, SendHead
from toolmend.mend.driver import Driver
from toolmend.mend.failures import CONNECTION_BROKE
from toolmend.mend.signing import Signature
from toolmend.mend.stages import End
from toolmend.proxy.compat import inject
from toolmend.proxy.compat.resend import Arrival, Ended, Resend, second_request
from toolmend.proxy.gateway.quoted_keys import QuotedKey
from toolmend.proxy.messages import change_headers, hide_in_head, send_in_chunks, set_status
from toolmend.proxy.recordings.recording import RecordedAttempt
from toolmend.report import Kind, Report

_SECONDS_BETWEEN_LOOKS = 0.2


@dataclass
class Sending:
    """`sent` is the flow's request as it left, and `key` the gateway's. With `keep`, the flow gets the whole body.

    `signature` is the client's, if it signed its request.
    """

    flow: http.HTTPFlow
    sent: http.Request
    driver: Driver
    report: Report
    key: QuotedKey | None
    stall_seconds: float
    keep: bool
    signature: Signature | None


class LaterAttempts:
    """`streamed` is the body that the client has got so far, and None if it has not got a head yet.

    Afterwards `flow.response` is the client's reply, and `attempts` is what a recording needs.
    """

    def __init__(self, sending: Sending, streamed: list[bytes] | None) -> None:
        assert sending.flow.response
        self._sending = sending
        self._flow = sending.flow
        self._driver = sending.driver
        self._streaming = self._has_head = streamed is not None
        self._body = streamed if streamed is not None else []
        self._responses = [sending.flow.response]
        self._next: AskAgain | None = None
        self._aborted = False
        self._content_type = ""  # The upstream's, in the attempt that is under way.
        self.attempts: list[RecordedAttempt] = []

    async def run(self, commands: list[Command]) -> None:
        """Carry out `commands`, and all that follows from them."""
        await self._carry_out(commands)
        while self._next is not None:
            again = self._next
            self._next = None
            await self._attempt(again)
        response = self._flow.response
        if response and self._has_head:
            response.raw_content = b"".join(self._body)

    async def _attempt(self, again: AskAgain) -> None:
        body = again.body
        sending = self._sending
        attempt = sending.report.attempts[-1]
        received = self._driver.received[-1]
        self._content_type = ""
        arrivals: asyncio.Queue[Arrival] = asyncio.Queue()
        ending = End.BROKEN
        try:
            outgoing = second_request(sending.sent, body)
            outgoing.path = again.target(outgoing.path)
            if sending.signature:
                sending.signature.renew(outgoing.headers, body)
            request = Resend(self._flow, outgoing, arrivals.put_nowait)
            try:
                await request.start()
                ending = await self._follow(arrivals)
            finally:
                request.close()
        except Exception as error:
            sending.report.failed("the second request failed", error)
        if ending is End.BROKEN:
            sending.report.warn(f"in a second request, {CONNECTION_BROKE}", Kind.BROKEN_OFF)
        await self._carry_out(self._driver.end(ending))
        if ending is End.ABANDONED:
            sending.report.error(CONNECTION_BROKE, Kind.BROKEN_OFF)
        reply = received.chunks or []
        self.attempts.append(
            RecordedAttempt(body, reply, attempt.status, self._content_type, ending, received.failure, attempt.cause)
        )

    async def _follow(self, arrivals: asyncio.Queue[Arrival]) -> End:
        """Tell the driver what arrives, up to the reply's end."""
        held: list[bytes] | None = None
        last_heard = time.monotonic()
        while not self._client_has_left():
            if self._aborted:
                return End.BROKEN
            try:
                async with asyncio.timeout(_SECONDS_BETWEEN_LOOKS):
                    arrival = await arrivals.get()
            except TimeoutError:
                if time.monotonic() - last_heard > self._patience():
                    return End.BROKEN
                await self._carry_out(self._driver.wait())
                continue
            last_heard = time.monotonic()
            if isinstance(arrival, http.Response):
                held = await self._head(arrival)
            elif isinstance(arrival, Ended):
                if held is not None and arrival.is_complete:
                    self._held_body(b"".join(held))
                return End.COMPLETE if arrival.is_complete else End.BROKEN
            elif held is None:
                await self._carry_out(self._driver.data(arrival))
            else:
                held.append(arrival)
                await self._carry_out(self._driver.wait())
        return End.ABANDONED

    async def _head(self, response: http.Response) -> list[bytes] | None:
        """A list for the body, if it has to be searched whole for the gateway's key."""
        key = self._sending.key
        self._responses.append(response)
        self._content_type = response.headers.get("content-type", "")
        if key:
            hide_in_head(response, key.secrets)
        await self._carry_out(self._driver.head(response.status_code, response.headers))
        return [] if key and self._driver.holds_whole else None

    def _held_body(self, body: bytes) -> None:
        response = self._responses[-1]
        assert self._sending.key
        response.raw_content = body
        status = response.status_code
        self._sending.key.hide_in_body(response)
        if response.status_code != status:
            self._driver.head(response.status_code, response.headers)
        self._driver.data(response.raw_content)

    def _client_has_left(self) -> bool:
        flow = self._flow
        return bool(flow.error) or (not flow.is_replay and not inject.client_waits(flow))

    def _patience(self) -> float:
        """A reply that is not streamed is silent for as long as the model writes."""
        timeout: float = ctx.options.tcp_timeout
        return self._sending.stall_seconds if self._streaming and not self._driver.holds_whole else timeout

    async def _carry_out(self, commands: list[Command]) -> None:
        for command in commands:
            match command:
                case SendHead():
                    await self._send_head(command)
                case SendData():
                    await self._send_data(command)
                case AskAgain():
                    self._next = command
                case Abort():
                    await self._abort()

    async def _send_head(self, head: SendHead) -> None:
        """A reply that is held whole is left to mitmproxy, which sends it after the hook."""
        response = next(each for each in self._responses if each.headers is head.headers)
        change_headers(response, head.changes)
        if head.status != response.status_code:
            set_status(response, head.status)
        self._flow.response = response
        self._has_head = True
        if not self._driver.holds_whole:
            self._streaming = True
            send_in_chunks(self._flow.request, response)
            await inject.begin_stream(self._flow)

    async def _send_data(self, command: SendData) -> None:
        if self._streaming:
            await inject.data(self._flow, command.data)
        if not isinstance(command, KeepAlive) and (self._sending.keep or not self._streaming):
            self._body.append(command.data)

    async def _abort(self) -> None:
        self._aborted = True
        if self._flow.killable:
            self._flow.kill()
