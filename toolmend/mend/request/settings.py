"""Fit a request's settings and roles, as the entries under `request.settings` say."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.report import Report
from toolmend.rules.fitting import Fitting
from toolmend.wire.protocol import WireProtocol

RULE = "settings"


def fit_settings(protocol: WireProtocol, body: Json, fittings: tuple[Fitting, ...], report: Report) -> None:
    for fitting in fittings:
        if _holds(fitting.when, protocol, body) and not (fitting.unless and _holds(fitting.unless, protocol, body)):
            _Fitter(fitting, protocol, body, report).run()


def _holds(condition: Mapping[str, Any], protocol: WireProtocol, body: Json) -> bool:
    for key, wanted in condition.items():
        options = wanted if isinstance(wanted, list) else [wanted]
        if not any(value in options for value in _values(key, protocol, body)):
            return False
    return True


def _values(key: str, protocol: WireProtocol, body: Json) -> list[Any]:
    """What a condition's key is for this request. A setting that is absent counts as null."""
    if key == "protocol":
        return [protocol.name]
    if key != "tools":
        return [each.value for each in protocol.settings(body, key) if each.present] or [None]
    if not body.get("tools") and not any(protocol.tool_entries(body)):
        return ["none"]
    return ["some", "forced"] if protocol.tool_config(body).required else ["some"]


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
            self._omit(name)
        for name, value in fitting.set.items():
            self._set(name, value)
        for name, highest in fitting.cap.items():
            self._cap(name, highest)
        for old, new in fitting.roles.items():
            self._rename_role(old, new)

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

    def _omit(self, name: str) -> None:
        for setting in self._protocol.settings(self._body, name):
            if setting.value is not None:
                self._note(setting.place, "left out", setting.value, None)
                setting.remove()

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

    def _note(self, place: str, summary: str, before: Any, after: Any) -> None:
        self._report.repaired(RULE, place, f"{summary} ({self._fitting.name})", before, after)
