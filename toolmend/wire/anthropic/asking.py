"""Asking again in Messages."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.asking import Asking

_PLAIN_BLOCKS = ("text", "thinking", "redacted_thinking", "tool_use")


class AnthropicAsking(Asking):
    def constrain(self, body: Json, schema: Json) -> bool:
        output_format = {"type": "json_schema", "schema": schema}
        body["output_config"] = jsonio.child(body, "output_config") | {"format": output_format}
        return True

    def has_other_output(self, event: Json) -> bool:
        blocks = jsonio.objects(event.get("content") or [event.get("content_block")])
        return any(block.get("type") not in _PLAIN_BLOCKS for block in blocks)
