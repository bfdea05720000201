"""What a scanner is told about the request, and how the request's side refuses a block."""

from collections.abc import Callable
from dataclasses import dataclass, field

from toolmend.calls import Call
from toolmend.rules.provider import FakeResults, Limits
from toolmend.scan.blocks import CallBlock
from toolmend.scan.grammars.reading import Written
from toolmend.scan.markers import Markers
from toolmend.scan.tool_names import ToolNames


class NotLifted(Exception):
    """Why a well-formed block must stay text."""


class UnknownTool(NotLifted):
    def __init__(self, reason: str, call: Written) -> None:
        super().__init__(reason)
        self.call = call


@dataclass(frozen=True)
class ScanConfig:
    """What to look for. `admit` turns a block into calls, given how many came before, or raises NotLifted."""

    markers: Markers
    names: ToolNames
    admit: Callable[[CallBlock, int], list[Call]]
    limits: Limits
    fake_results: FakeResults = field(default_factory=FakeResults)
    is_the_users: Callable[[Call], bool] = lambda call: False  # Whether the call stands in the user's message.
    forced: str = ""  # The name of the one tool that the reply must call, if there is one.
