"""One client reply from its head to its end, with no I/O.

The caller reports what the upstream does and carries out the commands that come back:

    head(status, headers), data(chunk)..., end(how)  ->  SendHead | SendData | Abort | AskAgain

After AskAgain the caller sends the new body and reports that attempt in the same way, to the same driver. The client
gets one SendHead, however many attempts there are.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from toolmend.mend.commands import Abort, AskAgain, Command, KeepAlive, Question, SendData, SendHead
from toolmend.mend.failures import note_error_status
from toolmend.mend.interfaces import Attempting
from toolmend.mend.refusals import HINT_HEADER, header_value
from toolmend.mend.stages import BodyFilter, End
from toolmend.mend.upstream_reply import Undecodable, UpstreamReply, framing_for
from toolmend.report import cause_of

KEEP_ALIVE_SECONDS = 10.0
IDEMPOTENCY_HEADER = "idempotency-key"  # A second request that kept it could get the first one's reply.
STOPPED = "the upstream stopped before its reply was complete"

# The state is that of the client's reply. Two questions shape it.
#
# Has the client got a head? Until then everything can be taken back. A whole reply is only put in reserve, and a later
# attempt may replace it, status and all. Once a head has gone out, the reply can only be continued or broken off.
#
# Why is another request under way? After a refusal, the next attempt starts afresh, and may stream. If it fails too,
# the client gets the first error, which is about the request that it sent, unless the later one is about the key or the
# load. After a faulty call, the next attempt only supplies corrections: whatever becomes of it, the first reply stands.
#
# The states that wait for another attempt are entered before it is known whether there will be one. If there is none,
# what they hold goes out, and the reply is over.


class State(Enum):
    WAITING = auto()  # For the first attempt.
    REFUSED = auto()  # An error is in reserve.
    STREAMING = auto()
    CORRECTING_STREAM = auto()  # The client has the stream up to its faulty call.
    CORRECTING_WHOLE = auto()  # The same, but that much is in reserve.
    ANSWERED = auto()
    ABORTED = auto()
    OVER = auto()


class Event(Enum):
    """What an attempt turns out to be."""

    STREAMS = auto()  # Its head has come, and the body can be streamed.
    ANSWER = auto()
    FAULTY = auto()  # A reply of which a part is kept back, since the model may correct it.
    ERROR = auto()  # An error, or status 200 with no answer.
    LOST = auto()  # It never came, or broke off.


_TRANSITIONS = {
    State.WAITING: {
        Event.STREAMS: State.STREAMING,
        Event.ANSWER: State.ANSWERED,
        Event.FAULTY: State.CORRECTING_WHOLE,
        Event.ERROR: State.REFUSED,
        Event.LOST: State.ABORTED,
    },
    State.REFUSED: {
        Event.STREAMS: State.STREAMING,
        Event.ANSWER: State.ANSWERED,
        Event.FAULTY: State.CORRECTING_WHOLE,
        Event.ERROR: State.REFUSED,
        Event.LOST: State.REFUSED,
    },
    State.STREAMING: {
        Event.ANSWER: State.ANSWERED,
        Event.FAULTY: State.CORRECTING_STREAM,
        Event.LOST: State.ABORTED,
    },
    State.CORRECTING_STREAM: dict.fromkeys(Event, State.CORRECTING_STREAM),
    State.CORRECTING_WHOLE: dict.fromkeys(Event, State.CORRECTING_WHOLE),
}
_HAS_HEAD = (State.STREAMING, State.CORRECTING_STREAM)
_CORRECTING = (State.CORRECTING_STREAM, State.CORRECTING_WHOLE)


@dataclass
class _Reserve:
    """A whole reply that the client gets unless a better one comes. `error` is the provider's, if it is one."""

    head: SendHead
    body: bytes
    error: bytes | None


def is_held_whole(exchange: Attempting, status: int, headers: Mapping[str, str]) -> bool:
    """True of an error, a redirect, a JSON document of known length, and a reply that is translated into one."""
    if status >= 300 or exchange.content_type == "application/json" or exchange.holds_reply:
        return True
    return "json" in headers.get("content-type", "") and "content-length" in headers


