"""One conversation in each protocol's form, and back. A turn is ("user", text), ("model", text),
("calls", [(id, name, arguments), ...]) or ("result", id, name, text).
"""

import json
from itertools import groupby


def side(turn):
    return "model" if turn[0] in ("model", "calls") else "user"


def chat(turns, ollama=False):
    def message(turn):
        if turn[0] == "calls":
            calls = [
                {
                    "id": id,
                    "function": {
                        "name": name,
                        "arguments": each if ollama or isinstance(each, str) else json.dumps(each),
                    },
                }
                for id, name, each in turn[1]
            ]
            return {"role": "assistant", "content": None, "tool_calls": calls}
        if turn[0] == "result":
            return {"role": "tool", "tool_call_id": turn[1], "content": turn[3]} | (
                {"tool_name": turn[2]} if ollama else {}
            )
        return {"role": "user" if turn[0] == "user" else "assistant", "content": turn[1]}

    return {"messages": list(map(message, turns))}


def responses(turns):
    def items(turn):
        if turn[0] == "calls":
            return [
                {
                    "type": "function_call",
                    "call_id": id,
                    "name": name,
                    "arguments": each if isinstance(each, str) else json.dumps(each),
                }
                for id, name, each in turn[1]
            ]
        if turn[0] == "result":
            return [{"type": "function_call_output", "call_id": turn[1], "output": turn[3]}]
        return chat([turn])["messages"]

    return {"input": [item for turn in turns for item in items(turn)]}


def anthropic(turns):
    def blocks(turn):
        if turn[0] == "calls":
            return [{"type": "tool_use", "id": id, "name": name, "input": each} for id, name, each in turn[1]]
        if turn[0] == "result":
            return [{"type": "tool_result", "tool_use_id": turn[1], "content": turn[3]}]
        return [{"type": "text", "text": turn[1]}]

    roles = {"model": "assistant", "user": "user"}
    return {
        "messages": [
            {"role": roles[key], "content": [each for turn in run for each in blocks(turn)]}
            for key, run in groupby(turns, side)
        ]
    }


def gemini(turns):
    def parts(turn):
        if turn[0] == "calls":
            return [{"functionCall": {"id": id, "name": name, "args": each}} for id, name, each in turn[1]]
        if turn[0] == "result":
            return [{"functionResponse": {"id": turn[1], "name": turn[2], "response": {"output": turn[3]}}}]
        return [{"text": turn[1]}]

    return {
        "contents": [
            {"role": key, "parts": [each for turn in run for each in parts(turn)]} for key, run in groupby(turns, side)
        ]
    }


WRITE = {
    "openai-chat": chat,
    "openai-responses": responses,
    "anthropic": anthropic,
    "gemini": gemini,
    "ollama": lambda turns: chat(turns, ollama=True),
}


def outline(request):
    """The request as a flat list: ("call", id, arguments), ("result", id, text), or (role, text)."""
    return [
        each
        for message in request.get("messages") or request.get("input") or request["contents"]
        for each in flat(message)
    ]


def flat(node, role=None):
    role = {"assistant": "model"}.get(node.get("role"), node.get("role")) or role
    if call := node.get("functionCall"):
        return [("call", call.get("id"), call["args"])]
    if response := node.get("functionResponse"):
        return [("result", response.get("id"), *response["response"].values())]
    if node.get("type") in ("tool_use", "function_call") or "function" in node:
        given = node.get("input", node.get("function", node).get("arguments"))
        return [("call", node.get("call_id", node.get("id")), json.loads(given) if isinstance(given, str) else given)]
    if role == "tool" or node.get("type") in ("tool_result", "function_call_output"):
        id = node.get("tool_call_id", node.get("tool_use_id", node.get("call_id")))
        return [("result", id, node.get("content", node.get("output")))]
    inner = node.get("tool_calls") or node.get("parts") or node.get("text") or node["content"]
    return [(role, inner)] if isinstance(inner, str) else [each for part in inner for each in flat(part, role)]
