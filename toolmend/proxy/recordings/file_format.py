"""What each format of recordings provides: reading what is whole, rewriting, and adding a flow at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mitmproxy import http
from mitmproxy.flow import Flow

from toolmend.proxy.recordings.recording import Recording, UnknownRecording


class Contents(NamedTuple):
    """The whole flows of a file, and what is wrong with each other part. A fault starts with the file's name."""

    flows: list[Flow]
    faults: list[str]


class CannotAppend(Exception):
    """The message says what is wrong with the file."""


class FileFormat(ABC):
    """An instance serves one file. `end` closes that file after each flow. Flows come redacted."""

    end = b""

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def read(self, data: bytes) -> Contents:
        """Damage costs only the flows that it touches."""

    @abstractmethod
    def rewritten(self, data: bytes, flows: list[Flow]) -> bytes:
        """An undamaged file with `flows` in place of its own, and with whatever else it held."""

    def start(self) -> bytes:
        """What a new file begins with."""
        return b""

    @abstractmethod
    def resume(self) -> bytes:
        """The file's last bytes, if they have to go before a flow can be added. Raises CannotAppend, or OSError."""

    @abstractmethod
    def encode(self, flow: Flow) -> bytes:
        """What comes next in the file. Nothing for a kind of flow that the format cannot hold."""

    def is_slow_to_encode(self, flow: Flow) -> bool:
        return False

    def written(self, flow: Flow) -> None:  # noqa: B027
        """The flow that was last encoded has reached the file. On a full disk it does not."""

    def _contents(self, kind: str, pieces: Iterable[Any], flow_from: Callable[[Any], Flow], *damage: str) -> Contents:
        """For a format that has a piece for each flow. `damage` is what is already known to be wrong."""
        flows = []
        faults = [*damage]
        for number, piece in enumerate(pieces, 1):
            try:
                flow = flow_from(piece)
                if isinstance(flow, http.HTTPFlow):
                    Recording.of(flow)
                flows.append(flow)
            except Exception as error:  # mitmproxy's readers raise whatever a damaged value leads to.
                faults.append(_fault(error, number))
        if not flows:
            faults = [f"cannot be read as {kind}: {fault}" for fault in faults[:1]]
        return Contents(flows, [f"{self.path}: {fault}" for fault in faults])


def _fault(error: Exception, number: int) -> str:
    if isinstance(error, UnknownRecording):
        return f"flow {number}: {error}"
    if "please update mitmproxy" in str(error):
        return f"flow {number} was saved by a later release of mitmproxy"
    return f"flow {number} is damaged or cut off"
