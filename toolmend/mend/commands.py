"""What a driver asks of the code that does its I/O."""

from collections.abc import Mapping
from dataclasses import dataclass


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


type Command = SendHead | SendData | Abort | AskAgain
