"""Read and rewrite files of flows, in the readable form, in mitmproxy's format or as HAR."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mitmproxy import http
from mitmproxy.flow import Flow

from toolmend.proxy.disk import replace_file
from toolmend.proxy.recordings.file_format import FileFormat
from toolmend.proxy.recordings.har import HarFormat
from toolmend.proxy.recordings.mitm import MitmFormat
from toolmend.proxy.recordings.paths import Format, UnreadableFlows, format_by_name, format_of
from toolmend.proxy.recordings.readable.file import ReadableFormat
from toolmend.proxy.recordings.redaction import redacted_copy
from toolmend.proxy.recordings.signin_pages import SignInPages
from toolmend.rules.provider import Provider

FORMATS: dict[Format, type[FileFormat]] = {
    Format.MITMPROXY: MitmFormat,
    Format.HAR: HarFormat,
    Format.READABLE: ReadableFormat,
}


@dataclass(frozen=True)
class FlowFile:
    """`damage` names the file and what was left out of `flows`, and is empty if that is nothing."""

    path: Path
    format: Format
    data: bytes
    flows: list[Flow]
    damage: str = ""

    @property
    def http_flows(self) -> list[http.HTTPFlow]:
        return [flow for flow in self.flows if isinstance(flow, http.HTTPFlow)]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises UnreadableFlows if not one flow can be read."""
        try:
            data = path.read_bytes()
        except OSError as error:
            raise UnreadableFlows(f"{path}: {error.strerror}") from None
        return cls.parse(path, data)

    @classmethod
    def parse(cls, path: Path, data: bytes) -> Self:
        found = format_of(data) or _likeliest_format(path, data)
        flows, faults = FORMATS[found](path).read(data)
        damage = "".join(faults[:1])
        if len(faults) > 1:
            damage += f", and {len(faults) - 1} more cannot be read"
        if not flows:
            raise UnreadableFlows(damage or f"{path}: holds no flows")
        return cls(path, found, data, flows, damage)

    def redacted(self, providers: Iterable[Provider]) -> dict[http.HTTPFlow, http.HTTPFlow]:
        """Each HTTP flow's copy without credentials."""
        pages = SignInPages()
        providers = list(providers)
        return {flow: redacted_copy(flow, sign_in=pages.include(flow, providers)) for flow in self.http_flows}

    def save(self, providers: Iterable[Provider]) -> None:
        """Replace the file in one step with a private one, without credentials. Raises OSError."""
        safe = self.redacted(providers)
        flows = [safe[flow] if isinstance(flow, http.HTTPFlow) else flow for flow in self.flows]
        replace_file(self.path.resolve(), FORMATS[self.format](self.path).rewritten(self.data, flows))


def _likeliest_format(path: Path, data: bytes) -> Format:
    """For a file whose start shows none. Its reader will say what is wrong."""
    if data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return Format.HAR
    if format_by_name(path) is Format.READABLE:
        return Format.READABLE
    return Format.MITMPROXY
