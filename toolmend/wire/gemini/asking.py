"""Asking again in generateContent."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.asking import Asking, is_several
from toolmend.wire.gemini import spelling

_OTHER_OUTPUT = ("inlineData", "fileData", "executableCode", "codeExecutionResult", "toolCall", "toolResponse")


class GeminiAsking(Asking):
    output_counts = ("candidatesTokenCount", "thoughtsTokenCount")
    total_count = "totalTokenCount"

    def wants_several(self, body: Json) -> bool:
        return is_several(spelling.get(spelling.child(body, "generationConfig"), "candidateCount"))

    def constrain(self, body: Json, schema: Json) -> bool:
        config = body[spelling.key(body, "generationConfig")] = spelling.child(body, "generationConfig")
        config[spelling.key(config, "responseMimeType")] = "application/json"
        config[spelling.key(config, "responseJsonSchema")] = schema
        return True

    def usage(self, event: Json) -> Json:
        return spelling.child(_reply_in(event), "usageMetadata")

    def is_answer(self, document: Json) -> bool:
        return any(spelling.get(_reply_in(document), key) is not None for key in ("candidates", "promptFeedback"))

    def has_other_output(self, event: Json) -> bool:
        candidates = jsonio.objects(_reply_in(event).get("candidates"))
        parts = [part for each in candidates for part in jsonio.objects(jsonio.child(each, "content").get("parts"))]
        return any(spelling.get(part, key) for part in parts for key in _OTHER_OUTPUT)


def _reply_in(event: Json) -> Json:
    """Code Assist puts the reply in an envelope."""
    return jsonio.child(event, "response") or event
