"""Anthropic Messages, on Anthropic's own paths and on Vertex."""

import re

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.anthropic.reply import AnthropicEditor
from toolmend.wire.anthropic.request import AnthropicHistory, declarations, offer, renamable
from toolmend.wire.chat.request import chosen_tools
from toolmend.wire.protocol import WireProtocol


def _model(document: Json, path: str) -> str:
    in_path = re.search(r"/models/([^/:]+):", path)
    return jsonio.string(document, "model") or (in_path[1] if in_path else "")


ANTHROPIC = WireProtocol(
    "anthropic",
    re.compile(r"(?:/v1/messages(?:/count_tokens)?|/publishers/anthropic/models/[^/]+:(?:raw|streamRaw)Predict)\Z"),
    offer,
    declarations,
    AnthropicHistory,
    AnthropicEditor,
    model=_model,
    functions=renamable,
    chosen_tools=chosen_tools,
)
