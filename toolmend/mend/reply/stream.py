"""The one path of every reply, live or saved, streamed or whole: bytes in, bytes out, and fail open."""

from enum import Enum, auto

from toolmend.mend.plan import Plan
from toolmend.mend.reply.choice import ChoiceMaker, ChoiceMender
from toolmend.mend.reply.pipeline import Pipeline
from toolmend.mend.reply.reasoning_field import ReasoningField
from toolmend.mend.stages import End, Stage
from toolmend.report import Kind, cause_of
from toolmend.wire.protocol import WireProtocol


class _State(Enum):
    MENDING = auto()
    PASSING = auto()  # After a failure, the rest goes out as it comes.
    ENDED = auto()


_MENDING = _State.MENDING  # An enum's member is slow to look up.


class ReplyStream(Stage):
    """Feed it the decoded body in any chunks, then close it. `feed` never raises.

    Ending it raises only if the reply is incomplete and not even an error can be written, so that it cannot be taken
    for a complete one.
    """

    def __init__(
        self,
        plan: Plan,
        protocol: WireProtocol,
        content_type: str = "",
        *,
        lines: bool = False,
        choices: ChoiceMaker = ChoiceMender,
    ) -> None:
        self._given_up = False
        self._choices = choices
        self._failed = False
        self._unwritten_error: Exception | None = None
        self._plan = plan
        self._protocol = protocol
        self._content_type = content_type
        self._lines = lines
        self._earlier_repairs = len(plan.report.repairs)
        self._state = _State.MENDING
        self._start = b""  # The first bytes, until there are enough to choose a framer.
        self._pipeline: Pipeline | None = None
        self._reasoning_field: ReasoningField | None = None
        self._out: list[bytes] = []

    @property
    def given_up(self) -> bool:
        return self._given_up

    @property
    def is_intact(self) -> bool:
        """Whether all of the reply so far has been mended."""
        return not (self._failed or self.given_up)

    @property
    def ready_bytes(self) -> int:
        """While a chunk is being read: how much output its earlier frames have given."""
        return sum(map(len, self._out))

    @property
    def holding(self) -> bool:
        pipeline = self._running
        return bool(pipeline and pipeline.holding)

    def keep_alive(self) -> bytes:
        pipeline = self._running
        if not pipeline:
            return b""
        try:
            pipeline.catch_up()  # A keep-alive may repeat all that the client has.
        except Exception as error:
            self._fail_open(error)
            return b""
        framer = pipeline.framer
        return framer.comment if framer.comment and self._protocol.takes_comments else framer.filler

    def feed(self, chunk: bytes | str) -> bytes:
        """What the client gets next. Text is taken as UTF-8."""
        if isinstance(chunk, str):
            chunk = chunk.encode(errors="surrogatepass")
        if self._reasoning_field:
            chunk = self._reasoning_field.feed(chunk)
        if self._state is not _MENDING:
            if self._state is _State.PASSING:
                self._out.append(chunk)
            return self._flush()
        pipeline = self._pipeline
        try:
            if not pipeline:
                self._begin(chunk)
            elif (out := pipeline.text_run.take(chunk)) is not None:
                return out
            else:
                pipeline.feed(chunk)
        except Exception as error:
            self._fail_open(error)
        return self._flush()

    def close(self) -> bytes:
        """The body is over. If that is too early and leaves text held or a call half made, an error follows."""
        return self.end(End.COMPLETE, "")

    def abort(self, cause: str) -> bytes:
        """End the reply with its protocol's error, because the rest of it cannot be read."""
        return self.end(End.UNREADABLE, cause)

    def end(self, how: End, cause: str) -> bytes:
        owes_an_error = how is End.UNREADABLE or (how is End.BROKEN and self.holding)  # A break speaks for itself.
        out = b""
        if self._state is not _State.ENDED:
            out = self._last_bytes(how, cause if owes_an_error else "")
        if self._unwritten_error:
            raise self._unwritten_error
        return out

    @property
    def _running(self) -> Pipeline | None:
        return self._pipeline if self._state is _State.MENDING else None

    def _flush(self) -> bytes:
        out = b"".join(self._out)
        self._out.clear()
        return out

    def _begin(self, chunk: bytes) -> None:
        self._start += chunk
        padding = self._protocol.padding(self._start)
        self._out.append(padding)
        start = self._start = self._start[len(padding) :]
        if framer := self._protocol.framer(start, self._content_type, lines=self._lines):
            self._pipeline = Pipeline(self._plan, framer, self._protocol, self._out, self._choices)
            self._start = b""
            self._reasoning_field = self._reasoning_field_for(start)
            self._pipeline.feed(self._reasoning_field.feed(start) if self._reasoning_field else start)

    def _reasoning_field_for(self, start: bytes) -> ReasoningField | None:
        mover = self._protocol.reasoning_mover
        if not mover or not self._plan.rules.reasoning_field:
            return None
        framer = self._protocol.framer(start, self._content_type, lines=self._lines)
        return ReasoningField(self._plan, framer, mover) if framer else None

    def _last_bytes(self, how: End, cause: str) -> bytes:
        if self._reasoning_field:
            rest = self._reasoning_field.close()
            self._reasoning_field = None
            self._out.append(self.feed(rest))
        try:
            if pipeline := self._running:
                cause = pipeline.finish(cause, broken=how is End.BROKEN)
        except Exception as error:
            self._fail_open(error)
        if cause and not self.given_up:
            self._plan.report.error(cause, Kind.UNREADABLE_BODY if how is End.UNREADABLE else Kind.BROKEN_OFF)
            self._give_up(cause)
        self._state = _State.ENDED
        if self._pipeline:
            self._pipeline.discard()
            self._pipeline = None
        return self._start + self._flush()

    def _fail_open(self, error: Exception) -> None:
        """Release what is held and pass the rest, unless the upstream's own reply would now be a wrong one."""
        report = self._plan.report
        pipeline = self._pipeline
        self._state = _State.PASSING
        self._failed = True
        if self._plan.tools_rewritten or (pipeline and pipeline.committed):
            report.failed("the reply was ended with an error, as its original no longer suits the client", error)
            self._give_up(cause_of(error), even_whole=True)
        elif pipeline and pipeline.diverged:
            report.failed("the rest of the reply passed unrepaired", error)
            self._release(pipeline)
        else:
            report.failed("the reply passed unrepaired", error)
            del report.repairs[self._earlier_repairs :]
            self._out.append(self._start)
            if pipeline:
                self._release(pipeline)
        self._start = b""

    def _release(self, pipeline: Pipeline) -> None:
        try:
            pipeline.release()
        except Exception as error:
            self._plan.report.failed("the reply was ended with an error, as its rest could not be passed on", error)
            self._give_up(cause_of(error), even_whole=True)

    def _give_up(self, cause: str, *, even_whole: bool = False) -> None:
        """A document that has gone out in part has no room for an error."""
        self._state = _State.ENDED
        self._given_up = True
        if self._pipeline and (even_whole or not self._pipeline.framer.whole):
            try:
                self._pipeline.send_error(f"toolmend: {cause}")
            except Exception as error:
                self._unwritten_error = error
