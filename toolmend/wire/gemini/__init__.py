"""Gemini's generateContent: the Gemini API, Vertex, and Code Assist."""

import re

from toolmend.wire.gemini import request
from toolmend.wire.gemini.reply import GeminiEditor
from toolmend.wire.protocol import WireProtocol

GEMINI = WireProtocol(
    "gemini",
    re.compile(r":(?:generateContent|streamGenerateContent|countTokens)\Z"),
    request.offer,
    request.declarations,
    request.GeminiHistory,
    GeminiEditor,
    model=request.model,
    body=request.unwrap,
    takes_comments=False,
    functions=request.renamable,
    chosen_tools=request.chosen_tools,
    ask_for_whole_calls=request.ask_for_whole_calls,
)
