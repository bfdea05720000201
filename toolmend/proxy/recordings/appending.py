"""Add to recordings and report files, on a disk that may fill up, or after a crash."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import IO

from toolmend.proxy.disk import append, log_failure, log_once, write_whole
from toolmend.proxy.recordings import salvage
from toolmend.proxy.recordings.paths import SNIFFED_BYTES, Format, format_by_name, format_of
from toolmend.report import cause_of, printable

logger = logging.getLogger(__name__)
_refusals = logging.getLogger(f"{__name__}.refusals")  # Unlike a full disk, these stop `toolmend run` from starting.


class CannotAppend(Exception):
    """The message says what is wrong with the file."""


class Encoder:
    """mitmproxy's own format, and the base of the others. `end` closes the file after each flow."""

    end = b""

    def start(self) -> bytes:
        """What a new file begins with."""
        return b""

    def resume(self, file: Path) -> bytes:
        """The file's last bytes, if they have to go before a flow can be added. Raises CannotAppend, or OSError."""
        with file.open("rb") as saved:
            return salvage.cut_last_flow(saved)

    def encode(self, saved: bytes) -> bytes:
        """`saved` is one redacted flow in mitmproxy's format."""
        return saved

    def written(self) -> None:
        """The last flow has reached the file."""


def _encoder_for(file: Path, is_new: bool) -> Encoder:
    found = None
    if not is_new:
        with suppress(OSError), file.open("rb") as saved:
            found = format_of(saved.read(SNIFFED_BYTES))
    found = found or format_by_name(file)
    if found is Format.MITMPROXY:
        return Encoder()
    from toolmend.proxy.recordings import encoders

    return encoders.HarEncoder() if found is Format.HAR else encoders.ReadableEncoder()


class RecordingStream:
    """Stands for the file that mitmproxy streams flows to, each in one write. It holds only whole flows.

    A new file's name decides its format, and an old one's content.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.name = stream.name
        file = Path(stream.name)
        self._is_file = file.is_file()
        self._is_new = not self._is_file or not os.fstat(self.fileno()).st_size
        self._encoder = _encoder_for(file, self._is_new)
        self._is_ended = False
        self._is_refused = False
        try:
            if not self._is_new:
                self._set_cut_flow_aside(file)
        except CannotAppend as error:
            self._is_refused = True
            _refusals.error("toolmend: %s", printable(f"cannot append to {file}: {error}"))
        except OSError as error:
            # Our readers find the flows after a cut one, except in HAR.
            self._is_refused = bool(self._encoder.end)
            log_failure(self.name, error)
        self._add(b"")

    def _set_cut_flow_aside(self, file: Path) -> None:
        """mitmproxy would read nothing that comes after it."""
        cut = self._encoder.resume(file)
        if not self._encoder.end.startswith(cut):
            aside = Path(f"{self.name}.cut")
            append(aside, cut)
            logger.warning("toolmend: %s", printable(f"{self.name}: its last flow was cut off, and is now in {aside}"))
        self._take_back(len(cut))

    def write(self, flow: bytes) -> None:
        try:
            data = self._encoder.encode(flow)
        except Exception as error:  # mitmproxy would log a traceback, whose message may quote the traffic.
            log_once(f"a flow is left out of {self.name}, as it cannot be written in that format: {cause_of(error)}")
            return
        if data and self._add(data):
            self._encoder.written()

    def _add(self, data: bytes) -> bool:
        if self._is_refused:
            return False
        end = self._encoder.end if self._is_file else b""
        try:
            if self._is_ended:
                self._take_back(len(end))
                self._is_ended = False
            write_whole(self.fileno(), self._encoder.start() * self._is_new + data + end)
        except OSError as error:
            log_failure(self.name, error)
            if data:
                self._add(b"")  # The end fits where it stood before.
            return False
        self._is_new = False
        self._is_ended = bool(end)
        return True

    def _take_back(self, size: int) -> None:
        if size:
            os.ftruncate(self.fileno(), os.lseek(self.fileno(), -size, os.SEEK_END))

    def fileno(self) -> int:
        return self._stream.fileno()

    def flush(self) -> None:
        """Nothing is buffered."""

    def close(self) -> None:
        try:
            if not self._is_file:  # A pipe cannot take its end back, so it gets it only now.
                write_whole(self.fileno(), self._encoder.end)
            self._stream.close()
        except OSError as error:  # A network file system may tell only now.
            log_failure(self.name, error)