class Driver:
    """Headers are given as a mapping in which names can be looked up in lower case.

    `hold` holds any reply whole. `hiding` takes secrets out of a streamed body before anything reads it. `received`
    has each attempt's reply, and with `keep` its body too. The caller must be able to carry out AskAgain, unless the
    exchange allows no second request. `obstacle` says why the request could not be mended, for an error's hint.
    """

    def __init__(
        self,
        exchange: Attempting,
        *,
        hold: bool = False,
        hiding: BodyFilter | None = None,
        keep: bool = False,
        obstacle: str = "",
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._exchange = exchange
        self.hold = hold
        self._hiding = hiding
        self._keep = keep
        self._obstacle = obstacle
        self._clock = clock
        self._last_heard = self._last_sent = clock()
        self._state = State.WAITING
        self._reserve: _Reserve | None = None
        self._question: Question | None = None  # If that is what is under way.
        self._keep_alive = b""  # For the time between two attempts.
        self._reply = UpstreamReply(exchange, hiding, keep=keep)
        self.received = [self._reply]

    @property
    def holds_whole(self) -> bool:
        """Whether this attempt's body is held until its end."""
        return self._reply.held is not None

    def is_stalled(self, seconds: float) -> bool:
        """Whether the upstream has been silent for that long while part of its reply is held."""
        stream = self._reply.stream
        return self._clock() - self._last_heard > seconds and stream is not None and stream.holding

    def head(self, status: int, headers: Mapping[str, str]) -> list[Command]:
        reply = self._reply
        reply.status = status
        reply.headers = headers
        if self._question:
            self._exchange.report.attempts[-1].status = status
            return []
        self._exchange.answered(status)
        if self.hold or self._state is State.CORRECTING_WHOLE or is_held_whole(self._exchange, status, headers):
            return []
        head = reply.start_streaming()
        if not head or self._state in _HAS_HEAD:
            return []
        self._state = _TRANSITIONS[self._state][Event.STREAMS]
        self._reserve = None
        self._exchange.report.status = status
        return [head]

    def data(self, chunk: bytes) -> list[Command]:
        """This runs for every chunk of every stream."""
        now = self._last_heard = self._clock()
        reply = self._reply
        if reply.held is not None:
            reply.held.append(chunk)
            return self.wait()
        if reply.is_over:
            return []
        try:
            out = reply.feed(chunk)
        except Undecodable as error:
            return self._leave(End.UNREADABLE, str(error))
        except Exception as error:
            return self._abort_after_fault(error)
        if reply.stream and reply.stream.given_up:
            return _send(out) + self._leave(End.BROKEN, "toolmend ended the reply with an error")
        if out:
            self._last_sent = now
            return [SendData(out)]
        return self.wait() if now - self._last_sent > KEEP_ALIVE_SECONDS else []

    def wait(self) -> list[Command]:
        """Time has passed with nothing to send. A client that has got its head may be due a sign of life."""
        now = self._clock()
        if now - self._last_sent <= KEEP_ALIVE_SECONDS or self._state not in _HAS_HEAD:
            return []
        self._last_sent = now
        stream = self._reply.stream
        data = (stream and stream.keep_alive()) or self._keep_alive
        return [KeepAlive(data)] if data else []

    def end(self, how: End = End.COMPLETE, cause: str = STOPPED) -> list[Command]:
        """The attempt is over; `head` may not have come. Only the first call counts."""
        reply = self._reply
        if reply.is_over:
            return []
        reply.is_over = True
        if how is End.UNREADABLE:
            reply.failure = cause
        try:
            if how is End.ABANDONED:
                return self._abandon()
            event, out = self._end_held(how, cause) if self.holds_whole else self._end_streamed(how, cause)
        except Exception as error:
            return self._abort_after_fault(error)
        self._state = _TRANSITIONS[self._state][event]
        return _send(out) + (self._ask_again() or self._finish(cause))

    def decline(self, obstacle: str) -> list[Command]:
        """In place of an attempt that the caller cannot send after all."""
        self._obstacle = obstacle
        self.received.pop()
        self._reply = self.received[-1]
        return self._finish(obstacle)

    def _end_streamed(self, how: End, cause: str) -> tuple[Event, bytes]:
        """The event, and what the client gets now."""
        out = self._reply.end_stream(how, cause)
        if how is not End.COMPLETE:
            return Event.LOST, out
        if not self._exchange.keeps_back:
            return Event.ANSWER, out
        if self._state is State.STREAMING and self._reply.stream:
            self._keep_alive = self._reply.stream.keep_alive()
        return Event.FAULTY, out

    def _end_held(self, how: End, cause: str) -> tuple[Event, bytes]:
        """The same for a whole reply, which goes into reserve unless an earlier one has the better claim."""
        reply = self._reply
        if how is End.BROKEN or not reply.status:
            return Event.LOST, b""
        if self._question:
            answer = reply.as_it_came()
            self._question.answer(answer if reply.status == 200 else b"")
            return Event.ERROR, b""  # The one in reserve stands.
        head, body = reply.mend_whole(how, cause)
        if self._state in _CORRECTING:
            return Event.FAULTY, self._continued(body if reply.stream else b"")
        event = Event.ERROR
        if self._exchange.keeps_back:
            event = Event.FAULTY
        elif self._exchange.has_answer:
            event = Event.ANSWER
        if event is not Event.ERROR or reply.supersedes or not self._reserve:
            self._reserve = _Reserve(head, body, reply.error_body)
        return event, b""

    def _continued(self, more: bytes) -> bytes:
        """Add to the client's reply. Returns what can go out now."""
        if self._state is State.CORRECTING_STREAM:
            return more
        assert self._reserve
        self._reserve.body += more
        self._reserve.head.changes |= framing_for(self._reserve.body)
        return b""

    def _ask_again(self) -> list[Command]:
        if self._state not in _TRANSITIONS:
            return []
        self._question = self._exchange.question() if self._state is State.REFUSED else None
        body = self._question.body if self._question else self._exchange.next_request()
        if body is None:
            return []
        self._reply = UpstreamReply(self._exchange, self._hiding, keep=self._keep, is_retry=self._state in _CORRECTING)
        self.received.append(self._reply)
        return [self._question or AskAgain(body)]

    def _finish(self, cause: str) -> list[Command]:
        """There is no further attempt, so all that is held goes out."""
        rest = self._continued(self._exchange.withheld()) if self._state in _CORRECTING else b""
        state = self._state
        self._state = State.OVER
        self._exchange.finish(fell_back=state is State.REFUSED)
        if state is State.ABORTED:
            return [Abort(cause)]
        reserve = self._reserve
        if not reserve:
            return _send(rest)
        report = self._exchange.report
        report.status = reserve.head.status
        if reserve.error is not None:  # Only this one is a failure: another request has got round any other.
            note_error_status(report, report.status, reserve.error)
            if self._obstacle:
                hints = filter(None, (reserve.head.changes.get(HINT_HEADER), header_value(self._obstacle)))
                reserve.head.changes[HINT_HEADER] = "; ".join(hints)
        return [reserve.head, *_send(reserve.body)]

    def _abandon(self) -> list[Command]:
        """The client has left. Ending the stream completes the report."""
        if not self.holds_whole:
            self._reply.end_stream(End.ABANDONED, "")
            self._exchange.finish(fell_back=False)
        self._state = State.OVER
        return []

    def _leave(self, how: End, cause: str) -> list[Command]:
        """End in mid-body. The rest of a correction is only ignored, since the client's reply can do without it."""
        if self._state not in _CORRECTING:
            return self.end(how, cause)
        out = self._reply.end_stream(how, cause)
        self._reply.ignore_the_rest(cause)
        return _send(out)

    def _abort_after_fault(self, error: Exception) -> list[Command]:
        """A stream fails open by itself. If it raises, even that has failed."""
        self._state = State.OVER
        self._reply.is_over = True
        self._reply.stream = None
        self._exchange.report.failed("the reply was broken off", error)
        return [Abort(cause_of(error), after_fault=True)]


def _send(data: bytes) -> list[Command]:
    return [SendData(data)] if data else []
