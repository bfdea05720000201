"""What stands where in a request: the map on which a provider's error is looked up."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.rules.errors import Part, Presence, canonical
from toolmend.schema.walk import BY_NAME, SUBSCHEMAS
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.tools import ToolEntry, ToolKind

type Path = tuple[str | int, ...]

_TOOL_LISTS = ("tools", "functions", "functiondeclarations")
_CONTENT = ("content", "parts", "output")
_PAYLOADS = ("arguments", "args", "input", "response", "json")  # Their keys are the application's own.
_REASONING_WORDS = ("reasoning", "thinking", "signature", "thought signature", "encrypted content")
_FORMAT_WORDS = (
    *("json schema", "json object", "json mode", "structured output", "structured outputs"),
    *("output format", "response schema", "response mime", "response json"),
)
_MEDIA_WORDS = {
    "image": ("image", "images", "vision", "multimodal"),
    "audio": ("audio", "multimodal"),
    "video": ("video", "multimodal"),
    "file": ("file", "files", "document", "documents", "pdf", "multimodal"),
}
_PLAIN_STEP = re.compile(r"[\w$@-]+")
_DEEPEST = 64


@dataclass(frozen=True)
class Place:
    """`name` is its key, or else its type or role. `path` leads to it from the request's body."""

    part: Part
    name: str
    path: Path
    presence: Presence = Presence.SET


