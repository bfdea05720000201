"""Asking again in Ollama's native chat."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.asking import Asking


class OllamaAsking(Asking):
    output_counts = ("eval_count",)

    def constrain(self, body: Json, schema: Json) -> bool:
        body["format"] = schema
        return True

    def usage(self, event: Json) -> Json:
        return event

    def is_answer(self, document: Json) -> bool:
        return "message" in document

    def has_other_output(self, event: Json) -> bool:
        only_loads = event.get("done_reason") in ("load", "unload")
        return only_loads or bool(jsonio.child(event, "message").get("images"))

    def normal_end(self, first_event: Json) -> Json:
        envelope: Json = {key: first_event[key] for key in ("model", "created_at") if key in first_event}
        return {**envelope, "message": {"role": "assistant", "content": ""}, "done": True, "done_reason": "stop"}
