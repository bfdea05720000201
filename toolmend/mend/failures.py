"""Put an upstream's failures into the report. An error's own message may quote the prompt, so it is left out."""

import errno
import os
import re
import socket
from collections.abc import Iterator

from toolmend.report import Kind, Report
from toolmend.wire.errors import ProviderError, read_error

CONNECTION_BROKE = "the connection broke before the reply was complete"

_LONGEST_ERROR = 64 << 10
_CODE = re.compile(r"[A-Za-z_.]{1,40}")
# mitmproxy gives only the text of an error, so its number is looked for there.
_CONNECTION_FAILURES = {
    "the connection was refused": (f"[Errno {errno.ECONNREFUSED}]", os.strerror(errno.ECONNREFUSED)),
    "the host name is unknown": (f"[Errno {socket.EAI_NONAME}]", f"[Errno {socket.EAI_NODATA}]", "getaddrinfo failed"),
    "the host name could not be looked up": (f"[Errno {socket.EAI_AGAIN}]",),
    "there is no route to the host": (f"[Errno {errno.EHOSTUNREACH}]", f"[Errno {errno.ENETUNREACH}]"),
    "the connection timed out": (f"[Errno {errno.ETIMEDOUT}]", "timed out", "timeout"),
    "the TLS handshake failed": ("certificate verify failed", "TLS handshake", "does not speak TLS", "[SSL"),
}


def note_error_status(report: Report, status: int, body: bytes) -> None:
    """Not if the report has a hint for this error already."""
    if not report.has_error(Kind.REFUSED, Kind.OAUTH):
        code = _code_in(read_error(body[:_LONGEST_ERROR]))
        report.error(f"the provider answered {status}{code}", Kind.PROVIDER_ERROR)


def note_error_in_reply(report: Report, error: ProviderError) -> None:
    if not report.has_error(Kind.PROVIDER_ERROR):
        report.error(f"the provider sent an error{_code_in(error)}", Kind.PROVIDER_ERROR, "reply")


def note_lost_connection(report: Report, error: str) -> None:
    """`error` is in the words of mitmproxy, or of `words_of`."""
    cause = connection_failure(error)
    if cause and not any(each.status for each in report.attempts):
        message = f"no reply came: {cause}"
        kind = Kind.UNREACHABLE
    else:
        message = f"{CONNECTION_BROKE}: {cause}" if cause else CONNECTION_BROKE
        kind = Kind.BROKEN_OFF
    if message not in report.errors:
        report.error(message, kind)


def connection_failure(error: str) -> str:
    """What a network error means, or nothing if it is not a known one."""
    for cause, signs in _CONNECTION_FAILURES.items():
        if any(sign.lower() in error.lower() for sign in signs):
            return cause
    return ""


def explained(error: str) -> str:
    """A network error, after its meaning."""
    cause = connection_failure(error)
    return f"{cause} ({error})" if cause else error


def words_of(error: BaseException) -> str:
    """An HTTP library's exception, with the system's errors that it wraps."""
    return " ".join(f"{type(each).__name__}: {each}" for each in _chain(error))


def _chain(error: BaseException | None, depth: int = 8) -> Iterator[BaseException]:
    if error is None or not depth:
        return
    yield error
    yield from _chain(error.__cause__ or error.__context__, depth - 1)
    if isinstance(error, BaseExceptionGroup):
        for each in error.exceptions:
            yield from _chain(each, depth - 1)


def _code_in(error: ProviderError) -> str:
    """The name that an error gives itself, in brackets. A code that is no plain word may quote the prompt."""
    return f" ({error.code})" if _CODE.fullmatch(error.code) else ""
