"""A conversation as one flat list of items, which every protocol offers and the history repairs work on."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, ClassVar, Literal

from toolmend import jsonio
from toolmend.calls import Call
from toolmend.jsonio import Json

type Side = Literal["model", "user"]

# Google's documented stand-in for a call that the model never signed: skip_thought_signature_validator in base64.
NO_SIGNATURE = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="


@dataclass(slots=True)
class Field:
    holder: Json
    key: str

    def get(self) -> Any:
        return self.holder.get(self.key)

    def set(self, value: Any) -> None:
        self.holder[self.key] = value


@dataclass(slots=True, eq=False)
class Item:
    """`node` is the item's own JSON, and `message` the message that it belongs to, which may be the same."""

    kind: Literal["call", "result", "text", "other"]
    side: Side
    node: Any
    message: Any
    place: int = 0
    name: str = ""
    id_field: Field | None = None
    arguments: Field | None = None

    @property
    def id(self) -> str:
        field = self.id_field
        if not field:
            return ""
        value = field.holder.get(field.key)
        return "" if value is None else str(value)


class History(ABC):
    """`items` may be changed in place through their fields, or rearranged and given to `write`."""

    key: ClassVar[str]
    arguments_as_text: ClassVar[bool]
    needs_ids: ClassVar[bool]
    step_per_message: ClassVar[bool] = False
    others_may_precede_results: ClassVar[bool] = False
    reasoning_types: ClassVar[tuple[str, ...]] = ()  # Of the blocks or items that hold signed reasoning.
    signature_keys: ClassVar[tuple[str, ...]] = ()  # Of the fields that hold it, or a signature, in other items.

    def __init__(self, body: Json) -> None:
        self.body = body

    @cached_property
    def items(self) -> list[Item]:
        items: list[Item] = []
        for place, message in enumerate(self.body[self.key]):
            items += self.read(message, place)
        return items

    @property
    def uses_tools(self) -> bool:
        """Whether there is any call or result."""
        return any(item.kind in ("call", "result") for item in self.items)

    @property
    def ends_in_prefill(self) -> bool:
        """Whether the last words are the model's own. Its reply may then be only the rest of them."""
        return any(item.side == "model" and item.kind != "call" for item in self.items[-1:])

    @property
    def starts_elsewhere(self) -> bool:
        """Whether the provider keeps earlier turns, in which a result's call may stand."""
        return False

    @classmethod
    def is_reasoning(cls, node: Any) -> bool:
        return isinstance(node, dict) and type_of_block(node) in cls.reasoning_types

    @abstractmethod
    def read(self, message: Any, place: int) -> list[Item]: ...

    @abstractmethod
    def answer(self, call: Item, text: str) -> Item:
        """A new result for `call`."""

    @abstractmethod
    def as_text(self, result: Item, label: str) -> list[Item]:
        """All the content of `result`, as what a user says."""

    @abstractmethod
    def content(self, result: Item) -> Any: ...

    @abstractmethod
    def model_texts(self) -> Iterator[Field]:
        """The first text of each past reply."""

    def tool_names(self, item: Item) -> list[Field]:
        """The places where an item names a tool."""
        return [Field(item.node, "name")] if item.kind == "result" or item.arguments else []

    def namespace(self, call: Item) -> str:
        return jsonio.string(call.node, "namespace")

    def say(self, side: Side, text: str) -> Item:
        message = {"role": "assistant" if side == "model" else "user", "content": text}
        return Item("text", side, message, message)

    def gather(self, step: list[Item], results: list[Item]) -> bool:
        """Put a step, and its results, into the messages that the protocol wants. Returns whether it had to."""
        return False

    def write(self, items: list[Item]) -> None:
        self.body[self.key] = [item.node for item in items if item.node is item.message]

    def may_wait(self, call: Item) -> bool:
        """Whether the call's result may come in any later turn."""
        return False

    def chat_messages(self) -> list[Json]:
        """All messages, if the protocol is Chat Completions and each is an object."""
        return []

    def needs_no_call(self, result: Item) -> bool:
        """Whether the protocol takes this result even if it answers no call."""
        return False

    def chat_replies(self) -> list[Json]:
        """The assistant messages, if the protocol is Chat Completions."""
        return []

    def signature(self, call: Item) -> Field | None:
        """Where a call's thought signature goes. Asking may create the place."""
        return None

    def is_signed(self, call: Item) -> bool:
        return True

    def restore(self, call: Call) -> Item | None:
        """A lifted call, which the provider never stored, as an item to send."""
        return None

    def forget_stored_ids(self) -> int:
        """Take out the ids under which the provider would look for lifted calls. Returns how many there were."""
        return 0

    def forget_refused_ids(self) -> int:
        """The same for item ids that the provider would refuse or not find."""
        return 0

    def forget_unpaired_ids(self) -> int:
        """The same for those that tie an item to reasoning which is not there, or reasoning to such an item."""
        return 0


class BlockHistory(History):
    """For protocols whose messages are lists of blocks."""

    blocks_key: ClassVar[str]

    def gather(self, step: list[Item], results: list[Item]) -> bool:
        moved = False
        first_call = next(at for at, item in enumerate(step) if item.kind == "call")
        for group in (step[first_call:], results):
            home = min(group, key=lambda item: item.place).message if group else None
            for item in group:
                if item.message is not home:
                    item.node = self.block_of(item)
                    item.message = home
                    moved = True
        return moved

    def block_of(self, item: Item) -> Any:
        return item.node

    def write(self, items: list[Item]) -> None:
        messages = []
        for _, grouped in groupby(items, lambda item: id(item.message)):
            group = list(grouped)
            message = group[0].message
            whole = group[0].node is message
            if not whole:
                message = {**message, self.blocks_key: [item.node for item in group]}
            messages.append(message)
        self.body[self.key] = messages


def first_text(message: Json, key: str = "content") -> Iterator[Field]:
    """The first text in a message whose content is a string or a list of parts."""
    if isinstance(message.get(key), str):
        yield Field(message, key)
    for part in jsonio.objects(message.get(key)):
        if isinstance(part.get("text"), str) and not part.get("thought"):
            yield Field(part, "text")
            return


def type_of_block(block: Json) -> str:
    """Bedrock's blocks have no `type`, and one key."""
    return str(block.get("type", next(iter(block), "")))


def plain(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "" if content is None else jsonio.text(content)
