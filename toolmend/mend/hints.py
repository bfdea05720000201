"""Say which tool a provider's 400 is about, and which rule would help."""

import re
from contextlib import suppress
from typing import Any

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.report import tool_name
from toolmend.rules.errors import Cause, Diagnosis, inline_entry, inline_yaml
from toolmend.rules.provider import Rules, Step
from toolmend.schema.rewrite import rewrite
from toolmend.schema.traces import Unfit
from toolmend.wire.protocols import PROTOCOLS

_MOST_NAMED = 3
_TOOL_PATH = re.compile(r"\btools[\[.](\d{1,5})\]?(?:\.(?:function_?declarations|tools)[\[.](\d{1,5}))?", re.IGNORECASE)
_HISTORY_PATH = re.compile(r"\b(?:messages|input|contents)[\[.](\d{1,6})")
_ABOUT_TOOLS = re.compile(r"\btool|function|schema|grammar|\bstrict\b", re.IGNORECASE)
_ABOUT_STRICT = re.compile(r"\bstrict\b", re.IGNORECASE)
_WORD = re.compile(r"[\w-]+(?:[.:][\w-]+)*")


def hint_for(plan: Plan, message: str, diagnosis: Diagnosis | None) -> str:
    """One line for the log, the report and a header, or nothing. It quotes names and keywords only."""
    if not diagnosis and not _ABOUT_TOOLS.search(message):
        return ""
    file = f"{plan.rules.provider}.yaml"
    aside = " (see request.strict)" if _is_about_strict(message, diagnosis) else ""
    if diagnosis and diagnosis.cause is Cause.REQUEST:
        return f"the provider refused the request{aside}; try request: {inline_yaml(diagnosis.request_rule)} in {file}"
    sent = SentRequest(plan)
    if not plan.tool_config.tools and not sent.past:
        return ""
    if _is_about_history(message, diagnosis):
        tools = sent.past_calls_meant(message)
        names = _listing([tool_name(name) for name in sent.clients_names(tools)])
        subject = f"the history, at a call to {names}" if names else "the history"
        section = "history"
    else:
        tools = sent.tools_meant(message, diagnosis)
        names = _listing([name[:100] for name in sent.clients_names(tools)])
        subject = f"the tool {names}" if names else "a tool"
        section = "json_schemas" if sent.has_json_schema(tools) else "schemas"
    if not diagnosis and not names and not aside:
        return ""
    if not diagnosis and aside:
        advice = f"no rule is known for this error, but try request: {{strict: false}} in {file}"
    elif not diagnosis:
        advice = f"no rule is known for this error, but request.{section} in {file} is where one would go"
    elif _is_on(diagnosis, plan.rules):
        advice = f"the rule for this, {inline_entry(diagnosis.remedy)}, is already on in {file}"
    else:
        advice = f"try request: {inline_yaml(diagnosis.request_rule)} in {file}"
    return f"the provider refused {subject}{aside}; {advice}"


def _is_about_strict(message: str, diagnosis: Diagnosis | None) -> bool:
    if diagnosis and "strict" in diagnosis.request_rule:
        return True
    return bool(_ABOUT_STRICT.search(message))


def _is_about_history(message: str, diagnosis: Diagnosis | None) -> bool:
    if diagnosis:
        return diagnosis.cause is Cause.HISTORY
    return not _TOOL_PATH.search(message) and bool(_HISTORY_PATH.search(message))


def _listing(names: list[str]) -> str:
    shown = ", ".join(names[:_MOST_NAMED])
    return f"{shown} and others" if len(names) > _MOST_NAMED else shown


def _is_on(diagnosis: Diagnosis, rules: Rules) -> bool:
    match diagnosis.cause:
        case Cause.HISTORY:
            return isinstance(diagnosis.remedy, str) and diagnosis.remedy in rules.history
        case Cause.STRICT:
            return Step.of(diagnosis.remedy) in rules.strict
        case Cause.SCHEMAS if diagnosis.in_json_schema:
            return Step.of(diagnosis.remedy) in rules.json_schemas
        case Cause.SCHEMAS:
            return Step.of(diagnosis.remedy) in rules.schemas
    return False


class SentRequest:
    """The request as the provider got it, in which to find the tools that an error means."""

    def __init__(self, plan: Plan) -> None:
        self._protocol = plan.protocol or PROTOCOLS[plan.report.protocol]
        self._body: Json = self._protocol.body(jsonio.loads(plan.sent or plan.request))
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

    def tools_meant(self, message: str, diagnosis: Diagnosis | None) -> list[str]:
        names = [function["name"] for function, _ in self._protocol.functions(self._body)]
        meant = [self._at(*path) for path in _TOOL_PATH.findall(message)]
        meant = [name for name in meant if name] or [name for name in names if _is_named(name, message)]
        if meant or not diagnosis:
            return meant
        if len(names) == 1:
            return names
        if diagnosis.cause is Cause.SCHEMAS:
            return self._changed_by(Step.of(diagnosis.remedy))
        return []

    def has_json_schema(self, names: list[str]) -> bool:
        return any(each.full_json_schema and each.name in names for each in self._protocol.declarations(self._body))

    def clients_names(self, names: list[str]) -> list[str]:
        """As they were before any renaming, each once."""
        return list(dict.fromkeys(self._clients_name.get(name, name) for name in names if name))

    def _at(self, outer: str, inner: str) -> str:
        entry = _entry(self._body.get("tools"), outer)
        if inner:
            entry = _entry(next((each for each in entry.values() if isinstance(each, list)), None), inner)
        return jsonio.string(jsonio.child(entry, "function") or entry, "name")

    def _changed_by(self, step: Step) -> list[str]:
        """When the error names no tool, those are meant that the pass would change."""
        changed = []
        for each in self._protocol.declarations(self._body):
            with suppress(LimitExceeded, Unfit):
                if rewrite(each.schema, (step,)).changed_by:
                    changed.append(each.name)
            if len(changed) > _MOST_NAMED:
                break
        return changed


def _entry(entries: Any, index: str) -> Json:
    found = jsonio.objects(entries[int(index) : int(index) + 1] if isinstance(entries, list) else [entries])
    return found[0] if found else {}


def _is_named(name: str, message: str) -> bool:
    """A tool may be named like any word, so a plain name counts only in quotes or after "tool" or "function"."""
    if not name or name not in message:
        return False
    before = r"(?<![\w.-])" if not name.isalpha() else r"(?:['\"`]|default_api[.:]|\b(?:tool|function) )"
    return bool(re.search(rf"{before}{re.escape(name)}(?![\w-])", message))
