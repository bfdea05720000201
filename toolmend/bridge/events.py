"""The parts of a reply apart from any protocol, and the base classes that read and write them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from toolmend import jsonio
from toolmend.bridge.neutral import NeutralRequest
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.wire.errors import ApiError
from toolmend.wire.finish import FinishReason
from toolmend.wire.framing import Framer
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.usage import Usage

_BYTES_PER_PIECE = 64  # What Python needs to hold a string in a list, besides its characters.


@dataclass
class ToolCall:
    id: str
    name: str
    written: str
    signature: str = ""

    @cached_property
    def arguments(self) -> Json | None:
        """None if what was written is no JSON object."""
        value = jsonio.parsed(self.written)
        return value if isinstance(value, dict) else None


@dataclass
class ReplyTail:
    """All that waits for the end of a reply. `reason` is None until the upstream has said that it ended."""

    reason: FinishReason | None = None
    calls: list[ToolCall] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    stop_sequence: str | None = None


class Allowance:
    """The bytes that one reply may keep in memory."""

    def __init__(self, size: int) -> None:
        self._size = self._left = size

    def spend_on(self, piece: str) -> None:
        self.spend(len(piece) + _BYTES_PER_PIECE)

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise LimitExceeded(f"limits.held_bytes: the translation holds more than {self._size} bytes of the reply")


class ReplyWriter(ABC):
    """Writes a client's reply into `out`: its events as they come, or its one document at the end."""

    protocol: ClassVar[WireProtocol]

    def __init__(self, neutral: NeutralRequest, allowance: Allowance, framer: Framer) -> None:
        self.neutral = neutral
        self.allowance = allowance
        self.out: list[bytes] = []
        self._framer = framer
        self.id = ""
        self.created = 0
        self.model = neutral.model

    def begin(self, reply_id: str, created: int) -> None:
        self.id = reply_id
        self.created = created

    def keep_alive(self) -> bytes:
        """What a waiting client accepts and ignores. It changes nothing that follows."""
        return b": toolmend is waiting for the model\n\n"

    @abstractmethod
    def text(self, text: str) -> None: ...

    @abstractmethod
    def thought(self, text: str, key: str = "") -> None:
        """`key` is the name under which the upstream takes its reasoning back, if it does."""

    def takes(self, call: ToolCall) -> bool:
        """Whether the client's tool has a form for these arguments."""
        return True

    @abstractmethod
    def finish(self, tail: ReplyTail) -> None: ...

    def fail(self, error: ApiError) -> None:
        """End a stream with an error."""
        self.send(self.protocol.error_body(error))

    def send(self, data: Json) -> None:
        if self.neutral.streams:
            self.out.append(self.render(data))

    def render(self, data: Json) -> bytes:
        """An event, named after its `type` if it has one."""
        return self._framer.render(self._framer.new(data, data.get("type", "")))

    def keep(self, pieces: list[str], piece: str) -> None:
        self.allowance.spend_on(piece)
        pieces.append(piece)


class ReplyReader(ABC):
    """Takes the objects of an upstream's reply, be it one or many. Its methods raise Broken.

    Text and reasoning go straight to the writer, and the rest waits in `tail`.
    """

    takes_only_own_ids: ClassVar[bool] = False
    takes_late_system: ClassVar[bool] = False

    def __init__(self, writer: ReplyWriter) -> None:
        self.writer = writer
        self.losses = writer.neutral.losses
        self.allowance = writer.allowance
        self.tail = ReplyTail()
        self.counted: Json = {}  # The last event with a usage. Some servers repeat it in each.

    @abstractmethod
    def read(self, data: Json) -> None: ...

    @abstractmethod
    def end(self, *, whole: bool) -> ReplyTail:
        """`whole` says that the reply is known to be complete, with or without a finish reason."""

    def keep_to_one_call(self) -> None:
        """For an upstream that cannot be told that the client takes no parallel calls."""
        calls = self.tail.calls
        if calls[1:] and not self.writer.neutral.parallel:
            self.losses.add(f"{len(calls) - 1} calls after the first, as the client takes one at a time")
            del calls[1:]
