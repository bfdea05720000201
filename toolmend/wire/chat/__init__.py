"""OpenAI Chat Completions."""

import re

from toolmend.wire.chat import plain, request
from toolmend.wire.chat.reply import ChatEditor
from toolmend.wire.protocol import WireProtocol

CHAT = WireProtocol(
    "openai-chat",
    re.compile(r"/chat/completions\Z"),
    request.offer,
    request.declarations,
    request.ChatHistory,
    ChatEditor,
    functions=request.renamable,
    chosen_tools=request.chosen_tools,
    only_text=plain.only_text,
)
