"""What a translation cannot carry is reported; what it cannot even read is refused."""

from typing import Any

from toolmend.bridge.errors import Untranslatable
from toolmend.jsonio import Json
from toolmend.report import MOST_NOTES, Kind, Report


class Losses:
    """Each loss is one warning, however often it occurs."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self._seen: set[str] = set()

    def add(self, what: str) -> None:
        warning = f"not translated: {what[:200]}"
        if warning not in self._seen and len(self._seen) < MOST_NOTES:
            self._seen.add(warning)
            self.report.warn(warning, Kind.NOT_TRANSLATED)

    def others(self, holder: Json, place: str, *carried: str) -> None:
        """Report the keys that are set in `holder`, but for those that are carried."""
        for key, value in holder.items():
            if value and key not in carried:
                self.add(f"{place}.{key}" if place else key)


def listed(value: Any, place: str) -> list[Json]:
    """The objects of a list that may be absent."""
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise Untranslatable(f"{place} must be a list of objects.")
    return value


def text_at(holder: Json, key: str, place: str) -> str:
    """A string that must be there."""
    value = holder.get(key)
    if not isinstance(value, str):
        raise Untranslatable(f"{place}.{key} must be a string.")
    return value


def object_at(holder: Json, key: str) -> Json:
    """An object that may be absent."""
    value = holder.get(key) or {}
    if not isinstance(value, dict):
        raise Untranslatable(f"{key} must be an object.")
    return value


def stored_elsewhere(what: str) -> Untranslatable:
    return Untranslatable(
        f"{what} refers to something that another provider stores. toolmend stores nothing: send the content itself."
    )
