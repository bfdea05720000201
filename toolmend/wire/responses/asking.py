"""Asking again in Responses."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.asking import Asking
from toolmend.wire.history import History, Side


class ResponsesAsking(Asking):
    def is_stored(self, body: Json) -> bool:
        return body.get("store") is not False or bool(body.get("conversation"))

    def constrain(self, body: Json, schema: Json) -> bool:
        output_format = {"type": "json_schema", "name": "tool_call", "schema": schema, "strict": False}
        body["text"] = jsonio.child(body, "text") | {"format": output_format}
        return True

    def add_turn(self, history: History, side: Side, text: str) -> None:
        given = history.body.get(history.key)
        if not isinstance(given, list):
            history.body[history.key] = [history.say("user", given).message] if given else []
        super().add_turn(history, side, text)

    def usage(self, event: Json) -> Json:
        return jsonio.child(_response_in(event), "usage")

    def is_answer(self, document: Json) -> bool:
        """One that runs in the background has no output yet."""
        return "output" in document and document.get("status") not in ("queued", "in_progress")

    def has_other_output(self, event: Json) -> bool:
        items = jsonio.objects(_response_in(event).get("output") or [event.get("item")])
        return not all(map(_is_plain, items))


def _response_in(event: Json) -> Json:
    return jsonio.child(event, "response") or event


def _is_plain(item: Json) -> bool:
    if item.get("type") == "message":
        return all(part.get("type") == "output_text" for part in jsonio.objects(item.get("content")))
    return item.get("type") in ("reasoning", "function_call")
