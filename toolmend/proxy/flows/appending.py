"""Add to recordings and report files, on a disk that may fill up, or after a crash."""

import logging
import os
import stat
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

from toolmend.proxy.flows import salvage
from toolmend.report import printable

logger = logging.getLogger(__name__)

PRIVATE = 0o600


def log_failure(file: object, error: OSError) -> None:
    """Once for each file and cause."""
    _log_once(f"cannot write to {file}: {error.strerror}; traffic goes on, and what cannot be written is left out")


@lru_cache(maxsize=256)
def _log_once(message: str) -> None:
    logger.error("toolmend: %s", printable(message))


def append(file: Path, data: bytes) -> None:
    """All of it or nothing. A new file is private. Raises OSError."""
    with open(file, "ab", opener=lambda name, flags: os.open(name, flags, PRIVATE)) as stream:
        _write_whole(stream.fileno(), data)


def make_private(stream: IO[bytes]) -> None:
    """Only a file that was just created or emptied: not a device, nor one that is appended to."""
    with suppress(OSError):
        status = os.fstat(stream.fileno())
        if stat.S_ISREG(status.st_mode) and not status.st_size:
            os.chmod(stream.name, PRIVATE)


def _write_whole(descriptor: int, data: bytes) -> None:
    written = 0
    try:
        while written < len(data):
            written += os.write(descriptor, memoryview(data)[written:])
    except OSError:
        if written:
            with suppress(OSError):  # A pipe cannot take anything back.
                os.ftruncate(descriptor, os.lseek(descriptor, -written, os.SEEK_CUR))
        raise


def end_last_line(file: Path) -> None:
    """Else a line that was cut off would spoil the next one."""
    if file.is_file():
        with suppress(OSError), file.open("rb") as stream:  # An empty file has no last byte to seek.
            stream.seek(-1, os.SEEK_END)
            if stream.read(1) != b"\n":
                append(file, b"\n")


class RecordingStream:
    """Stands for the file that mitmproxy streams flows to, each in one write. It holds only whole flows."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.name = stream.name
        if "a" in stream.mode and Path(stream.name).is_file():
            with suppress(OSError):  # Our readers find the flows after a cut one anyway.
                self._set_cut_flow_aside()

    def _set_cut_flow_aside(self) -> None:
        """mitmproxy would read nothing that comes after it."""
        with open(self.name, "rb") as saved:
            cut = salvage.cut_last_flow(saved)
            size = saved.tell()
        if cut:
            aside = Path(f"{self.name}.cut")
            append(aside, cut)
            os.ftruncate(self.fileno(), size - len(cut))
            logger.warning("toolmend: %s", printable(f"{self.name}: its last flow was cut off, and is now in {aside}"))

    def write(self, flow: bytes) -> None:
        try:
            _write_whole(self.fileno(), flow)
        except OSError as error:
            log_failure(self.name, error)

    def fileno(self) -> int:
        return self._stream.fileno()

    def flush(self) -> None:
        """Nothing is buffered."""

    def close(self) -> None:
        try:
            self._stream.close()
        except OSError as error:  # A network file system may tell only now.
            log_failure(self.name, error)
