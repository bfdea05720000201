"""OpenAI Responses."""

import re

from toolmend.wire.chat.request import chosen_tools
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.responses.reply import ResponsesEditor
from toolmend.wire.responses.request import ResponsesHistory, declarations, offer, renamable

RESPONSES = WireProtocol(
    "openai-responses",
    re.compile(r"/responses(?:/compact|/input_tokens)?\Z"),
    offer,
    declarations,
    ResponsesHistory,
    ResponsesEditor,
    stores_replies=lambda body: body.get("store") is not False,
    has_websocket=True,
    functions=renamable,
    chosen_tools=chosen_tools,
)
