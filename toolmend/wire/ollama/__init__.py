"""Ollama's native chat."""

import re

from toolmend.wire.chat.request import declarations, renamable
from toolmend.wire.ollama.reply import OllamaEditor
from toolmend.wire.ollama.request import OllamaHistory, offer
from toolmend.wire.protocol import WireProtocol

OLLAMA = WireProtocol(
    "ollama",
    re.compile(r"/api/chat\Z"),
    offer,
    declarations,
    OllamaHistory,
    OllamaEditor,
    lines=lambda body: body.get("stream") is not False,
    recognises=lambda body: "model" in body,  # Many web applications have an /api/chat of their own.
    takes_comments=False,
    functions=renamable,
)
