"""Put a conversation's turns in the order that strict servers and chat templates demand. No content is lost."""

from collections.abc import Callable
from itertools import groupby, takewhile
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.wire.history import BlockHistory, History, Item
from toolmend.wire.layout import is_system

OPENING = "[The start of this conversation is not shown.]"
_GO_ON = "[Go on.]"


def mend_turns(history: History, plan: Plan) -> None:
    repairs = plan.rules.history
    if "split_text_from_calls" in repairs and isinstance(history, BlockHistory):
        _split_blocks(type(history)(history.body), plan)
    for rule, repair in _CHAT_REPAIRS.items():
        if rule not in repairs:
            continue
        messages = history.chat_messages()
        mended = repair(messages)
        if mended != messages:
            history.body[history.key] = mended
            plan.report.repaired(rule, history.key, f"{len(messages)} messages were rearranged as {len(mended)}")
    if "start_with_user" in repairs or "end_with_user" in repairs:
        _add_user_turns(type(history)(history.body), plan)


def _add_user_turns(history: History, plan: Plan) -> None:
    messages = history.body[history.key]
    spoken = [item for item in history.items if not is_system(item.message)]
    if "end_with_user" in plan.rules.history and (not spoken or spoken[-1].side == "model"):
        messages.append(history.say("user", _GO_ON).message)
        plan.report.repaired("end_with_user", history.key, "a short user message was put at the end")
    if "start_with_user" in plan.rules.history and spoken and spoken[0].side == "model":
        messages.insert(spoken[0].place, history.say("user", OPENING).message)
        plan.report.repaired("start_with_user", history.key, "a short user message was put before the model's first")


def _split_blocks(history: BlockHistory, plan: Plan) -> None:
    """Text beside calls gets a message of its own, and a short user turn keeps the roles alternating."""
    items: list[Item] = []
    for _, grouped in groupby(history.items, lambda item: id(item.message)):
        blocks = list(grouped)
        texts = [item for item in blocks if item.kind == "text"]
        if texts and any(item.kind == "call" for item in blocks):
            message = dict(texts[0].message)
            for item in texts:
                item.message = message
            blocks = [*texts, history.say("user", _GO_ON), *(item for item in blocks if item.kind != "text")]
            place = f"{history.key}[{texts[0].place}]"
            plan.report.repaired("split_text_from_calls", place, "text was moved before the message with calls")
        items += blocks
    if len(items) > len(history.items):
        history.write(items)


def _split_text(messages: list[Json]) -> list[Json]:
    """The same for Chat."""
    mended = []
    for message in messages:
        if message.get("tool_calls") and message.get("content"):
            mended += [{"role": "assistant", "content": message["content"]}, {"role": "user", "content": _GO_ON}]
            message = {**message, "content": None}
        mended.append(message)
    return mended


def _one_call_each(messages: list[Json]) -> list[Json]:
    """A message with several calls becomes a message and a result for each."""
    mended: list[Json] = []
    at = 0
    while at < len(messages):
        message = messages[at]
        at += 1
        calls = jsonio.objects(message.get("tool_calls"))
        following = takewhile(lambda each: each.get("role") == "tool", messages[at : at + len(calls)])
        results = {str(each.get("tool_call_id")): each for each in following}
        if len(calls) < 2 or sorted(results) != sorted(str(call.get("id")) for call in calls):
            mended.append(message)
            continue
        for call in calls:
            mended += [{**message, "tool_calls": [call]}, results[str(call.get("id"))]]
            message = {"role": "assistant", "content": ""}
        at += len(calls)
    return mended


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


_CHAT_REPAIRS: dict[str, Callable[[list[Json]], list[Json]]] = {
    "system_first": _system_first,
    "alternate_roles": _alternate,
    "one_call_per_turn": _one_call_each,
    "split_text_from_calls": _split_text,
}
