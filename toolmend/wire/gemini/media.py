"""Media in a Gemini request."""

from collections.abc import Iterator
from functools import partial

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.media import MediaKind, Medium

_KEYS = ("inlineData", "inline_data", "fileData", "file_data")
_KINDS: dict[str, MediaKind] = {"image": "image", "audio": "audio", "video": "video"}


def media(body: Json) -> Iterator[Medium]:
    for place, content in enumerate(jsonio.objects(body.get("contents"))):
        for part in jsonio.objects(content.get("parts")):
            data = next((jsonio.child(part, key) for key in _KEYS if part.get(key)), None)
            if data:
                mime_type = jsonio.string(data, "mimeType") or jsonio.string(data, "mime_type")
                yield Medium(_KINDS.get(mime_type.partition("/")[0], "file"), place, partial(_become_text, part))


def _become_text(part: Json, text: str) -> None:
    part.clear()
    part["text"] = text
