"""What is worth asking a model again about, and what its next reply puts right."""

from dataclasses import dataclass, field
from enum import StrEnum

from toolmend.calls import Call, Tool


class Reason(StrEnum):
    """Each completes "the model was asked again after ..."."""

    INVALID_CALL = "a call that breaks its schema"
    UNREADABLE_CALL = "a call that cannot be read"
    UNKNOWN_TOOL = "a call to an unknown tool"
    EMPTY = "an empty reply"
    UNPARSED = "a reply that the server could not parse"
    NO_CALL = "a reply without the required call"
    LOOP = "a fifth identical call"


@dataclass(frozen=True)
class Setback:
    """`place` counts the reply's calls before this one. It is None if the client would get no call here.

    `tool` is the declared tool that was meant, and `call` is set if its arguments could be read. `name` and `written`
    are what the model wrote. `error` says why that cannot be read.
    """

    reason: Reason
    place: int | None = None
    tool: Tool | None = None
    call: Call | None = None
    name: str = ""
    written: str = ""
    error: str = ""

    @property
    def is_faulty_call(self) -> bool:
        return self.reason in (Reason.INVALID_CALL, Reason.UNREADABLE_CALL, Reason.UNKNOWN_TOOL)


@dataclass
class Corrections:
    """`replaced` has the calls that take each place. `added` and `text` go at the end of the reply."""

    replaced: dict[int, list[Call]] = field(default_factory=dict)
    added: list[Call] = field(default_factory=list)
    text: str = ""
