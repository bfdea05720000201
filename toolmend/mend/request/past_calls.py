"""Repairs of a history that change values in place: arguments, ids, signatures and past replies."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from toolmend import jsonio
from toolmend.calls import LimitExceeded, make_id
from toolmend.mend.plan import Plan
from toolmend.report import clipped, tool_name
from toolmend.scan import fake_results
from toolmend.scan.cursor import Cursor, Unreadable
from toolmend.scan.values import read_arguments
from toolmend.wire.history import NO_SIGNATURE, History, Item, plain


def mend_replies(history: History, plan: Plan) -> None:
    repairs = plan.rules.history
    report = plan.report
    replies = history.chat_replies()
    if "drop_empty_calls" in repairs and (empty := [each for each in replies if each.get("tool_calls") == []]):
        for message in empty:
            del message["tool_calls"]
        report.repaired("drop_empty_calls", history.key, f"{len(empty)} empty tool_calls lists removed", [])
    if "drop_reasoning" in repairs:
        if reasoned := [each for each in replies if "reasoning_content" in each]:
            for message in reasoned:
                del message["reasoning_content"]
            report.repaired("drop_reasoning", history.key, f"reasoning_content removed from {len(reasoned)} messages")
    elif (turns := repairs.get("fill_reasoning")) and plan.tool_config.tools:
        wanted = (each for each in replies if turns == "every_turn" or each.get("tool_calls"))
        if lacking := [each for each in wanted if each.get("reasoning_content") is None]:
            for message in lacking:
                message["reasoning_content"] = jsonio.string(message, "reasoning") or " "
            report.repaired("fill_reasoning", history.key, f"reasoning_content added to {len(lacking)} messages")
    if "strip_fake_results" in repairs and plan.tool_config.tools and not plan.tool_config.json_output:
        for field in history.model_texts():
            cursor = Cursor(field.get(), names=plan.names, depth=plan.rules.limits.depth)
            with suppress(LimitExceeded):
                start = cursor.skip_space(0)
                rest = fake_results.leading_results(cursor, start, plan.rules.fake_results, plan.markers)
                if rest > start:
                    field.set(cursor.text[rest:])
                    report.repaired(
                        "strip_fake_results", history.key, "an invented result was removed", cursor.text[:rest], ""
                    )


def mend_arguments(history: History, calls: list[Item], plan: Plan) -> None:
    if "mend_arguments" not in plan.rules.history:
        return
    for call in calls:
        if not call.arguments:
            continue
        written = call.arguments.get()
        if _is_right(written, history):
            continue
        place = f"{history.key}[{call.place}]"
        try:
            arguments = read_arguments(written, plan.rules.limits.depth)
            outcome = "rewritten as a JSON object"
        except (Unreadable, LimitExceeded) as error:
            plan.report.unparsed(place, call.name, plain(written), str(error))
            arguments = {}
            outcome = "emptied"
        call.arguments.set(jsonio.text(arguments) if history.arguments_as_text else arguments)
        summary = f"the arguments of {tool_name(call.name)} were {outcome}"
        plan.report.repaired("mend_arguments", place, summary, plain(written), clipped(jsonio.text(arguments)))


def _is_right(arguments: Any, history: History) -> bool:
    if not history.arguments_as_text:
        return isinstance(arguments, dict) or (arguments is None and not history.needs_ids)
    return isinstance(arguments, str) and isinstance(jsonio.glance(arguments) or jsonio.parsed(arguments), dict)


def sign(history: History, steps: Iterable[list[Item]], plan: Plan) -> None:
    """The first call of each step needs a thought signature: its own if that is remembered, else the stand-in."""
    repairs = plan.rules.history
    if "sign_calls" in repairs:
        rule = "sign_calls"
    elif "sign_parts" in repairs and not history.chat_replies():
        rule = "sign_parts"
    else:
        return
    for step in steps:
        call = next((item for item in step if item.kind == "call"), None)
        if not call or history.is_signed(call):
            continue
        field = history.signature(call)
        if not field:
            continue
        own = plan.memory.signature(plan.host, call.id, call.name, call.arguments and call.arguments.get())
        field.set(own or NO_SIGNATURE)
        whose = "its" if own else "a stand-in"
        summary = f"the call to {tool_name(call.name)} got {whose} thought signature"
        plan.report.repaired(rule, f"{history.key}[{call.place}]", summary)


def mend_ids(history: History, calls: list[Item], answers: dict[Item, Item], plan: Plan) -> None:
    """Replace ids that are missing, repeated or foreign, alike in call and result. Only earlier calls play a part."""
    repairs = plan.rules.history
    seen = set[str]()
    demands = {} if plan.rules.tools_by_prompt else repairs  # No id goes out in a prompt.
    pattern = re.compile(demands.get("id_pattern", ".*"), re.DOTALL)
    form = demands["id_form"] if "id_form" in demands and history.chat_replies() else None
    if not history.needs_ids or not (form or _has_bad_id(calls, pattern)):
        return
    for index, call in enumerate(calls):
        old = new = call.id
        rule = "unique_ids" if (not old or old in seen) and "unique_ids" in repairs else ""
        shown = plan.rewrites.names.get(call.name, call.name)
        if form and (rule or not _has_form(old, form, shown)):
            rule = "id_form"
            new = form.replace("{name}", shown).replace("{index}", str(index))
        if not pattern.fullmatch(new):
            rule = "id_pattern"
        if rule and (not new or new in seen or not pattern.fullmatch(new)):
            new = make_id(old, index)
        seen.add(new)
        if new != old:
            for item in (call, answers.get(call)):
                if item and item.id_field:
                    item.id_field.set(new)
            name = tool_name(call.name)
            got = f"the id {new}" if name == call.name else "a new id"  # An id may hold the name.
            plan.report.repaired(rule, f"{history.key}[{call.place}]", f"the call to {name} got {got}", old, new)


def _has_bad_id(calls: list[Item], pattern: re.Pattern[str]) -> bool:
    ids = {call.id for call in calls}
    return len(ids) < len(calls) or "" in ids or not all(map(pattern.fullmatch, ids))


def _has_form(call_id: str, form: str, name: str) -> bool:
    before, _, after = form.replace("{name}", name).partition("{index}")
    return bool(re.fullmatch(rf"{re.escape(before)}\d+{re.escape(after)}", call_id))
