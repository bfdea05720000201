"""What asking a model again needs to know of a protocol. The defaults suit one that has no output constraint."""

from typing import ClassVar

from toolmend.jsonio import Json
from toolmend.wire.history import History, Side


class RetrySupport:
    answer_key: ClassVar[str] = "content"  # Where a whole reply has what the model said.

    # The request

    def wants_several(self, body: Json) -> bool:
        """Whether it asks for more than one choice."""
        return False

    def is_stored(self, body: Json) -> bool:
        """Whether the provider keeps the reply for later turns, where a corrected one would not match it."""
        return False

    def constrain(self, body: Json, schema: Json) -> bool:
        """Ask for output that fits `schema`. Returns whether the protocol can."""
        return False

    def add_turn(self, history: History, side: Side, text: str) -> None:
        history.body[history.key].append(history.say(side, text).message)

    # The events of a reply. A whole reply is one event.

    def is_answer(self, document: Json) -> bool:
        """Whether a whole reply is a model's answer, and not such a thing as a count of tokens."""
        return self.answer_key in document

    def has_other_output(self, event: Json) -> bool:
        """Whether it has more than text, reasoning and function calls: a refusal, media, or a hosted tool's work."""
        return False

    def normal_end(self, first_event: Json) -> Json | None:
        """The event that ends a stream in place of its error, if a single one can."""
        return None


def is_several(count: object) -> bool:
    return isinstance(count, int) and count > 1
