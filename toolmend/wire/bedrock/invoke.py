"""Bedrock's InvokeModel for Anthropic's models: Messages, with the model in the path and AWS's frames for a stream."""

import re
from dataclasses import asdict
from typing import Any
from urllib.parse import unquote

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire import framing
from toolmend.wire.anthropic import Anthropic
from toolmend.wire.bedrock import BEDROCK, eventstream
from toolmend.wire.errors import ApiError
from toolmend.wire.framing import Frame
from toolmend.wire.usage import UsageKeys

_CHUNK = re.compile(rb'"bytes": ?"([^"]*+)"')


class ChunkStream(eventstream.EventStream):
    """A frame's `data` is the Messages event that it carries."""

    wrapping = eventstream.ChunkWrapping()

    def decode(self, frame: Frame) -> bool:
        if not super().decode(frame):
            return False
        ((kind, content),) = frame.data.items()
        if kind == eventstream.FAILURE:
            frame.data = {"type": "error", "error": content}
            return True
        event = jsonio.parsed(eventstream.unwrapped(content))
        frame.data = event if isinstance(event, dict) else None
        return frame.data is not None

    def render(self, frame: Frame) -> bytes:
        if not frame.changed:
            return frame.raw
        if frame.data.get("type") == "error":  # As an exception, it makes AWS's own SDKs raise too.
            return super().render(super().new({"modelStreamErrorException": frame.data["error"]}))
        return self.wrapping.wrap(jsonio.dumps(frame.data))

    def new(self, data: Any, event: str = "") -> Frame:
        return Frame(data=data, changed=True)


class _WrappedUsageKeys(UsageKeys):
    def search(self, text: bytes | bytearray) -> Json:
        events = (eventstream.unwrapped({"bytes": each}) for each in _CHUNK.findall(text))
        return super().search(b"".join(events) or text)


class InvokeModel(Anthropic):
    name = "bedrock-invoke"
    carries = Anthropic.name
    # An ARN may stand for any model, so only the body tells.
    path = re.compile(
        r"/model/(?=arn|[^/]{0,200}(?:anthropic|claude))(?P<model>.{1,6144})/invoke(?:-with-response-stream)?\Z"
    )
    gateway_paths = ()
    key_header = ""
    usage_keys = _WrappedUsageKeys(**asdict(Anthropic.usage_keys))

    def model(self, document: Json, path: str) -> str:
        in_path = self.path.search(path.rstrip("/"))
        return unquote(in_path["model"]) if in_path else ""

    def recognises(self, body: Json) -> bool:
        return "anthropic_version" in body and "messages" in body

    def framer(self, start: bytes, content_type: str, *, lines: bool = False) -> framing.Framer | None:
        if eventstream.is_event_stream(start):
            return ChunkStream()
        return super().framer(start, content_type, lines=lines)

    def error_body(self, error: ApiError) -> Json:
        return BEDROCK.error_body(error)


INVOKE_MODEL = InvokeModel()
