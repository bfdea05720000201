"""What is worth asking a model again about, and what its next reply puts right."""

from dataclasses import dataclass, field
from enum import StrEnum

from toolmend.calls import Call, Tool
from toolmend.jsonio import Json


class RetryReason(StrEnum):
    """Each completes "the model was asked again after ..."."""

    WRONG_SHAPE = "a call with a wrong shape or type"
    UNREADABLE_CALL = "a call that cannot be read"
    MISSING_ARGUMENT = "a call that lacks a required argument"
    UNKNOWN_TOOL = "a call to an unknown tool"
    OTHER_TOOL = "a call to another tool than the chosen one"
    EMPTY = "an empty reply"
    UNPARSED = "a reply that the server could not parse"
    NO_OUTPUT = "an answer that is not one JSON value"
    NO_CALL = "a reply without the required call"


_LEFT_TO_THE_MODEL = (RetryReason.MISSING_ARGUMENT, RetryReason.UNKNOWN_TOOL, RetryReason.OTHER_TOOL)


@dataclass(frozen=True)
class Defect:
    """`place` counts the reply's calls before this one. It is None if the client would get no call here.

    `tool` is the declared tool that was meant, and `arguments` are set if they could be read. `name` and `written`
    are what the model wrote. `error` tells the model what is wrong with that.
    """

    reason: RetryReason
    place: int | None = None
    tool: Tool | None = None
    arguments: Json | None = None
    name: str = ""
    written: str = ""
    error: str = ""

    @property
    def is_faulty_call(self) -> bool:
        return self.has_all_values or self.reason in _LEFT_TO_THE_MODEL

    @property
    def has_all_values(self) -> bool:
        """Whether only the call's form is wrong, so that the model has nothing left to decide."""
        return self.reason in (RetryReason.WRONG_SHAPE, RetryReason.UNREADABLE_CALL)


@dataclass
class Corrections:
    """`replaced` has the call that takes each place. `added` and `text` go at the end of the reply.

    `output` is the JSON that was asked for, which takes the place of the answer.
    """

    replaced: dict[int, Call] = field(default_factory=dict)
    added: list[Call] = field(default_factory=list)
    text: str = ""
    output: str = ""

    @property
    def calls(self) -> list[Call]:
        return [*self.replaced.values(), *self.added]
