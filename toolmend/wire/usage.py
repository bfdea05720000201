"""The tokens that a reply took, under whatever names its protocol counts them."""

import re
from dataclasses import astuple, dataclass
from functools import cached_property

from toolmend import jsonio
from toolmend.jsonio import Json

# Events may wrap the counts: Responses and Code Assist, Anthropic's first event, Bedrock's last, and Groq.
_WRAPPERS = ("response", "message", "metadata", "x_groq")


@dataclass(frozen=True)
class Usage:
    """`input` includes `cached` and `cache_writes`, and `output` includes `reasoning`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    reasoning: int = 0
    cache_writes: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class UsageKeys:
    """One protocol's names for its counts. Without a `holder`, they stand in the event itself.

    Those under `input` add up, as do those under `output`. Those under `cached` or `cache_writes` are synonyms.
    """

    input: tuple[str, ...] = ("input_tokens",)
    output: tuple[str, ...] = ("output_tokens",)
    total: str = "total_tokens"
    reasoning: str = "reasoning_tokens"
    cached: tuple[str, ...] = ("cached_tokens",)
    cache_writes: tuple[str, ...] = ("cache_write_tokens",)
    holder: str = "usage"

    def counts_in(self, event: Json) -> Json:
        """The object that has an event's counts, or an empty one. Moonshot puts it in the choice."""
        if not self.holder:
            return event
        places = (event, *jsonio.objects(event.get("choices"))[:1], *(jsonio.child(event, key) for key in _WRAPPERS))
        return next(filter(None, (jsonio.child(each, self.holder) for each in places)), {})

    def search(self, text: bytes | bytearray) -> Json:
        """The last of each count that `input` and `output` need, in JSON text that need not be whole."""
        return {key.decode(): int(value) for key, value in self._pattern.findall(text)}

    def read(self, counts: Json) -> Usage:
        details = [each for each in counts.values() if isinstance(each, dict)]

        def detail(*synonyms: str) -> int:
            return max(count(holder, key) for holder in (counts, *details) for key in synonyms)

        given = sum(count(counts, key) for key in self.input)
        output = sum(count(counts, key) for key in self.output)
        if given:  # xAI and Google's Chat endpoint count reasoning in the total only.
            output = max(output, count(counts, self.total) - given)
        return Usage(given, output, detail(*self.cached), detail(self.reasoning), detail(*self.cache_writes))

    def add_output(self, event: Json, more: Usage) -> None:
        """Count another reply's output in this event too."""
        counts = self.counts_in(event)
        apart = more.reasoning if self.reasoning in self.output else 0
        added = {self.output[0]: more.output - apart, self.reasoning: apart}
        if self.total in counts:
            added[self.total] = more.output
        counts |= {key: count(counts, key) + tokens for key, tokens in added.items() if tokens}

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        keys = "|".join((*self.input, *self.output, self.total))
        return re.compile(rb'"(%s)"\s*:\s*(\d{1,12})\s*[,}]' % keys.encode())


def count(holder: Json, key: str) -> int:
    """The whole number under `key`, or 0."""
    value = holder.get(key)
    return value if type(value) is int and value > 0 else 0
