"""Write a request for /api/chat. It is one for Chat Completions, with flat messages and its settings elsewhere."""

from toolmend import jsonio
from toolmend.bridge.chat import request as chat
from toolmend.bridge.losses import Losses
from toolmend.bridge.neutral import NeutralRequest, inline_data, is_text, joined, text
from toolmend.bridge.signatures import REASONING
from toolmend.jsonio import Json

_OPTIONS = {name: name for name in ("temperature", "top_p", "seed", "presence_penalty", "frequency_penalty", "stop")}
_OPTIONS |= {"max_tokens": "num_predict", "max_completion_tokens": "num_predict"}
_READ = ("model", "messages", "stream", "stream_options", "tools", "tool_choice", "reasoning_effort", "response_format")


def write(neutral: NeutralRequest, model: str) -> Json:
    options = {"top_k": neutral.settings.pop("top_k")} if "top_k" in neutral.settings else {}
    written = chat.write(neutral, model)
    options |= {name: written[key] for key, name in _OPTIONS.items() if key in written}
    if isinstance(options.get("stop"), str):
        options["stop"] = [options["stop"]]
    names: dict[str, str] = {}
    messages = [_message(each, names, neutral.losses) for each in written["messages"]]
    body: Json = {"model": model, "messages": messages, "stream": neutral.streams}
    if options:
        body["options"] = options
    if effort := written.get("reasoning_effort"):
        body["think"] = False if effort == "none" else effort
    wanted = jsonio.child(written, "response_format")
    if wanted.get("type") in ("json_schema", "json_object"):
        body["format"] = jsonio.child(wanted, "json_schema").get("schema") or "json"
    neutral.losses.others(written, "", *_OPTIONS, *_READ)
    return body | _tools(neutral, written.get("tools", []))


def _tools(neutral: NeutralRequest, tools: list[Json]) -> Json:
    """Ollama has no tool choice, so it sees only the tools that may be called. The repairs read `required`."""
    if not tools or neutral.choice == "none":
        return {}
    shown = {"tools": [each for each in tools if neutral.forced in ("", each["function"]["name"])]}
    return {**shown, "tool_choice": "required"} if neutral.choice == "required" else shown


def _message(message: Json, names: dict[str, str], losses: Losses) -> Json:
    """`names` collects the tool of each call, which its result has to name."""
    flat = {"role": message["role"], **_content(message["content"] or "", losses)}
    if thinking := message.get("reasoning") or message.get(REASONING):
        flat["thinking"] = thinking
    if calls := message.get("tool_calls"):
        names |= {call["id"]: call["function"]["name"] for call in calls}
        flat["tool_calls"] = [_call(call) for call in calls]
    if "tool_call_id" in message:
        flat["tool_call_id"] = message["tool_call_id"]
        flat["tool_name"] = names.get(message["tool_call_id"], "")
    return flat


def _content(content: str | list[Json], losses: Losses) -> Json:
    """Sound goes among the images too."""
    if isinstance(content, str):
        return {"content": content}
    texts = []
    images = []
    for part in content:
        medium = jsonio.child(part, part["type"])
        if is_text(part):
            texts.append(part)
        elif part["type"] == "input_audio":
            images.append(jsonio.string(medium, "data"))
        elif jsonio.string(medium, "url").startswith("data:"):
            images.append(inline_data(medium["url"])[1])
        else:
            what = "A file" if part["type"] == "file" else "An image given by its URL"
            losses.add(f"{what[0].lower()}{what[1:]}, which Ollama does not take")
            texts.append(text(f"[{what} was left out here: this model cannot read it.]"))
    return {"content": joined(texts), "images": images} if images else {"content": joined(texts)}


def _call(call: Json) -> Json:
    """Arguments that are no JSON object are left to the repairs."""
    function = call["function"]
    arguments = jsonio.parsed(function["arguments"])
    if isinstance(arguments, dict):
        function = function | {"arguments": arguments}
    return {"id": call["id"], "function": function}
