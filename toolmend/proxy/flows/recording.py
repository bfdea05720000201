"""What a saved flow keeps beside the repaired traffic: the traffic as it was, so that it can be mended again."""

from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from mitmproxy import http

REPORT_KEY = "toolmend"
RECORDING_KEY = "toolmend_recording"
VERSION = 2

# A reply is broken if the upstream gave up on it, and abandoned if the client or the proxy did.
Outcome = Literal["whole", "broken", "abandoned"]


class UnknownRecording(ValueError):
    """A recording that cannot be mended again."""


@dataclass(frozen=True)
class Recording:
    """Both bodies are decoded. `reply` holds the upstream's chunks, and is None if the saved body is the upstream's.

    `status` and `content_type` are the upstream's. A reply that was streamed has no `status`, since it could not be
    changed. `failure` says why the reply could not be read beyond its chunks. `gateway_path` or `sign_in_path` is
    the path that the client asked for. `provider` names the rules, if an option chose them and not the host.
    """

    request: bytes
    reply: list[bytes] | None = None
    status: int | None = None
    content_type: str | None = None
    ending: Outcome = "whole"
    gateway_path: str = ""
    provider: str = ""
    failure: str = ""
    sign_in_path: str = ""

    def save(self, flow: http.HTTPFlow) -> None:
        flow.metadata[RECORDING_KEY] = {"version": VERSION, **vars(self)}

    @classmethod
    def of(cls, flow: http.HTTPFlow) -> "Recording | None":
        """Raises UnknownRecording for a format that this release does not know."""
        saved = flow.metadata.get(RECORDING_KEY)
        if saved is None:
            return None
        version = saved.get("version") if isinstance(saved, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise UnknownRecording(
                f"the flow was saved by a later release of toolmend (format {version}; this one reads up to {VERSION})"
            )
        if version in (1, VERSION):
            saved = vars(cls(b"", ending="abandoned" if flow.error else "whole")) | {"request": None} | saved
        if version not in (1, VERSION) or not _is_sound(saved):
            raise UnknownRecording(f"the flow's {RECORDING_KEY} is damaged")
        return cls(**{each.name: saved[each.name] for each in fields(cls)})


def came_by(flow: http.HTTPFlow, way: Literal["gateway", "sign_in"]) -> bool:
    """What a recording says of its flow, which the flow's URL may not show."""
    saved = flow.metadata.get(RECORDING_KEY)
    return isinstance(saved, dict) and bool(saved.get(f"{way}_path"))


def _is_sound(saved: dict[str, Any]) -> bool:
    match saved:
        case {
            "request": bytes(),
            "reply": list() | None as reply,
            "status": int() | None,
            "content_type": str() | None,
            "ending": str(ending),
            "gateway_path": str(),
            "provider": str(),
            "failure": str(),
            "sign_in_path": str(),
        }:
            return ending in get_args(Outcome) and all(isinstance(chunk, bytes) for chunk in reply or ())
    return False
