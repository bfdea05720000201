"""Calls, results and values as text, in the forms that a dialect's file gives."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.prompt.escaping import Escaper, call_markers, loosely, pair_markers, safe_name
from toolmend.rules.dialect import PLACEHOLDER, Dialect, taught
from toolmend.rules.provider import Limits

_KEYWORD = re.compile(r"[A-Za-z_]\w*")


class Writer:
    """Writes the dialect `name`. Whatever it is given can pass for markup in none of those `known`."""

    def __init__(self, name: str, known: tuple[Dialect, ...], depth: int = Limits.depth) -> None:
        dialect = taught(name, known)
        assert dialect.writing
        self.depth = depth
        self.name = dialect.name
        self._forms = dialect.writing
        self.wrapper = dialect.writing.wrapper
        self.escape = self._escape_value = Escaper([*call_markers(known), *map(loosely, self.wrapper)])
        if self._forms.pair:
            own = (each for each in known if each is dialect or each.name in dialect.borrows)
            self._escape_value = Escaper([*call_markers(known), *map(loosely, self.wrapper), *pair_markers(own)])

    def calls(self, calls: Sequence[tuple[str, Json]], earlier: int = 0) -> str:
        """The calls of one turn, each a name with its arguments. `earlier` counts those of the turns before."""
        written = (self._call(name, arguments, index) for index, (name, arguments) in enumerate(calls, earlier))
        return _filled(self._forms.section, calls=self._forms.between.join(written))

    def literal(self, value: Any, python: bool = False, level: int = 0) -> str:
        """A JSON value on one line, spaced as models write it. Raises LimitExceeded."""
        if isinstance(value, str):
            return self._escape_value.string(value)
        if level > self.depth:
            raise LimitExceeded(f"limits.depth: a schema or an argument is nested more than {self.depth} deep")
        if isinstance(value, dict):
            members = [f"{self.literal(key)}: {self.literal(each, python, level + 1)}" for key, each in value.items()]
            return "{" + ", ".join(members) + "}"
        if isinstance(value, list):
            return "[" + ", ".join([self.literal(each, python, level + 1) for each in value]) + "]"
        return repr(value) if python and (value is None or isinstance(value, bool)) else jsonio.text(value)

    def value(self, value: Any) -> str:
        """A value as it stands between tags."""
        return self._escape_value.text(value) if isinstance(value, str) else self.literal(value)

    def _call(self, name: str, arguments: Json, index: int) -> str:
        form = self._forms.call
        if self._forms.pair:
            written = {"pairs": "".join(self._pair(key, value) for key, value in arguments.items())}
        elif "{keywords}" in form:
            written = {"keywords": ", ".join(self._keyword(key, value) for key, value in arguments.items())}
        else:
            written = {"json": self.literal(arguments)}
        return _filled(form, name=safe_name(name), index=str(index), **written)

    def _pair(self, key: str, value: Any) -> str:
        return _filled(self._forms.pair, key=self._escape_value.key(key), value=self.value(value))

    def _keyword(self, key: str, value: Any) -> str:
        return f"{key if _KEYWORD.fullmatch(key) else self.literal(key)}={self.literal(value, python=True)}"


writer_for = lru_cache(maxsize=16)(Writer)


def _filled(form: str, /, **values: str) -> str:
    return PLACEHOLDER.sub(lambda placeholder: values[placeholder[1]], form)
