"""What a saved flow keeps beside the repaired traffic: the traffic as it was, so that it can be mended again."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from mitmproxy import http

from toolmend.jsonio import Json
from toolmend.mend.lessons import is_valid_request

REPORT_KEY = "toolmend"
RECORDING_KEY = "toolmend_recording"
VERSION = 3

# A reply is broken if the upstream gave up on it, and abandoned if the client or the proxy did.
Outcome = Literal["whole", "broken", "abandoned"]


class UnknownRecording(ValueError):
    """A recording that cannot be mended again."""


@dataclass(frozen=True)
class LaterAttempt:
    """An upstream request after the first, as it was sent, and its reply. `status` is 0 if none came."""

    cause: str = ""
    request: bytes = b""
    reply: list[bytes] = field(default_factory=list)
    status: int = 0
    content_type: str = ""
    ending: Outcome = "whole"
    failure: str = ""


@dataclass(frozen=True)
class Recording:
    """Both bodies are decoded. `reply` holds the upstream's chunks, and is None if the saved body is the upstream's.

    `status` and `content_type` are the upstream's. A reply that was streamed has no `status`, since it could not be
    changed. `failure` says why the reply could not be read beyond its chunks. `gateway_path` or `sign_in_path` is
    the path that the client asked for. `provider` names the rules, if an option chose them and not the host.

    All of that is about the first attempt; `later` has the others. `learned` holds the rules that earlier refusals had
    added to the provider's, as under `request` in a rule file.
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
    later: tuple[LaterAttempt, ...] = ()
    learned: Json = field(default_factory=dict)

    def save(self, flow: http.HTTPFlow) -> None:
        saved = {"version": VERSION, **vars(self), "later": [vars(each).copy() for each in self.later]}
        for key in ("later", "learned"):
            if not saved[key]:
                del saved[key]
        flow.metadata[RECORDING_KEY] = saved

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
        is_known = version in range(1, VERSION + 1)
        if is_known:
            defaults = cls(b"", ending="abandoned" if flow.error else "whole")
            saved = vars(defaults) | {"request": None} | saved
        if not is_known or not _is_sound(saved):
            raise UnknownRecording(f"the flow's {RECORDING_KEY} is damaged")
        saved["later"] = tuple(map(_later_attempt, saved["later"]))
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
            "later": list() | tuple(),
            "learned": dict(learned),
        }:
            return _is_reply(reply or [], ending) and (not learned or is_valid_request(learned))
    return False


def _later_attempt(saved: Any) -> LaterAttempt:
    given = vars(LaterAttempt()) | saved if isinstance(saved, dict) else {}
    match given:
        case {
            "cause": str(),
            "request": bytes(),
            "reply": list(reply),
            "status": int(),
            "content_type": str(),
            "ending": str(ending),
            "failure": str(),
        } if _is_reply(reply, ending):
            return LaterAttempt(**{each.name: given[each.name] for each in fields(LaterAttempt)})
    raise UnknownRecording(f"the flow's {RECORDING_KEY} is damaged")


def _is_reply(chunks: list[Any], ending: str) -> bool:
    return ending in get_args(Outcome) and all(isinstance(chunk, bytes) for chunk in chunks)
