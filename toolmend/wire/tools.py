"""The tools of a request, as each protocol's walker finds them."""

from dataclasses import dataclass
from enum import Enum, auto

from toolmend.jsonio import Json


class ToolKind(Enum):
    FUNCTION = auto()  # The client defines it and runs it.
    FIXED = auto()  # The client runs it, but its name and its input cannot be rewritten.
    HOSTED = auto()  # Only the provider could run it or deliver its call.


@dataclass(slots=True)
class ToolEntry:
    """`node` is the object that declares the tool. A hosted tool goes by the name of its type."""

    kind: ToolKind
    name: str
    node: Json
    namespace: str = ""


@dataclass(frozen=True)
class Declaration:
    """A tool's schema, in JSON Schema's spelling, and the place that a rewritten one takes.

    Gemini has two fields for it. `full_json_schema` says which this is, and `other_key` names the other.
    """

    name: str
    schema: Json
    holder: Json
    key: str
    full_json_schema: bool = False
    other_key: str = ""
    namespace: str = ""
