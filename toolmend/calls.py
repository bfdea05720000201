"""The words that every layer shares: tools, calls, and how a reply ended."""

import hashlib
import string
from dataclasses import dataclass
from enum import Enum
from typing import Any

_ALPHABET = string.ascii_letters + string.digits


@dataclass(frozen=True)
class Tool:
    """A tool as the client declared it. A freeform tool takes one string in place of an object."""

    name: str
    schema: Any = None
    namespace: str = ""
    freeform: bool = False
    description: Any = None


@dataclass(frozen=True)
class Conversion:
    """A value that was given the type which the schema asks for. `before` and `after` name types."""

    path: str
    before: str
    after: str


@dataclass(frozen=True)
class Fault:
    """One way in which arguments break a schema. `message` quotes the schema only, never the value."""

    path: str
    message: str
    lacks_value: bool = False  # A required member is absent, or null stands where it may not.


@dataclass(frozen=True)
class Call:
    """A call with typed arguments, what typing them changed, and how they still break the tool's schema."""

    tool: Tool
    arguments: dict[str, Any]
    id: str = ""
    conversions: tuple[Conversion, ...] = ()
    faults: tuple[Fault, ...] = ()
    argument_fixes: tuple[str, ...] = ()  # What was changed, besides types, to make it fit.


@dataclass(frozen=True)
class ToolConfig:
    """What a request lets the model call. `allowed` is None when the tool choice names no tools."""

    tools: tuple[Tool, ...] = ()
    allowed: frozenset[str] | None = None
    required: bool = False  # The tool choice demands a call.
    parallel: bool = True
    json_output: bool = False

    @property
    def may_call(self) -> bool:
        return bool(self.tools) and self.allowed != frozenset()


class Ending(Enum):
    NORMAL = "normal"  # The model stopped by itself.
    CUT = "cut"  # A token limit or a filter stopped it.
    BROKEN = "broken"  # The upstream failed, or the stream stopped with no end event.


class LimitExceeded(Exception):
    """A stated limit was passed. The message names it."""


def make_id(*seeds: object) -> str:
    """A call id that depends on `seeds` alone. Nine letters and digits suit every provider."""
    number = int.from_bytes(hashlib.sha256(ascii(seeds).encode()).digest())
    return "tm" + "".join(_ALPHABET[number // 62**at % 62] for at in range(7))


def is_our_id(call_id: str) -> bool:
    return len(call_id) == 9 and call_id.startswith("tm") and call_id.isalnum()
