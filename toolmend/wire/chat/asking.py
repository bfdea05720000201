"""Asking again in Chat Completions."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.asking import Asking, is_several
from toolmend.wire.chat import events

_OTHER_OUTPUT = ("refusal", "audio", "images", "function_call", "executed_tools")


class ChatAsking(Asking):
    output_counts = ("completion_tokens",)
    answer_key = "choices"

    def wants_several(self, body: Json) -> bool:
        return is_several(body.get("n"))

    def constrain(self, body: Json, schema: Json) -> bool:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "tool_call", "schema": schema}}
        return True

    def has_other_output(self, event: Json) -> bool:
        choices = jsonio.objects(event.get("choices"))
        return any(_has_other_output(jsonio.child(each, "delta") or jsonio.child(each, "message")) for each in choices)

    def normal_end(self, first_event: Json) -> Json:
        envelope: Json = {key: first_event[key] for key in ("id", "object", "created", "model") if key in first_event}
        return events.chunk(envelope, 0, {}, "stop")


def _has_other_output(message: Json) -> bool:
    if any(message.get(key) for key in _OTHER_OUTPUT):
        return True
    return any(part.get("type") not in ("text", "thinking") for part in jsonio.objects(message.get("content")))
