"""Ollama keeps a message's images in a list beside its text."""

from collections.abc import Iterator
from functools import partial

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.media import Medium


def media(body: Json) -> Iterator[Medium]:
    for place, message in enumerate(jsonio.objects(body.get("messages"))):
        if message.get("images"):
            yield Medium("image", place, partial(_add_to_text, message))


def _add_to_text(message: Json, text: str) -> None:
    del message["images"]
    message["content"] = f"{jsonio.string(message, 'content')}\n{text}".removeprefix("\n")
