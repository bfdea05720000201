"""The readable form as a file: YAML with a list of exchanges, to whose end each new one is added."""

import re
from pathlib import Path

from mitmproxy import http
from mitmproxy.flow import Flow

from toolmend.proxy.recordings.file_format import CannotAppend, Contents, FileFormat
from toolmend.proxy.recordings.readable import comments, layout, reading, writing, yaml_text
from toolmend.rules.source import RuleError, parse


class ReadableFormat(FileFormat):
    _margin = ""

    def read(self, data: bytes) -> Contents:
        try:
            return reading.read(self.path, data)
        except RuleError as error:
            return Contents([], [str(error)])

    def rewritten(self, data: bytes, flows: list[Flow]) -> bytes:
        text = writing.document(flow for flow in flows if isinstance(flow, http.HTTPFlow))
        return comments.carried_over(reading.text_of(self.path, data), text).encode()

    def start(self) -> bytes:
        return layout.HEAD.encode()

    def resume(self) -> bytes:
        text = self.path.read_bytes().decode(errors="surrogateescape")
        self._margin = layout.margin_of(text)
        starts = layout.starts_of_exchanges(text)
        if starts and _is_cut(self.path, text[starts[-1] :]):
            return text[starts[-1] :].encode(errors="surrogateescape")
        top_keys = re.findall(r"(?m)^\ufeff?([\w.{][^#\r\n]*)", text)
        if "\0" in text or not top_keys or top_keys[-1].strip() != "exchanges:":
            raise CannotAppend("it must be UTF-8, and end with its list of 'exchanges:', each starting with a dash")
        return b""

    def encode(self, flow: Flow) -> bytes:
        if not isinstance(flow, http.HTTPFlow):
            return b""
        return writing.indented(writing.exchange(flow), self._margin).encode()


def _is_cut(file: Path, exchange: str) -> bool:
    """One that was written by hand has no mark at its end, and never counts as cut."""
    first_line = "- recorded: true\n"
    if not first_line.startswith(exchange.lstrip(" ").replace("\r", "")[: len(first_line)]):
        return False
    try:
        (entry,) = parse(file, exchange, yaml_text.load)
    except RuleError:
        return "end: true" not in exchange
    return not isinstance(entry, dict) or reading.is_cut(entry)
