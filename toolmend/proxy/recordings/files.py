"""Read and rewrite files of flows, in the readable form, in mitmproxy's format or as HAR."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, Self

from mitmproxy import http
from mitmproxy.flow import Flow
from mitmproxy.io import FlowReader

from toolmend.jsonio import Json
from toolmend.proxy.compat.misc import serialized
from toolmend.proxy.compat.savers import har_entry
from toolmend.proxy.disk import replace_file
from toolmend.proxy.recordings import har, salvage
from toolmend.proxy.recordings.paths import Format, UnreadableFlows, flow_files, format_by_name, format_of
from toolmend.proxy.recordings.readable import reading, writing
from toolmend.proxy.recordings.recording import Recording, UnknownRecording
from toolmend.proxy.recordings.redaction import redacted_copy
from toolmend.proxy.recordings.signin_pages import SignInPages
from toolmend.rules.provider import Provider
from toolmend.rules.source import RuleError


def read_flows(path: Path) -> list[http.HTTPFlow]:
    """The HTTP flows of a file or a folder. Raises UnreadableFlows, also for a file that is damaged in part."""
    flows = []
    for file in map(FlowFile.read, flow_files(path)):
        if file.damage:
            raise UnreadableFlows(file.damage)
        flows += file.http_flows
    return flows


@dataclass(frozen=True)
class FlowFile:
    """`archive` is the document of a HAR file, with an entry for each flow.

    `damage` names the file and what was left out of `flows`, and is empty if that is nothing.
    """

    path: Path
    format: Format
    flows: list[Flow]
    archive: Json | None = None
    damage: str = ""

    @property
    def http_flows(self) -> list[http.HTTPFlow]:
        return [flow for flow in self.flows if isinstance(flow, http.HTTPFlow)]

    @classmethod
    def read(cls, path: Path) -> "FlowFile":
        """Raises UnreadableFlows if not one flow can be read."""
        try:
            data = path.read_bytes()
        except OSError as error:
            raise UnreadableFlows(f"{path}: {error.strerror}") from None
        return cls.parse(path, data)

    @classmethod
    def parse(cls, path: Path, data: bytes) -> "FlowFile":
        """The content decides the format. The name only decides how to word the fault of a file that has none."""
        found = format_of(data)
        if not found and data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            found = Format.HAR
        if found is Format.READABLE or (not found and format_by_name(path) is Format.READABLE):
            return cls._readable(path, data)
        if found is not Format.HAR:
            flows, faults = _load(salvage.saved_flows(data), _saved_flow)
            return cls._of(path, Format.MITMPROXY, flows, faults)
        try:
            archive = json.loads(data)
            entries = _entries(archive)
        except (ValueError, RecursionError) as error:
            flows, faults = _load(salvage.har_entries(data), har.flow_from)
            return cls._of(path, Format.HAR, flows, [f"its JSON is damaged or cut off: {error}", *faults])
        except (KeyError, TypeError):
            raise UnreadableFlows(f"{path}: cannot be read as HAR: it has no list of entries") from None
        flows, faults = _load(entries, har.flow_from)
        return cls._of(path, Format.HAR, flows, faults, archive)

    @classmethod
    def _readable(cls, path: Path, data: bytes) -> Self:
        try:
            found = reading.read(path, data)
        except RuleError as error:
            raise UnreadableFlows(str(error)) from None
        damage = ""
        if found.faults:
            damage = str(found.faults[0]) + _and_more(len(found.faults) - 1)
        if not found.flows:
            raise UnreadableFlows(damage or f"{path}: holds no flows")
        return cls(path, Format.READABLE, [*found.flows], damage=damage)

    @classmethod
    def _of(cls, path: Path, kind: Format, flows: list[Flow], faults: list[str], archive: Json | None = None) -> Self:
        if not flows and faults:
            raise UnreadableFlows(f"{path}: cannot be read as {kind.value}: {faults[0]}")
        if not flows:
            raise UnreadableFlows(f"{path}: holds no flows")
        damage = f"{path}: {faults[0]}{_and_more(len(faults) - 1)}" if faults else ""
        return cls(path, kind, flows, archive, damage)

    def redacted(self, providers: Iterable[Provider]) -> dict[http.HTTPFlow, http.HTTPFlow]:
        """Each HTTP flow's copy without credentials."""
        pages = SignInPages()
        providers = list(providers)
        return {flow: redacted_copy(flow, sign_in=pages.include(flow, providers)) for flow in self.http_flows}

    def save(self, providers: Iterable[Provider]) -> None:
        """Replace the file in one step with a private one, without credentials. Raises OSError."""
        safe = self.redacted(providers)
        if self.format is Format.READABLE:
            data = writing.document(safe.values()).encode()
        elif self.archive:
            for entry, flow in zip(_entries(self.archive), safe.values(), strict=True):
                written = har_entry(flow, set())
                entry.update({key: written[key] for key in ("request", "response", har.EXTENSION) if key in written})
            data = json.dumps(self.archive, indent=4).encode()
        else:
            flows = (safe[flow] if isinstance(flow, http.HTTPFlow) else flow for flow in self.flows)
            data = b"".join(map(serialized, flows))
        replace_file(self.path.resolve(), data)


def _and_more(faults: int) -> str:
    return f", and {faults} more cannot be read" if faults else ""


def _entries(archive: Json) -> list[Json]:
    return list(archive["log"]["entries"])


def _load(pieces: Iterable[Any], flow_from: Callable[[Any], Flow]) -> tuple[list[Flow], list[str]]:
    """The flows, and what is wrong with each piece that gives none."""
    flows = []
    faults = []
    for number, piece in enumerate(pieces, 1):
        try:
            flow = flow_from(piece)
            if isinstance(flow, http.HTTPFlow):
                Recording.of(flow)
            flows.append(flow)
        except Exception as error:  # mitmproxy's readers raise whatever a damaged value leads to.
            faults.append(_fault(error, number))
    return flows, faults


def _saved_flow(data: bytes) -> Flow:
    (flow,) = FlowReader(BytesIO(data)).stream()
    return flow


def _fault(error: Exception, number: int) -> str:
    if isinstance(error, UnknownRecording):
        return f"flow {number}: {error}"
    if "please update mitmproxy" in str(error):
        return f"flow {number} was saved by a later release of mitmproxy"
    return f"flow {number} is damaged or cut off"
