"""What a saved flow keeps beside the repaired traffic: the traffic as it was, so that it can be mended again."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from mitmproxy import http

from toolmend.jsonio import Json
from toolmend.mend.retry.learned import is_valid_request
from toolmend.mend.stages import End

REPORT_KEY = "toolmend"
RECORDING_KEY = "toolmend_recording"
VERSION = 3

# A reply is broken if the upstream gave up on it, and abandoned if the client or the proxy did.
ENDINGS = {"whole": End.COMPLETE, "broken": End.BROKEN, "abandoned": End.ABANDONED}
ENDING_NAMES = {end: name for name, end in ENDINGS.items()}

_TEXT_FIELDS = ("gateway_path", "rerouted_from", "provider", "sign_in_path", "not_signed")
_DAMAGED = f"the flow's {RECORDING_KEY} is damaged"


class UnknownRecording(ValueError):
    """A recording that cannot be mended again."""


@dataclass(frozen=True)
class RecordedAttempt:
    """One upstream request and its reply, both decoded.

    `reply` holds the upstream's chunks. `status` is 0 if no reply came, and `failure` says why the reply could not be
    read beyond its chunks. `cause` says why an attempt after the first was made.

    The first attempt has the client's `request`, before any repair. What it leaves as None stands in the flow's own
    response: `reply` and `content_type` if they were not changed, and the `status` of a stream, which cannot be.
    """

    request: bytes = b""
    reply: list[bytes] | None = None
    status: int | None = None
    content_type: str | None = None
    ending: End = End.COMPLETE
    failure: str = ""
    cause: str = ""

    @property
    def body(self) -> bytes:
        return b"".join(self.reply or ())


@dataclass(frozen=True)
class Recording:
    """`gateway_path`, `rerouted_from` or `sign_in_path` is the path that the client asked for.

    `provider` names the rules, if an option or earlier replies chose them. `learned` holds the rules that earlier
    refusals had added to the provider's, as under `request` in a rule file. `not_signed` says why a signed
    request could not be signed again.
    """

    attempts: tuple[RecordedAttempt, ...]
    gateway_path: str = ""
    provider: str = ""
    sign_in_path: str = ""
    rerouted_from: str = ""
    not_signed: str = ""
    learned: Json = field(default_factory=dict)

    @classmethod
    def begin(cls, request: bytes, **fields: Any) -> Self:
        """For the client's request, which has had no reply yet."""
        return cls((RecordedAttempt(request),), **fields)

    @property
    def first(self) -> RecordedAttempt:
        return self.attempts[0]

    @property
    def later(self) -> tuple[RecordedAttempt, ...]:
        return self.attempts[1:]

    def with_first(self, **changes: Any) -> Self:
        return replace(self, attempts=(replace(self.first, **changes), *self.later))

    def save(self, flow: http.HTTPFlow) -> None:
        """The stored form has the first attempt's fields at its top, as version 1 knew of no other."""
        saved = {"version": VERSION, **_stored(self.first)}
        del saved["cause"]
        saved |= {name: getattr(self, name) for name in _TEXT_FIELDS}
        if self.later:
            saved["later"] = [*map(_stored, self.later)]
        if self.learned:
            saved["learned"] = self.learned
        flow.metadata[RECORDING_KEY] = saved

    @classmethod
    def of(cls, flow: http.HTTPFlow) -> Self | None:
        """Raises UnknownRecording for a format that this release does not know."""
        saved = flow.metadata.get(RECORDING_KEY)
        if saved is None:
            return None
        version = saved.get("version") if isinstance(saved, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise UnknownRecording(
                f"the flow was saved by a later release of toolmend (format {version}; this one reads up to {VERSION})"
            )
        if version not in range(1, VERSION + 1):
            raise UnknownRecording(_DAMAGED)
        texts = {name: saved.get(name, "") for name in _TEXT_FIELDS}
        later = saved.get("later", [])
        learned = saved.get("learned", {})
        is_sound = (
            all(isinstance(text, str) for text in texts.values())
            and isinstance(later, list | tuple)
            and all(isinstance(each, dict) for each in later)
            and isinstance(learned, dict)
            and (not learned or is_valid_request(learned))
        )
        if not is_sound:
            raise UnknownRecording(_DAMAGED)
        first = _attempt({"request": None, "ending": "abandoned" if flow.error else "whole"} | saved)
        return cls((first, *map(_attempt, later)), learned=learned, **texts)


def came_by(flow: http.HTTPFlow, way: Literal["gateway", "sign_in"]) -> bool:
    """What a recording says of its flow, which the flow's URL may not show."""
    saved = flow.metadata.get(RECORDING_KEY)
    return isinstance(saved, dict) and bool(saved.get(f"{way}_path"))


def _stored(attempt: RecordedAttempt) -> Json:
    return vars(attempt) | {"ending": ENDING_NAMES[attempt.ending]}


def _attempt(saved: Json) -> RecordedAttempt:
    match _stored(RecordedAttempt()) | saved:
        case {
            "request": bytes(request),
            "reply": list() | None as reply,
            "status": int() | None as status,
            "content_type": str() | None as content_type,
            "ending": str(ending),
            "failure": str(failure),
            "cause": str(cause),
        } if ending in ENDINGS and all(isinstance(chunk, bytes) for chunk in reply or ()):
            return RecordedAttempt(request, reply, status, content_type, ENDINGS[ending], failure, cause)
    raise UnknownRecording(_DAMAGED)
