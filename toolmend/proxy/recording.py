"""What a saved flow keeps beside the repaired traffic: the traffic as it was, so that it can be mended again."""

from dataclasses import dataclass

from mitmproxy import http

REPORT_KEY = "toolmend"
RECORDING_KEY = "toolmend_recording"
VERSION = 1


class UnknownRecording(ValueError):
    pass


@dataclass(frozen=True)
class Recording:
    """Both bodies are decoded. `reply` holds the upstream's chunks, and is None if the saved body is the upstream's."""

    request: bytes
    reply: list[bytes] | None = None

    def save(self, flow: http.HTTPFlow) -> None:
        flow.metadata[RECORDING_KEY] = {"version": VERSION, "request": self.request, "reply": self.reply}

    @classmethod
    def of(cls, flow: http.HTTPFlow) -> "Recording | None":
        """Raises UnknownRecording for a format that this release does not know."""
        saved = flow.metadata.get(RECORDING_KEY)
        if saved is None:
            return None
        if not isinstance(saved, dict) or saved.get("version") != VERSION:
            raise UnknownRecording("the flow was saved by a later release of toolmend")
        return cls(saved["request"], saved["reply"])
