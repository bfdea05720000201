"""What a driver asks of the code that does its I/O."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import urljoin


@dataclass(slots=True)
class SendHead:
    """`headers` are the upstream's, as they were given. `changes` are to be made to them; None removes a header."""

    status: int
    headers: Mapping[str, str]
    changes: dict[str, str | None]


@dataclass
class SendData:
    """`data` is never empty."""

    data: bytes


class KeepAlive(SendData):
    """It is no part of the reply, so a recording leaves it out."""


@dataclass(slots=True)
class Abort:
    """Leave the upstream, and end the client's reply in a way that it cannot take for a clean end.

    With `after_fault`, bytes are lost and the client has had no error, so only a broken connection can tell it.
    """

    cause: str
    after_fault: bool = False


@dataclass(slots=True)
class AskAgain:
    """Send `body` to where the first request went. The client's reply stays open."""

    body: bytes

    def target(self, first: str) -> str:
        """The path and the query, given the first request's."""
        return first


@dataclass(slots=True)
class Question(AskAgain):
    """It asks the same server about itself, at a `path` relative to the first request's.

    The body of a successful reply goes to `answer`, and nothing of it to the client.
    """

    path: str
    answer: Callable[[bytes], None]

    def target(self, first: str) -> str:
        return urljoin(first, self.path)


type Command = SendHead | SendData | Abort | AskAgain
