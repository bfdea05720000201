"""Mend saved flows again, offline, and compare the result with what was saved."""

from dataclasses import dataclass
from pathlib import Path

from mitmproxy import exceptions, http, io
from mitmproxy.flow import Flow

from toolmend.mend.mender import Mender
from toolmend.proxy import redaction
from toolmend.proxy.recording import REPORT_KEY
from toolmend.proxy.traffic import Traffic


class UnreadableFlows(Exception):
    pass


@dataclass(frozen=True)
class Replayed:
    """`differs` names what came out otherwise than it was saved: the request, the reply, both or neither."""

    url: str
    differs: tuple[str, ...]
    repairs: int


def replay(file: Path, mender: Mender, *, update: bool = False) -> list[Replayed]:
    """One result for each LLM exchange in `file`. With `update`, the file then holds today's results."""
    results = []
    try:
        with file.open("rb") as stream:
            flows = list(io.FlowReader(stream).stream())
        exchanges = [flow for flow in flows if isinstance(flow, http.HTTPFlow)]
        for flow in exchanges:
            before = _bodies(flow)
            if flow.request.method == "POST" and (traffic := Traffic.begin(flow, mender, keep=True)):
                traffic.end(flow)
                report = traffic.exchange.report
                flow.metadata[REPORT_KEY] = report.to_json()
                differs = tuple(side for side, body in _bodies(flow).items() if body != before[side])
                results.append(
                    Replayed(
                        flow.request.pretty_host + flow.request.path.partition("?")[0], differs, len(report.repairs)
                    )
                )
        if not results:
            raise UnreadableFlows(f"{file}: holds no LLM exchange")
        if update and any(each.differs for each in results):
            _save(file, flows, exchanges)
    except OSError as error:
        raise UnreadableFlows(f"{file}: {error.strerror}") from None
    except (exceptions.FlowReadException, ValueError, TypeError, KeyError) as error:
        raise UnreadableFlows(f"{file}: cannot be read as saved flows: {error}") from None
    return results


def _bodies(flow: http.HTTPFlow) -> dict[str, bytes | None]:
    return {
        "request": flow.request.get_content(strict=False),
        "reply": flow.response.get_content(strict=False) if flow.response else None,
    }


def _save(file: Path, flows: list[Flow], exchanges: list[http.HTTPFlow]) -> None:
    for each in exchanges:
        redaction.redact_flow(each)
    draft = file.with_name(file.name + ".new")
    with draft.open("wb") as stream:
        writer = io.FlowWriter(stream)
        for flow in flows:
            writer.add(flow)
    draft.replace(file)
