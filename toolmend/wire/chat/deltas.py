"""Put a choice's streamed `tool_calls` deltas together, whatever liberties the server takes with them."""

from dataclasses import dataclass, field
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json


@dataclass
class _Call:
    place: int
    id: str = ""
    name: str = ""
    fragments: list[str] = field(default_factory=list)
    extras: Json = field(default_factory=dict)
    function_extras: Json = field(default_factory=dict)

    @property
    def looks_complete(self) -> bool:
        return bool(self.fragments) and self.fragments[-1].rstrip().endswith("}")


class Assembly:
    """`quirks` names what an SDK's accumulator would get wrong in the deltas as they came."""

    def __init__(self) -> None:
        self.quirks: dict[str, None] = {}
        self.interleaved = False  # A call that has gone out went on after a held one began.
        self._calls: list[_Call] = []
        self._by_index: dict[int, _Call] = {}
        self._by_id: dict[str, _Call] = {}

    def __len__(self) -> int:
        return len(self._calls)

    def add(self, delta: Json) -> int:
        """Returns which call the delta belongs to."""
        function = jsonio.child(delta, "function")
        call_id = jsonio.string(delta, "id")
        name = jsonio.string(function, "name")
        fragment = function.get("arguments")
        if not isinstance(fragment, str | None):
            self.quirks["arguments as an object"] = None
            fragment = jsonio.text(fragment)
        call = self._call_for(delta.get("index"), call_id, name, fragment or "")
        if call.id and delta.get("id") is not None:
            self.quirks["id sent again"] = None
        if call.name and function.get("name") is not None:
            self.quirks["name sent again or in pieces"] = None
        if call_id and not call.id:
            call.id = call_id
            self._by_id.setdefault(call_id, call)
        call.name = name if name.startswith(call.name) else call.name + name
        if fragment:
            call.fragments.append(fragment)
        call.extras |= _others(delta, "index", "id", "function")
        call.function_extras |= _others(function, "name", "arguments")
        return call.place

    def calls(self) -> list[tuple[Json, tuple[str, ...]]]:
        """Each call in the form of a whole reply, with the fragments of its arguments."""
        whole = []
        for call in self._calls:
            function = {"name": call.name, "arguments": "".join(call.fragments), **call.function_extras}
            whole.append(
                ({"id": call.id, "type": "function", **call.extras, "function": function}, tuple(call.fragments))
            )
        return whole

    def half_call(self) -> tuple[str, str] | None:
        """The name and the arguments of the last call, if those are not complete."""
        if not self._calls:
            return None
        name = self._calls[-1].name
        arguments = "".join(self._calls[-1].fragments)
        try:
            jsonio.loads(arguments)
        except ValueError:
            return name, arguments
        return None

    def drop_last(self) -> None:
        self._calls.pop()
        self.quirks["a call that broke off"] = None

    def _call_for(self, index: Any, call_id: str, name: str, fragment: str) -> _Call:
        if not isinstance(index, int):
            self.quirks["no index"] = None
            current = self._by_id.get(call_id)
            if not current and self._calls:
                current = self._calls[-1]
        else:
            current = self._by_index.get(index)
            if not current and self._calls and not (call_id or name) and not self._calls[-1].looks_complete:
                self.quirks["a new index for each delta"] = None
                current = self._calls[-1]
        if current and not _opens_another(current, call_id, name, fragment):
            return current
        if isinstance(index, int) and index != len(self._calls):
            self.quirks["indexes that do not count from 0"] = None
        call = _Call(len(self._calls))
        self._calls.append(call)
        if isinstance(index, int):
            self._by_index[index] = call
        return call


def _opens_another(current: _Call, call_id: str, name: str, fragment: str) -> bool:
    if not name or not current.name:
        return False
    if name != current.name and (current.fragments or (call_id and current.id not in ("", call_id))):
        return True
    # Some servers make up a new id for each delta of one call.
    continues = bool(fragment.strip()) and not (fragment.lstrip().startswith("{") and current.looks_complete)
    return bool(call_id and current.id) and call_id != current.id and not continues


def _others(source: Json, *known: str) -> Json:
    return {key: value for key, value in source.items() if key not in known and value not in (None, "")}
