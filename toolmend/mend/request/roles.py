"""Put the messages of a Chat request in the order that strict chat templates demand. No content is lost."""

from typing import Any

from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.wire.history import History

OPENING = "[The start of this conversation is not shown.]"


def mend_roles(history: History, plan: Plan) -> None:
    for rule, repair in (("system_first", _system_first), ("alternate_roles", _alternate)):
        if rule not in plan.rules.history:
            continue
        messages = history.chat_messages()
        mended = repair(messages)
        if mended != messages:
            history.body[history.key] = mended
            plan.report.repaired(rule, history.key, f"{len(messages)} messages were rearranged as {len(mended)}")


def _system_first(messages: list[Json]) -> list[Json]:
    """System messages at the start become one. A later one stays in its place, as the user's."""
    mended: list[Json] = []
    for message in messages:
        if message.get("role") != "system" or not mended:
            mended.append(message)
        elif mended[-1].get("role") == "system":
            mended[-1] = _joined(mended[-1], message)
        else:
            mended.append({**message, "role": "user"})
    return mended


def _alternate(messages: list[Json]) -> list[Json]:
    """Neighbours of one role become one message, and the user speaks first."""
    mended: list[Json] = []
    for message in messages:
        role = message.get("role")
        before = mended[-1] if mended else {"role": "system"}
        if role in ("user", "assistant") and role == before.get("role") and not before.get("tool_calls"):
            mended[-1] = _joined(before, message)
            continue
        if role == "assistant" and before.get("role") == "system" and len(mended) <= 1:
            mended.append({"role": "user", "content": OPENING})
        mended.append(message)
    return mended


def _joined(first: Json, second: Json) -> Json:
    joined = first | second
    for key in ("content", "reasoning_content"):
        values = [each[key] for each in (first, second) if each.get(key)]
        if not all(isinstance(value, str) for value in values):
            joined[key] = [part for value in values for part in _parts(value)]
        elif values:
            joined[key] = "\n\n".join(values)
    return joined


def _parts(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}]
