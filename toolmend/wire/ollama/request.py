"""An Ollama request is a Chat Completions request with arguments as objects, optional ids and no tool choice."""

from collections.abc import Iterator
from functools import partial

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.chat.request import ChatHistory
from toolmend.wire.history import Item
from toolmend.wire.media import Medium


class OllamaHistory(ChatHistory):
    arguments_as_text = False
    needs_ids = False

    def answer(self, call: Item, text: str) -> Item:
        message = {"role": "tool", "tool_name": call.name, "content": text}
        if call.id:
            message["tool_call_id"] = call.id
        return self.read(message, call.place)[0]

    def chat_messages(self) -> list[Json]:
        return []

    def chat_replies(self) -> list[Json]:
        return []

    def is_signed(self, call: Item) -> bool:
        return True


def media(body: Json) -> Iterator[Medium]:
    for place, message in enumerate(jsonio.objects(body.get("messages"))):
        if message.get("images"):
            yield Medium("image", place, message, partial(_add_to_text, message))


def _add_to_text(message: Json, text: str) -> None:
    del message["images"]
    message["content"] = f"{jsonio.string(message, 'content')}\n{text}".removeprefix("\n")
