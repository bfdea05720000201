"""Sign-ins, token exchanges and scope errors, as mitmproxy sees them."""

import asyncio
from collections.abc import Awaitable
from weakref import WeakKeyDictionary

from mitmproxy import http

from toolmend.calls import LimitExceeded
from toolmend.mend.compression import LARGEST_DECODED
from toolmend.mend.mender import Mender
from toolmend.oauth.fields import Fields, read_body
from toolmend.oauth.grants import Grants
from toolmend.oauth.policy import rules_at
from toolmend.oauth.remedy import SCOPE_STATUSES, with_remedy
from toolmend.oauth.scopes import OAuthRequest, mend_request
from toolmend.oauth.steps import PROTOCOL, Refresh, SignIn, if_news
from toolmend.proxy.compat.resend import fetch
from toolmend.proxy.messages import body_of, copy_of, decoded, plain_headers
from toolmend.proxy.recordings.recording import REPORT_KEY, Recording
from toolmend.report import Kind, Report
from toolmend.rules.provider import Provider

_REFRESH_SECONDS = 30


class SignIns:
    """Gets every flow that is no LLM exchange. A report that it returns is published, and a flow has at most one."""

    def __init__(self) -> None:
        # What observe mode would have sent must never count as granted.
        self._grants = {observing: Grants() for observing in (False, True)}
        self._open: WeakKeyDictionary[http.HTTPFlow, OAuthRequest] = WeakKeyDictionary()

    def request(self, flow: http.HTTPFlow, mender: Mender, *, observing: bool, keep: bool = False) -> Report | None:
        """With `keep`, the flow of a sign-in holds its original request, from which it starts the next time."""
        saved = Recording.of(flow)
        if not (saved and saved.sign_in_path) or observing:
            if _was_mended(flow):
                return None
            return self._mend(flow, mender, observing, keep)
        flow.request.path = saved.sign_in_path
        _write(flow.request, saved.first.request)
        report = self._mend(flow, mender, observing, keep)
        if not report and not flow.live:
            return Report(protocol=PROTOCOL)
        return report

    def _mend(self, flow: http.HTTPFlow, mender: Mender, observing: bool, keep: bool) -> Report | None:
        request = flow.request
        host = request.pretty_host
        found = rules_at(host, request.path, mender.providers)
        if not found or request.method not in ("GET", "POST"):
            return None
        try:
            body = decoded(request, LARGEST_DECODED)
        except (LimitExceeded, ValueError) as error:
            report = Report(protocol=PROTOCOL)
            report.error(f"the request passed unrepaired: {error}", _kind(error))
            return report
        grants = self._grants[observing] if flow.live else Grants()
        mended = mend_request(host, request.path, plain_headers(request), body, found, grants)
        # A saved token request cannot be judged: its code or token may have been redacted.
        if not mended or not (flow.live or isinstance(mended.step, SignIn)):
            return None
        if keep and isinstance(mended.step, SignIn):
            Recording.begin(body, sign_in_path=request.path).save(flow)
        if not observing:
            request.path = mended.target
            _write(request, mended.body)
        if flow.live and (request.method == "POST" or isinstance(mended.step, Refresh)):
            self._open[flow] = mended
            return None
        return if_news(mended.step.report)

    def wants_reply(self, flow: http.HTTPFlow) -> bool:
        """Whether the reply, whose headers have come, must be held whole for `response`."""
        if not flow.response or "event-stream" in flow.response.headers.get("content-type", ""):
            return False
        return flow in self._open or flow.response.status_code in SCOPE_STATUSES

    def carry_on(self, flow: http.HTTPFlow) -> Awaitable[None] | None:
        """Before `response`. If a refresh got a token that may be too wide, the result asks for a narrower one."""
        mended = self._open.get(flow)
        if not (mended and isinstance(mended.step, Refresh) and flow.response) or flow.is_replay == "response":
            return None
        fields = _fields(flow.response, body_of(flow.response))
        if fields and (messages := mended.step.narrower_requests(flow.response.status_code, fields)):
            return _refresh_again(flow, mended.step, [*map(mended.with_message, messages)])
        return None

    def response(self, flow: http.HTTPFlow, mender: Mender, *, observing: bool) -> Report | None:
        request = self._open.pop(flow, None)
        step = request.step if request else None
        response = flow.response
        report = step.report if step else None
        if response and not response.stream and not _was_mended(flow):
            mended = None
            if response.status_code in SCOPE_STATUSES and (provider := _provider_of(flow.request.pretty_host, mender)):
                report = report or Report(provider.name, PROTOCOL)
                body = _reply_body(response, report)
                if body is not None:
                    mended = with_remedy(provider, plain_headers(response), body, report)
            elif step and flow.is_replay != "response":  # A recorded reply has been through here already.
                fields = _fields(response, _reply_body(response, step.report))
                if fields:
                    mended = step.reply(response.status_code, fields)
            if mended is not None and not observing:
                _write(response, mended)
        return report and if_news(report)


async def _refresh_again(flow: http.HTTPFlow, step: Refresh, requests: list[OAuthRequest]) -> None:
    """The first reply stays if none of these succeeds, and the step then withholds its token."""
    for each in requests:
        request = copy_of(flow.request)
        request.path = each.target
        try:
            async with asyncio.timeout(_REFRESH_SECONDS):
                response = await fetch(flow, request, each.body)
        except (TimeoutError, ConnectionError):
            return
        fields = _fields(response, body_of(response))
        if fields and step.take_narrower(response.status_code, fields):
            flow.response = response
            return


def _fields(response: http.Response, body: bytes | None) -> Fields | None:
    return None if body is None else read_body(response.headers.get("content-type", ""), body)


def _was_mended(flow: http.HTTPFlow) -> bool:
    return not flow.live and REPORT_KEY in flow.metadata


def _provider_of(host: str, mender: Mender) -> Provider | None:
    """By the host alone, even if a provider is forced: the scopes of other sites are not ours to explain."""
    provider = mender.book.for_host(host)
    return provider if provider.hosts and provider in mender.providers else None


def _reply_body(response: http.Response, report: Report) -> bytes | None:
    try:
        return decoded(response, LARGEST_DECODED)
    except (LimitExceeded, ValueError) as error:
        report.error(f"the reply passed unrepaired: {error}", _kind(error))
        return None


def _kind(error: Exception) -> Kind:
    """Of a body that could not be decompressed."""
    return Kind.LIMIT if isinstance(error, LimitExceeded) else Kind.UNREADABLE_BODY


def _write(message: http.Message, body: bytes) -> None:
    if body != body_of(message):
        message.content = body
