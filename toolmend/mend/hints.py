"""Say which tool a provider's 400 is about, and which rule would help."""

import re
from contextlib import suppress
from typing import Any

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.symptoms import Symptom, symptom_in
from toolmend.report import tool_name
from toolmend.schema.rewrite import rewrite
from toolmend.schema.traces import Unfit
from toolmend.wire.protocols import PROTOCOLS

# Mistral answers 422, and a local server 500 when its grammar fails.
_REFUSALS = (400, 422, 500)
_LONGEST_BODY = 64 << 10
_MOST_NAMED = 3
_TOOL_PATH = re.compile(r"\btools[\[.](\d{1,5})\]?(?:\.(?:function_?declarations|tools)[\[.](\d{1,5}))?", re.IGNORECASE)
_HISTORY_PATH = re.compile(r"\b(?:messages|input|contents)[\[.](\d{1,6})")
_ABOUT_TOOLS = re.compile(r"\btool|function|schema|grammar", re.IGNORECASE)
_WORD = re.compile(r"[\w-]+(?:[.:][\w-]+)*")


def hint_for(plan: Plan, status: int, body: bytes) -> str:
    """One line for the log, the report and a header, or nothing. It quotes names and keywords only."""
    if status not in _REFUSALS:
        return ""
    message = _message_in(body[:_LONGEST_BODY])
    symptom = symptom_in(message)
    if not symptom and (status == 500 or not _ABOUT_TOOLS.search(message)):
        return ""
    sent = _Sent(plan)
    in_history = (
        symptom.key == "history" if symptom else not _TOOL_PATH.search(message) and _HISTORY_PATH.search(message)
    )
    tools = sent.in_history(message) if in_history else sent.declared(message, symptom)
    if not (tools or symptom) or not (plan.offer.tools or sent.past):
        return ""
    shown = [tool_name(name) if in_history else name[:100] for name in tools[:_MOST_NAMED]]
    names = ", ".join(shown) + (" and others" if tools[_MOST_NAMED:] else "")
    if in_history:
        subject = f"the history, at a call to {names}" if names else "the history"
    else:
        subject = f"the tool {names}" if names else "a tool"
    return f"the provider refused {subject}; {_advice(plan, symptom, bool(in_history), sent)}"


def _advice(plan: Plan, symptom: Symptom | None, in_history: bool, sent: "_Sent") -> str:
    file = f"{plan.rules.provider}.yaml"
    if not symptom:
        section = "history" if in_history else sent.section
        return f"no rule is known for this error, but request.{section} in {file} is where one would go"
    key = sent.section if symptom.key == "schemas" else symptom.key
    if symptom.is_on(plan.rules, key):
        return f"the rule for this, {symptom.rule}, is already on in {file}"
    return f"try request: {{{key}: {symptom.setting}}} in {file}"


def _message_in(body: bytes) -> str:
    """All the text of an error, which a gateway may have wrapped in layers of JSON."""
    with suppress(ValueError, RecursionError):
        return " ".join(_strings(jsonio.loads(body)))
    return body.decode(errors="replace")


def _strings(value: Any) -> list[str]:
    if isinstance(value, str):
        return [_message_in(value.encode(errors="replace")) if value.startswith(("{", "[")) else value]
    if isinstance(value, list) and all(isinstance(each, str | int) for each in value):
        return [".".join(map(str, value))]  # The path in a validation error.
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for each in members for text in _strings(each)]


class _Sent:
    """The request as the provider got it. Every name that it gives out is the client's own."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._protocol = plan, PROTOCOLS[plan.report.protocol]
        self._body: Json = self._protocol.body(jsonio.loads(plan.sent or plan.request))
        self._own = {new: old for old, new in plan.rewrites.names.items()}
        history = self._protocol.history_in(self._body)
        self.past = [item for item in history.items if item.kind in ("call", "result")] if history else []
        self.section = "schemas"

    def in_history(self, message: str) -> list[str]:
        words = set(_WORD.findall(message))
        places = {int(each) for each in _HISTORY_PATH.findall(message)}
        meant = [item for item in self.past if item.id in words and len(item.id) > 1]
        meant = meant or [item for item in self.past if item.place in places]
        meant = meant or [item for item in self.past if _is_named(item.name, message)]
        by_id = {item.id: item.name for item in self.past if item.kind == "call"}
        return self._as_own([item.name or by_id.get(item.id, "") for item in meant])

    def declared(self, message: str, symptom: Symptom | None) -> list[str]:
        names = [function["name"] for function, _ in self._protocol.functions(self._body)]
        meant = [self._at(*path) for path in _TOOL_PATH.findall(message)]
        meant = [name for name in meant if name] or [name for name in names if _is_named(name, message)]
        if not meant and symptom:
            meant = names if len(names) == 1 else self._changed_by(symptom)
        if any(each.full_json_schema and each.name in meant for each in self._protocol.declarations(self._body)):
            self.section = "json_schemas"
        return self._as_own(meant)

    def _at(self, outer: str, inner: str) -> str:
        entry = _entry(self._body.get("tools"), outer)
        if inner:
            entry = _entry(next((each for each in entry.values() if isinstance(each, list)), None), inner)
        return jsonio.string(jsonio.child(entry, "function") or entry, "name")

    def _changed_by(self, symptom: Symptom) -> list[str]:
        """When the error names no tool, those are meant that the rule would change."""
        changed = []
        for each in self._protocol.declarations(self._body) if symptom.key == "schemas" else ():
            with suppress(LimitExceeded, Unfit):
                changed += [each.name] if rewrite(each.schema, symptom.steps).changed_by else []
            if len(changed) > _MOST_NAMED:
                break
        return changed

    def _as_own(self, names: list[str]) -> list[str]:
        return list(dict.fromkeys(self._own.get(name, name) for name in names if name))


def _entry(entries: Any, index: str) -> Json:
    found = jsonio.objects(entries[int(index) : int(index) + 1] if isinstance(entries, list) else [entries])
    return found[0] if found else {}


def _is_named(name: str, message: str) -> bool:
    """A tool may be named like any word, so a plain name counts only in quotes or after "tool" or "function"."""
    if not name or name not in message:
        return False
    before = r"(?<![\w.-])" if not name.isalpha() else r"(?:['\"`]|default_api[.:]|\b(?:tool|function) )"
    return bool(re.search(rf"{before}{re.escape(name)}(?![\w-])", message))
