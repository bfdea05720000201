"""What a scanner is told about the request, and how the request's side refuses a block."""

from collections.abc import Callable
from dataclasses import dataclass, field

from toolmend.calls import Call
from toolmend.rules.provider import FakeResults, Limits
from toolmend.scan.blocks import Block
from toolmend.scan.lexicon import Lexicon
from toolmend.scan.names import Names


class Refusal(Exception):
    """Why a well-formed block must stay text."""


@dataclass(frozen=True)
class Brief:
    """What to look for. `admit` turns a block into calls, given how many came before, or raises Refusal."""

    lexicon: Lexicon
    names: Names
    admit: Callable[[Block, int], list[Call]]
    limits: Limits
    fake_results: FakeResults = field(default_factory=FakeResults)
    draft_window: int = 0
