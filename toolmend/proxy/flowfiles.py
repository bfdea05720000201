"""Read and rewrite files of flows, in mitmproxy's format or as HAR."""

import json
import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from mitmproxy import http
from mitmproxy.flow import Flow
from mitmproxy.io import FlowReader, tnetstring

from toolmend.jsonio import Json
from toolmend.proxy import har
from toolmend.proxy.flowpaths import SUFFIXES as SUFFIXES
from toolmend.proxy.flowpaths import UnreadableFlows as UnreadableFlows
from toolmend.proxy.flowpaths import flow_files as flow_files
from toolmend.proxy.recording import Recording, UnknownRecording
from toolmend.proxy.redaction import redacted_copy
from toolmend.proxy.signin_pages import SignInPages
from toolmend.proxy.writers import har_entry
from toolmend.rules.provider import Provider


def read_flows(path: Path) -> list[http.HTTPFlow]:
    """The HTTP flows of a file or a folder. Raises UnreadableFlows."""
    return [flow for file in flow_files(path) for flow in FlowFile.read(file).http_flows]


@dataclass(frozen=True)
class FlowFile:
    """`archive` is the document of a HAR file, with an entry for each flow."""

    path: Path
    flows: list[Flow]
    archive: Json | None = None

    @property
    def http_flows(self) -> list[http.HTTPFlow]:
        return [flow for flow in self.flows if isinstance(flow, http.HTTPFlow)]

    @classmethod
    def read(cls, path: Path) -> "FlowFile":
        """Raises UnreadableFlows."""
        try:
            data = path.read_bytes()
        except OSError as error:
            raise UnreadableFlows(f"{path}: {error.strerror}") from None
        is_har = data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        flows: list[Flow] = []
        try:
            archive = json.loads(data) if is_har else None
            read = FlowReader(BytesIO(data)).stream() if archive is None else map(har.flow_from, _entries(archive))
            for flow in read:
                if isinstance(flow, http.HTTPFlow):
                    Recording.of(flow)
                flows.append(flow)
        except Exception as error:  # mitmproxy's readers raise whatever a damaged value leads to.
            raise UnreadableFlows(f"{path}: {_fault(error, len(flows) + 1, is_har)}") from None
        if not flows:
            raise UnreadableFlows(f"{path}: holds no flows")
        return cls(path, flows, archive)

    def save(self, providers: Iterable[Provider]) -> None:
        """Replace the file in one step with a private one, without credentials. Raises OSError."""
        pages, providers = SignInPages(), list(providers)
        safe = {flow: redacted_copy(flow, sign_in=pages.include(flow, providers)) for flow in self.http_flows}
        if self.archive:
            for entry, flow in zip(_entries(self.archive), safe.values(), strict=True):
                written = har_entry(flow, set())
                entry.update({key: written[key] for key in ("request", "response", har.EXTENSION) if key in written})
            data = json.dumps(self.archive, indent=4).encode()
        else:
            flows = (safe[flow] if isinstance(flow, http.HTTPFlow) else flow for flow in self.flows)
            data = b"".join(tnetstring.dumps(flow.get_state()) for flow in flows)
        _replace(self.path.resolve(), data)


def _entries(archive: Json) -> list[Json]:
    return list(archive["log"]["entries"])


def _fault(error: Exception, number: int, is_har: bool) -> str:
    if isinstance(error, UnknownRecording):
        return f"flow {number}: {error}"
    if "please update mitmproxy" in str(error):
        return f"flow {number} was saved by a later release of mitmproxy"
    if isinstance(error, json.JSONDecodeError):
        return f"cannot be read as HAR: {error}"
    return f"cannot be read as {'HAR' if is_har else 'saved flows'}: flow {number} is damaged or cut off"


def _replace(file: Path, data: bytes) -> None:
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=".toolmend-", suffix=".new")
    draft = Path(name)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
