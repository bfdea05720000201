"""OpenAI Responses."""

import re

from toolmend.wire.protocol import WireProtocol
from toolmend.wire.responses.reply import ResponsesEditor
from toolmend.wire.responses.request import ResponsesHistory, declarations, offer

RESPONSES = WireProtocol(
    "openai-responses",
    re.compile(r"/responses(?:/compact|/input_tokens)?\Z"),
    offer,
    declarations,
    ResponsesHistory,
    ResponsesEditor,
    stores_replies=lambda body: body.get("store") is not False,
    has_websocket=True,
)
