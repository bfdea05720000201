"""The readable form as a file: YAML with a list of exchanges, to whose end each new one is added."""

import re
from contextlib import suppress
from pathlib import Path

from mitmproxy import http
from mitmproxy.flow import Flow

from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.file_format import CannotAppend, Contents, FileFormat
from toolmend.proxy.recordings.readable import comments, layout, reading, writing, yaml_text, yaml_values
from toolmend.proxy.recordings.recording import Recording, UnknownRecording
from toolmend.rules.source import RuleError, parse

_BYTES_IN_TEN_MILLISECONDS = 200_000


class ReadableFormat(FileFormat):
    """A file keeps its version when it is appended to or rewritten."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._margin = ""
        self._version = layout.VERSION
        self._writer = writing.Writer()
        self._is_written = False

    def read(self, data: bytes) -> Contents:
        try:
            return reading.read(self.path, data)
        except RuleError as error:
            return Contents([], [str(error)])

    def rewritten(self, data: bytes, flows: list[Flow]) -> bytes:
        old = reading.text_of(self.path, data)
        new = writing.document((flow for flow in flows if isinstance(flow, http.HTTPFlow)), layout.version_of(old))
        return comments.carried_over(old, new).encode()

    def start(self) -> bytes:
        return layout.head().encode()

    def resume(self) -> bytes:
        text = self.path.read_bytes().decode(errors="surrogateescape")
        self._margin = layout.margin_of(text)
        self._version = layout.version_of(text)
        if self._version > layout.VERSION:
            raise CannotAppend("it was saved by a later release of toolmend")
        starts = layout.starts_of_exchanges(text)
        if starts and _is_cut(self.path, text[starts[-1] :]):
            return text[starts[-1] :].encode(errors="surrogateescape")
        top_keys = re.findall(r"(?m)^\ufeff?([\w.{][^#\r\n]*)", text)
        if "\0" in text or not top_keys or top_keys[-1].strip() != "exchanges:":
            raise CannotAppend("it must be UTF-8, and end with its list of 'exchanges:', each starting with a dash")
        return b""

    def encode(self, flow: Flow) -> bytes:
        if not isinstance(flow, http.HTTPFlow) or flow.websocket:
            return b""
        if not self._is_written:  # No exchange may be based on one that the file lacks.
            self._writer = writing.Writer(self._version)
        self._is_written = False
        return yaml_text.indented(self._writer.exchange(flow), self._margin).encode()

    def is_slow_to_encode(self, flow: Flow) -> bool:
        if not isinstance(flow, http.HTTPFlow):
            return False
        bodies = [body_of(flow.request), body_of(flow.response)]
        with suppress(UnknownRecording):  # `encode` reports it.
            if recording := Recording.of(flow):
                bodies += [each.body for each in recording.attempts]
        return sum(map(len, bodies)) > _BYTES_IN_TEN_MILLISECONDS

    def written(self, flow: Flow) -> None:
        self._is_written = True


def _is_cut(file: Path, exchange: str) -> bool:
    """One that was written by hand has no mark at its end, and never counts as cut."""
    first_line = "- recorded: true\n"
    if not first_line.startswith(exchange.lstrip(" ").replace("\r", "")[: len(first_line)]):
        return False
    try:
        (entry,) = parse(file, exchange, yaml_values.load)
    except RuleError:
        return "end: true" not in exchange
    return not isinstance(entry, dict) or reading.is_cut(entry)
