"""The streams of the attempts: the first, which the client gets, and the later ones, which are only read."""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from toolmend.mend.reply.stream import ReplyStream
from toolmend.mend.retry.kept_reply import KeptReply
from toolmend.mend.retry.review import Review
from toolmend.mend.stages import End, Stage

type Opener = Callable[[Review], ReplyStream]


class Asker(Protocol):
    def may_ask(self) -> bool:
        """Whether the request is one that can be sent again."""

    def is_worth_asking(self) -> bool:
        """Asked once, when the reply is complete."""


class FirstReply(Stage):
    """Mends as always, but keeps its output back from the first defect on.

    If the reply turns out to be worth asking about, `kept_back` is the rest of it. Otherwise all goes out at its end.
    """

    def __init__(self, open_stream: Opener, kept: KeptReply, limit: int, asker: Asker) -> None:
        self.kept = kept
        self.review = Review(self._begin_keeping_back, self._may_keep_back)
        self.sent: list[bytes] = []
        self.kept_back: list[bytes] | None = None
        self.is_too_large = False
        self._stream = open_stream(self.review)
        self._room = limit
        self._asker: Asker | None = asker  # Until the end.
        self._free = 0  # How much of the next output came before the defect.
        self._keep_alive = b""

    @property
    def holding(self) -> bool:
        return self.kept_back is not None or self._stream.holding

    @property
    def given_up(self) -> bool:
        return self._stream.given_up

    def keep_alive(self) -> bytes:
        return self._stream.keep_alive() if self.kept_back is None else self._keep_alive

    def feed(self, chunk: bytes) -> bytes:
        """This runs for every chunk of every stream."""
        out = self._stream.feed(chunk)
        self._room -= len(chunk)
        if self._room < 0:
            return self._stop_keeping(out)
        self.kept.chunks.append(chunk)
        if self.kept_back is not None:
            return self._keep_back(out) if self._stream.is_intact else self._release(out)
        self.sent.append(out)
        return out

    def end(self, how: End, cause: str) -> bytes:
        out = self._stream.end(how, cause)
        asker = self._asker
        self._asker = None
        self.review.stop_telling()
        if not asker:
            return out
        if not how.is_failure and self._stream.is_intact and asker.is_worth_asking():
            return self._keep_back(out)
        return self._release(out)

    def _may_keep_back(self) -> bool:
        return not self.is_too_large and self._asker is not None and self._asker.may_ask()

    def _begin_keeping_back(self) -> None:
        if self.kept_back is None and self._may_keep_back():
            self.kept_back = []
            self._free = self._stream.ready_bytes
            self._keep_alive = self._stream.keep_alive()

    def _keep_back(self, out: bytes) -> bytes:
        assert self.kept_back is not None
        free = out[: self._free]
        self.kept_back.append(out[self._free :])
        self.sent.append(free)
        self._free = 0
        return free

    def _stop_keeping(self, out: bytes) -> bytes:
        self.is_too_large = True
        return self._release(out)

    def _release(self, out: bytes) -> bytes:
        """Nothing will be asked."""
        rest = b"".join([*(self.kept_back or ()), out])
        self.kept_back = None
        self.kept.chunks.clear()
        self.sent.clear()
        return rest


class LaterReply(Stage):
    """Gives the client nothing but keep-alives, whatever becomes of it."""

    def __init__(self, open_stream: Opener, kept: KeptReply, limit: int, keep_alive: Callable[[], bytes]) -> None:
        self.kept = kept
        self.review = Review()
        self.is_complete = False
        self._stream = open_stream(self.review)
        self._room = limit
        self._keep_alive = keep_alive

    @property
    def holding(self) -> bool:
        return True

    def keep_alive(self) -> bytes:
        return self._keep_alive()

    def feed(self, chunk: bytes) -> bytes:
        self._room -= len(chunk)
        if self._room >= 0:
            self.kept.chunks.append(chunk)
            self._stream.feed(chunk)
        return b""

    def end(self, how: End, cause: str) -> bytes:
        with suppress(Exception):
            self._stream.end(how, cause)
            self.is_complete = not how.is_failure and self._room >= 0 and self._stream.is_intact
        return b""
