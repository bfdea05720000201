"""How a flow is added to a file of each format, and how a file that is appended to is made ready for that."""

import json
import re
import textwrap
from io import BytesIO
from pathlib import Path

from mitmproxy import http
from mitmproxy.io import FlowReader

from toolmend.proxy.compat.savers import har_entry
from toolmend.proxy.recordings import salvage
from toolmend.proxy.recordings.appending import CannotAppend, Encoder
from toolmend.proxy.recordings.readable import layout, reading, writing, yaml_text
from toolmend.rules.source import RuleError, parse

_HAR_START = {"version": "1.2", "creator": {"name": "toolmend", "version": "1"}, "pages": [], "entries": []}
_HAR_END = b"\n]}}\n"


class ReadableEncoder(Encoder):
    def __init__(self) -> None:
        self._margin = ""

    def start(self) -> bytes:
        return layout.HEAD.encode()

    def resume(self, file: Path) -> bytes:
        data = file.read_bytes()
        text = data.decode(errors="surrogateescape")
        self._margin = layout.margin_of(text)
        starts = layout.starts_of_exchanges(text)
        if starts and _is_cut(file, text[starts[-1] :]):
            return text[starts[-1] :].encode(errors="surrogateescape")
        top_keys = re.findall(r"(?m)^\ufeff?([\w.{][^#\r\n]*)", text)
        if "\0" in text or not top_keys or top_keys[-1].strip() != "exchanges:":
            raise CannotAppend("it must be UTF-8, and end with its list of 'exchanges:', each starting with a dash")
        return b""

    def encode(self, saved: bytes) -> bytes:
        return "".join(writing.indented(writing.exchange(flow), self._margin) for flow in _flows(saved)).encode()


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


class HarEncoder(Encoder):
    """The file is whole JSON after each flow, which goes in before the closing brackets."""

    end = _HAR_END

    def __init__(self) -> None:
        self._has_entries = False

    def start(self) -> bytes:
        return json.dumps({"log": _HAR_START}).encode().removesuffix(b"]}}")

    def resume(self, file: Path) -> bytes:
        data = file.read_bytes()
        if not data.startswith(self.start()):
            raise CannotAppend("it is a HAR file that --record did not write, or that has been rewritten")
        entries = list(salvage.har_entries(data))
        self._has_entries = bool(entries)
        whole = self.start() + b",".join(map(_har_text, entries))
        if not data.startswith(whole):
            raise CannotAppend("it is a HAR file that has been edited")
        return data[len(whole) :]

    def encode(self, saved: bytes) -> bytes:
        separator = b"," if self._has_entries else b""
        return b"".join(separator + _har_text(har_entry(flow, set())) for flow in _flows(saved))

    def written(self) -> None:
        self._has_entries = True


def _har_text(entry: object) -> bytes:
    return b"\n" + textwrap.indent(json.dumps(entry, indent=4), "    ").encode()


def _flows(saved: bytes) -> list[http.HTTPFlow]:
    return [flow for flow in FlowReader(BytesIO(saved)).stream() if isinstance(flow, http.HTTPFlow)]
