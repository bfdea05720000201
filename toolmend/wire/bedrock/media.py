"""Images, sound, video and documents in a Converse request."""

from collections.abc import Iterator
from functools import partial

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.media import MediaKind, Medium

_KINDS: dict[str, MediaKind] = {"image": "image", "audio": "audio", "video": "video", "document": "file"}


def media(body: Json) -> Iterator[Medium]:
    for place, message in enumerate(jsonio.objects(body.get("messages"))):
        blocks = jsonio.objects(message.get("content"))
        results = [jsonio.child(block, "toolResult") for block in blocks]
        for block in [*blocks, *(inner for each in results for inner in jsonio.objects(each.get("content")))]:
            for key in block.keys() & _KINDS.keys():
                yield Medium(_KINDS[key], place, partial(_become_text, block))


def _become_text(block: Json, text: str) -> None:
    block.clear()
    block["text"] = text
