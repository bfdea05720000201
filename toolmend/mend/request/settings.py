"""Fit a request's settings, fields and roles, as the entries under `request.settings` say."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.report import Report
from toolmend.rules.fitting import Fitting
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.settings import RequestSetting
from toolmend.wire.tools import ToolKind

RULE = "settings"
RELAXED_CHOICE = "relax_choice"


def fit_settings(protocol: WireProtocol, body: Json, fittings: tuple[Fitting, ...], report: Report) -> None:
    for fitting in fittings:
        if applies(fitting, protocol, body):
            _Fitter(fitting, protocol, body, report).run()


def applies(fitting: Fitting, protocol: WireProtocol, body: Json) -> bool:
    return _holds(fitting.when, protocol, body) and not (fitting.unless and _holds(fitting.unless, protocol, body))


def _holds(condition: Mapping[str, Any], protocol: WireProtocol, body: Json) -> bool:
    for key, wanted in condition.items():
        options = wanted if isinstance(wanted, list) else [wanted]
        if not any(_is(key, option, protocol, body) for option in options):
            return False
    return True


def _is(key: str, wanted: Any, protocol: WireProtocol, body: Json) -> bool:
    """Whether a condition's key has this value in the request. A setting that is absent counts as null."""
    if key == "protocol":
        return bool(wanted == (protocol.carries or protocol.name))
    if key != "tools":
        return wanted in ([each.value for each in protocol.settings(body, key) if each.present] or [None])
    if not body.get("tools") and not any(protocol.tool_entries(body)):
        return bool(wanted == "none")
    return wanted == "some" or (wanted == "forced" and protocol.tool_config(body).required)


class _Fitter:
    def __init__(self, fitting: Fitting, protocol: WireProtocol, body: Json, report: Report) -> None:
        self._fitting = fitting
        self._protocol = protocol
        self._body = body
        self._report = report

    def run(self) -> None:
        fitting = self._fitting
        for old, new in fitting.rename.items():
            self._rename(old, new)
        for name in fitting.omit:
            self._omit(name, lambda value: value is not None)
        for name in fitting.omit_empty:
            self._omit(name, jsonio.is_empty)
        for name, value in fitting.fill.items():
            self._fill(name, value)
        for name, value in fitting.set.items():
            self._set(name, value)
        for name, highest in fitting.cap.items():
            self._cap(name, highest)
        for old, new in fitting.roles.items():
            self._rename_role(old, new)
        if fitting.relax_choice:
            self._relax_choice(fitting.relax_choice)
        if fitting.omit_tools:
            self._omit_tools(fitting.omit_tools)

    def _rename(self, old: str, new: str) -> None:
        """If the request has both fields, the new one keeps its value."""
        source = self._protocol.field(self._body, old)
        target = self._protocol.field(self._body, new)
        if source.present and old != new:
            value = source.value
            source.remove()
            if target.value is None:
                target.set(value)
            self._note(old, f"renamed to {new}", value, target.value)

    def _omit(self, name: str, goes: Callable[[Any], bool]) -> None:
        found = [each for each in self._protocol.settings(self._body, name) if each.present and goes(each.value)]
        self._note_each(name, found, "left out", None)
        for setting in found:
            setting.remove()

    def _fill(self, name: str, value: Any) -> None:
        places = self._protocol.settings(self._body, name)
        lacking = [each for each in places if each.value in (None, "") and each.value != value]
        self._note_each(name, lacking, f"filled with {jsonio.text(value)}", value)
        for setting in lacking:
            setting.set(deepcopy(value))

    def _relax_choice(self, strongest: str) -> None:
        places = self._protocol.settings(self._body, "tool_choice")
        before = deepcopy([each.value for each in places])
        self._protocol.relax_choice(self._body, required=strongest == "required")
        for setting, old in zip(places, before, strict=True):
            if setting.value != old:
                summary = f"sent as {strongest}, and enforced by toolmend ({self._fitting.name})"
                self._report.repaired(RELAXED_CHOICE, setting.place, summary, old, setting.value)

    def _omit_tools(self, types: Sequence[str]) -> None:
        """A request with no other tool is about that one, and needs the error."""
        entries = list(self._protocol.tool_entries(self._body))
        hosted = [each for each in entries if each.kind is ToolKind.HOSTED and each.name in types]
        if hosted and any(each.kind is not ToolKind.HOSTED for each in entries):
            self._protocol.remove_tools(self._body, {id(each.node) for each in hosted})
            names = [each.name for each in hosted]
            self._note("tools", f"{', '.join(names)} left out", names, None)

    def _set(self, name: str, value: Any) -> None:
        places = self._protocol.settings(self._body, name)
        for setting in [each for each in places if each.present] or places[:1]:
            if not setting.present or setting.value != value:
                self._note(setting.place, f"set to {jsonio.text(value)}", setting.value, value)
                setting.set(deepcopy(value))

    def _cap(self, name: str, highest: float) -> None:
        for setting in self._protocol.settings(self._body, name):
            if isinstance(setting.value, int | float) and setting.value > highest:
                self._note(setting.place, f"lowered to {highest}", setting.value, highest)
                setting.set(highest)

    def _rename_role(self, old: str, new: str) -> None:
        key = self._protocol.history.key
        messages = [each for each in jsonio.objects(self._body.get(key)) if each.get("role") == old]
        for message in messages:
            message["role"] = new
        if messages:
            self._note(key, f"the role {old} became {new} in {len(messages)} messages", old, new)

    def _note_each(self, name: str, settings: list[RequestSetting], summary: str, after: Any) -> None:
        """The fields of a list's items share one note."""
        if settings and settings[0].body is not self._body:
            self._note(name, f"{summary} in {len(settings)} places", None, after)
            return
        for setting in settings:
            self._note(setting.place, summary, setting.value, after)

    def _note(self, place: str, summary: str, before: Any, after: Any) -> None:
        self._report.repaired(RULE, place, f"{summary} ({self._fitting.name})", before, after)
