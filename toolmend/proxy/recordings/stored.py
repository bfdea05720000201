"""A reply that is all there before it is mended: one that mitmproxy has held, or one from a file."""

from copy import copy

from mitmproxy import http

from toolmend.bridge.exchange import route
from toolmend.bridge.rerouting import as_rerouted
from toolmend.bridge.routes import Refused
from toolmend.mend.commands import AskAgain, Command, SendData, SendHead
from toolmend.mend.context.sizing import RULE as CONTEXT
from toolmend.mend.driver import Driver
from toolmend.mend.interfaces import Attempting
from toolmend.mend.mender import Mender
from toolmend.mend.refusals import HINT_HEADER
from toolmend.mend.retry.attempts import SecondRequests
from toolmend.mend.retry.refit import REFIT
from toolmend.mend.stages import End
from toolmend.proxy.messages import body_of, change_headers, set_body, set_status
from toolmend.proxy.recordings.recording import RecordedAttempt, Recording, UnknownRecording
from toolmend.report import Kind

_FRAMING = ("content-length", "content-encoding", "transfer-encoding")


def as_recorded(mender: Mender, saved: Recording) -> Mender:
    """One that knows what had been learned then, and sends no more requests than were sent."""
    refits = sum(each.cause == REFIT for each in saved.later)
    retries = sum(each.cause not in (REFIT, CONTEXT) for each in saved.later)
    return mender.allowing(SecondRequests(retries, refits, saved.learned))


def as_before(saved: Recording, mender: Mender, url: str, signed: bool) -> Attempting | None:
    """By the way that the request came, and with the provider that was chosen then unless one is chosen now."""
    is_loaded = saved.provider in mender.book.providers
    if is_loaded and not mender.forced:
        mender = copy(mender)
        mender.forced = saved.provider
    exchange: Attempting | None
    try:
        if saved.gateway_path:
            exchange = route(mender, saved.gateway_path, saved.first.request, sent_to=url)
        elif saved.rerouted_from:
            exchange = as_rerouted(mender, saved.rerouted_from, saved.first.request, sent_to=url)
        else:
            exchange = mender.attempts(url, saved.first.request, signed=signed)
    except (Refused, ValueError) as error:
        raise UnknownRecording(f"the gateway no longer takes its request: {error}") from None
    if exchange and saved.provider and not is_loaded:
        exchange.report.warn(f"it was recorded with the rules of '{saved.provider}', which are not loaded", Kind.OTHER)
    return exchange


def first_content_type(recording: Recording, response: http.Response) -> str | None:
    if recording.first.content_type is not None:
        return recording.first.content_type
    content_type: str | None = response.headers.get("content-type")
    return content_type


def play_first(driver: Driver, recording: Recording, response: http.Response) -> list[Command]:
    """Tell the driver what the upstream did: as recorded, or else as the stored reply shows it."""
    chunks = [response.raw_content or b""]
    upstream = response
    if recording.first.reply is not None or recording.first.content_type is not None:
        upstream = response.copy()
        change_headers(upstream, _restored_headers(recording))
    if recording.first.reply is not None:
        chunks = recording.first.reply
        upstream.headers.pop("content-encoding", None)
    if recording.first.ending is not End.COMPLETE and "content-length" in upstream.headers:
        upstream = upstream.copy()
        del upstream.headers["content-length"]  # Only a streamed reply is saved in part.
    commands = driver.head(recording.first.status or response.status_code, upstream.headers)
    return commands + _play_body(driver, chunks, recording.first)


def play_later(driver: Driver, recording: Recording, commands: list[Command]) -> list[Command]:
    """`commands` with those that the later attempts lead to. A request that was never sent gets no reply."""
    later = iter(recording.later)
    while commands and isinstance(commands[-1], AskAgain):
        attempt = next(later, RecordedAttempt(ending=End.BROKEN))
        commands = commands[:-1]
        if attempt.status:
            commands += driver.head(attempt.status, {"content-type": attempt.content_type or ""})
        commands += _play_body(driver, attempt.reply or [], attempt)
    return commands


def _play_body(driver: Driver, chunks: list[bytes], attempt: RecordedAttempt) -> list[Command]:
    commands = [command for chunk in chunks for command in driver.data(chunk)]
    if attempt.failure:
        return commands + driver.end(End.UNREADABLE, attempt.failure)
    return commands + driver.end(attempt.ending)


def rewrite(response: http.Response, recording: Recording, commands: list[Command], *, status_too: bool) -> None:
    """Make the stored reply what the commands would send."""
    if not commands or not isinstance(commands[0], SendHead):
        return
    head = commands[0]
    changes = _restored_headers(recording)
    if recording.later and "content-type" in head.headers:
        changes["content-type"] = head.headers["content-type"]
    changes |= {name: value for name, value in head.changes.items() if name not in _FRAMING}
    change_headers(response, changes)
    if status_too and head.status != response.status_code:
        set_status(response, head.status)
    body = b"".join(each.data for each in commands if isinstance(each, SendData))
    if body != response.raw_content and body != body_of(response):
        set_body(response, body)


def _restored_headers(recording: Recording) -> dict[str, str | None]:
    """The changes that make a saved reply's headers the upstream's again."""
    changes: dict[str, str | None] = {}
    if recording.first.content_type is not None:
        changes["content-type"] = recording.first.content_type
    if recording.first.reply is not None:
        changes[HINT_HEADER] = None
    return changes