class RequestMap:
    def __init__(self, protocol: WireProtocol, body: Json) -> None:
        self.body = body
        self.at: dict[Path, Place] = {}
        self.by_word: defaultdict[str, list[Place]] = defaultdict(list)
        self._history = protocol.history
        self._conversation = {canonical(each) for each in protocol.conversation_keys}
        self.declarations = [*protocol.declarations(body), *filter(None, [protocol.output_declaration(body)])]
        self._schemas = {(id(each.holder), each.key) for each in self.declarations}
        self._tools = {id(each.node): each for each in protocol.tool_entries(body)}
        self._media = {id(each.node): each.kind for each in protocol.media(body)}
        parts = {"tool_choice": Part.TOOL_CHOICE, "max_tokens": Part.OUTPUT_LIMIT}
        self._settings: dict[Path, tuple[Part, str]] = {
            setting.path: (parts.get(name, Part.SETTING), name)
            for name in (*protocol.setting_paths, *parts)
            for setting in protocol.settings(body, name)
        }
        for path in protocol.output_format.fields:
            self._settings[protocol.field(body, path).path] = (Part.OUTPUT_FORMAT, "response_format")
        self._groups = {path[:length] for path in self._settings for length in range(1, len(path))}
        self._add_settings(body, ())

    @property
    def declared_and_said(self) -> Iterator[Place]:
        """The objects that declare a function, and the messages."""
        for place in self.at.values():
            entry = place.part is Part.TOOL and self._tools.get(id(self.value(place.path)))
            if (entry and entry.kind is ToolKind.FUNCTION) or (place.part is Part.MESSAGE and len(place.path) == 2):
                yield place

    def value(self, path: Path) -> Any:
        node: Any = self.body
        for step in path:
            node = node[step]
        return node

    def settings_within(self, place: Place) -> list[str]:
        """The names of those that would go with it, as `safety_settings` would with `extra_body`."""
        if place.part is not Part.SETTING:
            return []
        inner = (self.at.get(path) for _, _, path in _members(self.value(place.path), place.path))
        return [name for each in inner if each for name in (each.name, *self.settings_within(each))]

    def pattern(self, place: Place, *, alike: bool) -> str:
        """Its path as a rule file writes it, for all items of each list or only those `alike` in role or type.

        It is empty if a key is too odd for that.
        """
        steps = []
        for length, step in enumerate(place.path, 1):
            if isinstance(step, int):
                steps.append(_selector(self.value(place.path[:length])) if alike else "*")
            elif _PLAIN_STEP.fullmatch(step):
                steps.append(step)
            else:
                return ""
        return ".".join(steps)

    def _add(self, part: Part, name: str, path: Path, value: Any, words: Iterable[str] | None = None) -> None:
        """`words` are those by which an error may call it. By default that is its name."""
        place = Place(part, name, path, Presence.EMPTY if jsonio.is_empty(value) else Presence.SET)
        self.at[path] = place
        for word in {name} if words is None else {*words}:
            self.by_word[canonical(word)].append(place)

    def _add_settings(self, holder: Json, within: Path) -> None:
        for key, value, path in _members(holder, within):
            part, alias = self._settings.get(path, (Part.SETTING, key))
            if not within and canonical(key) in self._conversation:
                self._add(Part.CONVERSATION, key, path, value)
                self._add_history(value, path)
            elif canonical(key) in _TOOL_LISTS:
                self._add(Part.TOOL_LIST, key, path, value)
                self._add_tools(value, path)
            elif part is Part.OUTPUT_LIMIT:
                self._add(part, key, path, value, (key, alias, str(value)))
            elif part is Part.OUTPUT_FORMAT:
                self._add(part, key, path, value, (key, alias, *_FORMAT_WORDS))
                self._add_format(holder, key, path)
            elif path not in self._groups:
                self._add(part, key, path, value, (key, alias))
            if path in self._groups or self.at[path].part is Part.SETTING:
                self._add_settings(value, path)

    def _add_format(self, holder: Json, key: str, path: Path) -> None:
        if (id(holder), key) in self._schemas:
            self._add_schema(holder[key], path)
        elif key == "strict":
            self._add(Part.TOOL_FIELD, key, path, holder[key])
        elif isinstance(holder[key], dict):
            for inner, _, inner_path in _members(holder[key], path):
                self._add_format(holder[key], inner, inner_path)

    def _add_tools(self, node: Any, within: Path) -> None:
        entry = self._tools.get(id(node))
        if entry and entry.kind is not ToolKind.FUNCTION and not jsonio.child(node, "functionDeclarations"):
            self._add(Part.TOOL_TYPE, jsonio.string(node, "type") or entry.name, within, node)
        for key, value, path in _members(node, within):
            if (id(node), key) in self._schemas:
                self._add_schema(value, path)
            elif not key or canonical(key) in _TOOL_LISTS or self._leads_to_a_tool(value):
                self._add(Part.TOOL, key, path, value, ())
                self._add_tools(value, path)
            elif entry and _is_hosted_setting(entry, key):
                self._add(Part.SETTING, key, path, value)
            else:
                self._add(Part.TOOL_FIELD, key, path, value)

    def _leads_to_a_tool(self, value: Any) -> bool:
        """True of such wrappers as Chat's `function` and Bedrock's `inputSchema`."""
        if not isinstance(value, dict):
            return False
        return id(value) in self._tools or any((id(value), key) in self._schemas for key in value)

    def _add_schema(self, node: Any, within: Path) -> None:
        if within not in self.at:
            self._add(Part.SCHEMA, "", within, node, ())
        for key, value, path in _members(node, within):
            if not key:
                self._add_schema(value, path)
                continue
            self._add(Part.KEYWORD, key, path, value)
            if key in BY_NAME:
                for _, child, child_path in _members(value, path):
                    self._add_schema(child, child_path)
            elif key in SUBSCHEMAS:
                self._add_schema(value, path)

    def _add_history(self, node: Any, within: Path) -> None:
        for key, value, path in _members(node, within):
            if self._history.is_reasoning(value) or key in self._history.signature_keys:
                names = [key] if key else [*value, str(value.get("type")), str(value.get("id"))]
                self._add(Part.REASONING, key, path, value, {*names, *_REASONING_WORDS} - {"type", "id"})
            elif key == "tools":
                self._add_tools(value, path)
            elif key == "role":
                self._add(Part.ROLE, str(value), path, value)
            elif key in _CONTENT:
                self._add(Part.CONTENT, key, path, value)
            elif key:
                self._add(Part.MESSAGE_FIELD, key, path, value)
            elif isinstance(value, dict):
                self._add_item(value, path)
            is_opaque = key in _PAYLOADS or key == "tools"
            if not is_opaque and path in self.at and self.at[path].part is not Part.REASONING:
                self._add_history(value, path)

    def _add_item(self, item: Json, path: Path) -> None:
        """A message, or an item of a list within one."""
        kind = jsonio.string(item, "type")
        if medium := self._media.get(id(item)):
            keys = [] if kind else [key for key in item if key not in ("role", "content")]
            self._add(Part.MEDIUM, medium, path, item, filter(None, (kind, *keys, *_MEDIA_WORDS[medium])))
        elif len(path) > 1 and path[-2] in _CONTENT:
            self._add(Part.CONTENT_PART, kind, path, item)
        else:
            self._add(Part.MESSAGE, kind, path, item)


def _is_hosted_setting(tool: ToolEntry, key: str) -> bool:
    """Whether it may say what the provider is to search or run. Gemini's tools have no type, and each key is one."""
    is_hosted = tool.kind is ToolKind.HOSTED and "type" in tool.node
    return is_hosted and key not in ("type", "name", "cache_control") and tool.node[key] is not None


def _members(node: Any, within: Path) -> Iterator[tuple[str, Any, Path]]:
    """Each with its key, which is empty in a list."""
    if len(within) >= _DEEPEST:
        return
    if isinstance(node, dict):
        yield from ((key, value, (*within, key)) for key, value in node.items() if key)
    elif isinstance(node, list):
        yield from (("", value, (*within, at)) for at, value in enumerate(node))


def _selector(item: Any) -> str:
    for key in ("role", "type") if isinstance(item, dict) else ():
        if _PLAIN_STEP.fullmatch(jsonio.string(item, key)):
            return f"{key}={item[key]}"
    return "*"
