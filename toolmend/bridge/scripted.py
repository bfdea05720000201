"""Make a model's reply from its text and its calls, for a recording that is written by hand."""

from toolmend import jsonio
from toolmend.bridge.translation import Translation
from toolmend.calls import make_id
from toolmend.jsonio import Json
from toolmend.report import Report
from toolmend.wire.chat import CHAT, events


def scripted_reply(protocol: str, target: str, request: Json, text: str, calls: list[Json]) -> tuple[str, bytes]:
    """The content type and the body, streamed if `target` or `request` asks for that. Raises Untranslatable."""
    seed = jsonio.text(request)
    tool_calls = []
    for at, call in enumerate(calls):
        call_id = call.get("id") or f"call_{make_id(seed, at)}"
        tool_calls.append(events.tool_call(call_id, call["name"], jsonio.text(call.get("arguments", {}))))
    choice = {"message": {"role": "assistant", "content": text, "tool_calls": tool_calls}, "finish_reason": "stop"}
    translation = Translation(protocol, CHAT.name, request, jsonio.string(request, "model"), Report(), target=target)
    reply = translation.reply("application/json")
    body = reply.feed(jsonio.dumps({"choices": [choice]})) + reply.end()
    return translation.content_type, body
