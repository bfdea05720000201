"""Say which tool a provider's 400 is about, and which rule would help."""

import re
from contextlib import suppress
from typing import Any

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.mend.retry.learned import steps_in
from toolmend.mend.retry.remedies import Refusal
from toolmend.report import tool_name
from toolmend.rules.errors import Cause, inline_yaml
from toolmend.rules.provider import Rules, Step
from toolmend.schema.rewrite import rewrite
from toolmend.schema.traces import Unfit

_MOST_NAMED = 3
_TOOL_PATH = re.compile(r"\btools[\[.](\d{1,5})\]?(?:\.(?:function_?declarations|tools)[\[.](\d{1,5}))?", re.IGNORECASE)
_HISTORY_PATH = re.compile(r"\b(?:messages|input|contents)[\[.](\d{1,6})")
_ABOUT_TOOLS = re.compile(r"\btool|function|schema|grammar|\bstrict\b", re.IGNORECASE)
_TOOL_SECTIONS = {"schemas", "json_schemas", "strict", "tool_names"}
_WORD = re.compile(r"[\w-]+(?:[.:][\w-]+)*")


def hint_for(refusal: Refusal) -> str:
    """One line for the log, the report and a header, or nothing. It quotes names and keywords only."""
    if (final := refusal.says(Cause.FINAL)) and final.hint:
        return final.hint
    plan = refusal.plan
    sent = SentRequest(refusal)
    message = refusal.text
    called_for = [each.rules for each in refusal.remedies if not each.is_guess]
    rules = next(filter(sent.would_change, called_for), called_for[0] if called_for else {})
    if not rules and (refusal.status >= 500 or not _ABOUT_TOOLS.search(message) or not refusal.is_about_form):
        return ""
    file = f"{plan.rules.provider}.yaml"
    if "history" in rules or (not rules and not _TOOL_PATH.search(message) and _HISTORY_PATH.search(message)):
        names = _listing([tool_name(name) for name in sent.clients_names(sent.past_calls_meant(message))])
        subject = f"the history, at a call to {names}" if names else "the history"
        section = "history"
    elif not rules or rules.keys() & _TOOL_SECTIONS:
        names = _listing([name[:100] for name in sent.clients_names(sent.tools_meant(message, rules))])
        unnamed = "the output format" if plan.output and not plan.tool_config.tools else "a tool"
        subject = f"the tool {names}" if names else unnamed
        section = "schemas"
    else:
        return f"the provider refused the request; try request: {inline_yaml(rules)} in {file}"
    if not rules and not names:
        return ""
    if not rules:
        advice = f"no rule is known for this error, but request.{section} in {file} is where one would go"
    elif _is_on(rules, plan.rules):
        advice = f"the rule for this, {inline_yaml(rules)}, is already on in {file}"
    else:
        advice = f"try request: {inline_yaml(rules)} in {file}"
    return f"the provider refused {subject}; {advice}"


def _listing(names: list[str]) -> str:
    shown = ", ".join(names[:_MOST_NAMED])
    return f"{shown} and others" if len(names) > _MOST_NAMED else shown


def _is_on(wanted: Json, rules: Rules) -> bool:
    on = {
        "history": tuple(Step(name, setting) for name, setting in rules.history.items()),
        "schemas": rules.schemas,
        "json_schemas": rules.json_schemas,
        "strict": rules.strict,
    }
    added = [(step, on[section]) for section in wanted.keys() & on.keys() for step in steps_in(wanted[section])]
    return bool(added) and all(step in listed for step, listed in added)


class SentRequest:
    """The request as the provider got it, in which to find the tools that an error means."""

    def __init__(self, refusal: Refusal) -> None:
        plan = refusal.plan
        self._protocol = refusal.protocol
        self._body = refusal.sent
        output = self._protocol.output_declaration(self._body)
        self._declarations = [*self._protocol.declarations(self._body), *filter(None, [output])]
        self._clients_name = {new: old for old, new in plan.rewrites.names.items()}
        history = self._protocol.history_in(self._body)
        self.past = [item for item in history.items if item.kind in ("call", "result")] if history else []

    def past_calls_meant(self, message: str) -> list[str]:
        words = set(_WORD.findall(message))
        places = {int(each) for each in _HISTORY_PATH.findall(message)}
        meant = [item for item in self.past if item.id in words and len(item.id) > 1]
        meant = meant or [item for item in self.past if item.place in places]
        meant = meant or [item for item in self.past if _is_named(item.name, message)]
        by_id = {item.id: item.name for item in self.past if item.kind == "call"}
        return [item.name or by_id.get(item.id, "") for item in meant]

    def tools_meant(self, message: str, rules: Json) -> list[str]:
        names = [function["name"] for function, _ in self._protocol.functions(self._body)]
        meant = [self._at(*path) for path in _TOOL_PATH.findall(message)]
        meant = [name for name in meant if name] or [name for name in names if _is_named(name, message)]
        if meant or not rules:
            return meant
        if len(names) == 1:
            return names
        return self._changed_by(_passes_in(rules))

    def would_change(self, rules: Json) -> bool:
        """False only of schema passes that find nothing to do."""
        passes = _passes_in(rules)
        return not passes or bool(self._changed_by(passes))

    def clients_names(self, names: list[str]) -> list[str]:
        """As they were before any renaming, each once."""
        return list(dict.fromkeys(self._clients_name.get(name, name) for name in names if name))

    def _at(self, outer: str, inner: str) -> str:
        entry = _entry(self._body.get("tools"), outer)
        if inner:
            entry = _entry(next((each for each in entry.values() if isinstance(each, list)), None), inner)
        return jsonio.string(jsonio.child(entry, "function") or entry, "name")

    def _changed_by(self, passes: tuple[Step, ...]) -> list[str]:
        """When the error names no tool, those are meant that the passes would change."""
        changed = []
        for each in self._declarations:
            with suppress(LimitExceeded, Unfit):
                if rewrite(each.schema, passes).changed_by:
                    changed.append(each.name)
            if len(changed) > _MOST_NAMED:
                break
        return changed


def _passes_in(rules: Json) -> tuple[Step, ...]:
    return tuple(steps_in(rules.get("schemas") or rules.get("json_schemas")))


def _entry(entries: Any, index: str) -> Json:
    found = jsonio.objects(entries[int(index) : int(index) + 1] if isinstance(entries, list) else [entries])
    return found[0] if found else {}


def _is_named(name: str, message: str) -> bool:
    """A tool may be named like any word, so a plain name counts only in quotes or after "tool" or "function"."""
    if not name or name not in message:
        return False
    before = r"(?<![\w.-])" if not name.isalpha() else r"(?:['\"`]|default_api[.:]|\b(?:tool|function) )"
    return bool(re.search(rf"{before}{re.escape(name)}(?![\w-])", message))
