"""A reply's body passes through stages, such as the repairs and the gateway's translation."""

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import Protocol


class End(Enum):
    """How the transfer of a body ended."""

    COMPLETE = auto()
    BROKEN = auto()  # The upstream could not be reached, or stopped in mid-reply.
    UNREADABLE = auto()  # The rest of the body cannot be decompressed.
    ABANDONED = auto()  # The client has left.

    @property
    def is_failure(self) -> bool:
        """Whether the client is owed an error."""
        return self in (End.BROKEN, End.UNREADABLE)


class BodyFilter(Protocol):
    """Edits bytes before any stage sees them. No method raises."""

    def feed(self, chunk: bytes) -> bytes: ...

    def close(self) -> bytes: ...


class Stage(ABC):
    """Takes a decompressed body in any chunks, and returns the bytes to pass on. Once ended, it returns no more."""

    @abstractmethod
    def feed(self, chunk: bytes) -> bytes: ...

    @abstractmethod
    def end(self, how: End, cause: str) -> bytes:
        """All that is held. After a failure, the protocol's error follows, and names `cause`."""

    @property
    def holding(self) -> bool:
        """Whether anything that has come is still to go out."""
        return False

    @property
    def given_up(self) -> bool:
        """Whether it has ended the reply with an error."""
        return False

    def keep_alive(self) -> bytes:
        """What the client would accept and ignore at this point, if there is such a thing."""
        return b""


class Chain(Stage):
    """Each stage feeds the next. The last one writes what the client reads, so it speaks for all."""

    def __init__(self, *stages: Stage) -> None:
        self._stages = stages
        self._last = stages[-1]

    def feed(self, chunk: bytes) -> bytes:
        for stage in self._stages:
            chunk = stage.feed(chunk)
        return chunk

    def end(self, how: End, cause: str) -> bytes:
        rest = b""
        for stage in self._stages:
            rest = stage.feed(rest) + stage.end(how, cause)
        return rest

    @property
    def holding(self) -> bool:
        return any(stage.holding for stage in self._stages)

    @property
    def given_up(self) -> bool:
        return self._last.given_up

    def keep_alive(self) -> bytes:
        return self._last.keep_alive()
