"""Asking again in Converse."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.asking import Asking
from toolmend.wire.bedrock.request import client_call

_PLAIN_BLOCKS = {"text", "reasoningContent", "toolUse"}


class BedrockAsking(Asking):
    output_counts = ("outputTokens",)
    total_count = "totalTokens"
    answer_key = "output"

    def constrain(self, body: Json, schema: Json) -> bool:
        structure = {"jsonSchema": {"name": "tool_call", "schema": jsonio.text(schema)}}
        text_format = {"type": "json_schema", "structure": structure}
        body["outputConfig"] = jsonio.child(body, "outputConfig") | {"textFormat": text_format}
        return True

    def usage(self, event: Json) -> Json:
        return jsonio.child(jsonio.child(event, "metadata") or event, "usage")

    def normal_end(self, first_event: Json) -> Json:
        return {"messageStop": {"stopReason": "end_turn"}}

    def has_other_output(self, event: Json) -> bool:
        message = jsonio.child(jsonio.child(event, "output"), "message")
        start = jsonio.child(jsonio.child(event, "contentBlockStart"), "start")
        blocks = [*jsonio.objects(message.get("content")), start]
        if any("toolUse" in block and not client_call(block) for block in blocks):
            return True
        blocks.append(jsonio.child(jsonio.child(event, "contentBlockDelta"), "delta"))
        return any(block.keys() - _PLAIN_BLOCKS for block in blocks)
