"""The file that traffic is recorded to. It holds only whole flows, and what it held before is never lost in vain."""

import logging
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from mitmproxy.flow import Flow

from toolmend.proxy import disk
from toolmend.proxy.recordings.file_format import CannotAppend
from toolmend.proxy.recordings.files import FORMATS
from toolmend.proxy.recordings.paths import SNIFFED_BYTES, certain_format_of, format_by_name
from toolmend.report import cause_of, printable

logger = logging.getLogger(__name__)

_MOST_QUEUED = 16


class Recorder:
    """Raises OSError, whose message is for the user. A file that is refused has not been changed.

    An older recording gives way only to the first flow, so a program that never gets as far as a request costs
    nothing. The name decides the format, unless the file is appended to.
    """

    def __init__(self, file: Path, *, append: bool) -> None:
        self._file = file
        self._format = FORMATS[format_by_name(file)](file)
        self._holds_older = False
        self._is_started = False
        self._is_ended = False
        self._thread = ThreadPoolExecutor(1)
        self._queued: deque[Future[None]] = deque()
        self._stream = disk.open_to_append(file)
        self._descriptor = self._stream.fileno()
        self._is_file = file.is_file()  # Not a pipe or a device.
        try:
            if self._is_file:
                self._claim(append)
        except (OSError, CannotAppend) as error:
            self._stream.close()
            cause = getattr(error, "strerror", None) or error
            raise OSError(printable(f"cannot {'append' if append else 'record'} to {file}: {cause}")) from None
        if not self._holds_older:
            disk.make_private(self._stream)
            self._write(b"")

    def _claim(self, append: bool) -> None:
        disk.lock(self._stream)
        with self._file.open("rb") as saved:
            start = saved.read(SNIFFED_BYTES)
        if not start:
            return
        found = certain_format_of(start)
        if not found:
            raise CannotAppend("it is not a recording; choose another name, or delete it")
        if append:
            self._format = FORMATS[found](self._file)
            self._is_started = True
            self._set_cut_flow_aside()
        else:
            self._holds_older = True

    def _set_cut_flow_aside(self) -> None:
        """mitmproxy would read nothing that comes after it."""
        cut = self._format.resume()
        if not self._format.end.startswith(cut):
            aside = Path(f"{self._file}.cut")
            disk.append(aside, cut)
            logger.warning("toolmend: %s", printable(f"{self._file}: its last flow was cut off, and is now in {aside}"))
        self._take_back(len(cut))

    def add(self, flow: Flow) -> None:
        """`flow` is a redacted copy. One that would hold up other streams goes to a thread, as do those behind it."""
        while self._queued and (self._queued[0].done() or len(self._queued) >= _MOST_QUEUED):
            self._queued.popleft().result()
        if self._queued or self._format.is_slow_to_encode(flow):
            self._queued.append(self._thread.submit(self._add, flow))
        else:
            self._add(flow)

    def _add(self, flow: Flow) -> None:
        try:
            data = self._format.encode(flow)
        except Exception as error:  # mitmproxy would log a traceback, whose message may quote the traffic.
            cause = cause_of(error)
            disk.log_once(f"a flow is left out of {self._file}, as it cannot be written in that format: {cause}")
            return
        if data and self._write(data):
            self._format.written(flow)

    def _write(self, data: bytes) -> bool:
        start = b"" if self._is_started else self._format.start()
        end = self._format.end if self._is_file else b""
        try:
            if self._holds_older:
                os.ftruncate(self._descriptor, 0)
                self._holds_older = False
                disk.make_private(self._stream)
            if self._is_ended:
                self._take_back(len(end))
                self._is_ended = False
            disk.write_whole(self._descriptor, start + data + end)
        except OSError as error:
            disk.log_failure(self._file, error)
            if data:
                self._write(b"")  # The end fits where it stood before.
            return False
        self._is_started = True
        self._is_ended = bool(end)
        return True

    def _take_back(self, size: int) -> None:
        if size:
            os.ftruncate(self._descriptor, os.lseek(self._descriptor, -size, os.SEEK_END))

    def close(self) -> None:
        self._thread.shutdown()
        if self._holds_older:
            logger.warning("toolmend: %s", printable(f"there was no flow to record, so {self._file} is as it was"))
        try:
            if not self._is_file:  # A pipe cannot take its end back, so it gets it only now.
                disk.write_whole(self._descriptor, self._format.end)
            self._stream.close()
        except OSError as error:  # A network file system may tell only now.
            disk.log_failure(self._file, error)
