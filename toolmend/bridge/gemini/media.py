"""A Chat content part as a Gemini part. Nothing is fetched: a URL is passed on for the upstream to read."""

from base64 import b64encode
from urllib.parse import unquote_to_bytes

from toolmend.bridge.losses import Losses, text_at
from toolmend.jsonio import Json

_PDF = "application/pdf"
_IMAGES = {"jpg": "jpeg", "jpeg": "jpeg", "png": "png", "gif": "gif", "webp": "webp", "heic": "heic", "heif": "heif"}


def part_for(part: Json, losses: Losses) -> Json:
    kind = part["type"]
    body = part[kind]
    if kind == "text":
        return {"text": body}
    if kind == "input_audio":
        return _inline(f"audio/{text_at(body, 'format', kind)}", text_at(body, "data", kind))
    if body.get("detail") not in (None, "auto"):
        losses.add("an image's detail")
    source = text_at(body, "file_data" if kind == "file" else "url", kind)
    if source.startswith("data:"):
        head, _, data = source.removeprefix("data:").partition(",")
        if not head.endswith(";base64"):
            data = b64encode(unquote_to_bytes(data.encode(errors="replace"))).decode()
        return _inline(head.partition(";")[0] or "text/plain", data)
    if kind == "file":
        if "://" in source:
            return {"fileData": {"mimeType": _PDF, "fileUri": source}}
        return _inline(_PDF, source)
    extension = source.partition("#")[0].partition("?")[0].rpartition(".")[2].lower()
    if extension not in _IMAGES:
        losses.add("the type of an image whose URL does not show it, which was given as JPEG")
    return {"fileData": {"mimeType": f"image/{_IMAGES.get(extension, 'jpeg')}", "fileUri": source}}


def _inline(media_type: str, data: str) -> Json:
    return {"inlineData": {"mimeType": media_type, "data": data}}
