"""Rewrite a reply as if the server had parsed the model's `<think>` text into the protocol's reasoning field."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable

from toolmend.jsonio import Json
from toolmend.scan.reasoning import ReasoningSplitter
from toolmend.wire.framing import Frame, Framer


class ReasoningMover(ABC):
    """For one reply. A frame that has nothing to do with reasoning stays as it is."""

    def __init__(self, framer: Framer, new_splitter: Callable[[], ReasoningSplitter]) -> None:
        self.framer = framer
        self.splitters: defaultdict[int, ReasoningSplitter] = defaultdict(new_splitter)  # By choice.
        self.held: list[Frame] = []  # Those that cannot go out until it is known whether reasoning comes.

    @abstractmethod
    def move(self, frame: Frame) -> list[Frame]:
        """What takes the place of a frame whose `data` is an object."""

    def release(self) -> list[Frame]:
        frames = self.held
        self.held = []
        return frames

    def _move_in_message(self, frame: Frame, message: Json, key: str, *, choice: int = 0, last: bool) -> None:
        """For a message whose `content` is a string, and whose reasoning stands beside it under `key`."""
        text = message.get("content") or ""
        if not isinstance(text, str):
            return
        split = self.splitters[choice].feed(text, last=last or bool(message.get("tool_calls")))
        if split != ("", text):
            message["content"] = split.answer
            frame.changed = True
        if split.reasoning:
            message[key] = (message.get(key) or "") + split.reasoning
