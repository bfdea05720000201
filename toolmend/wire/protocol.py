"""All that the rest of toolmend may ask about a protocol. The defaults are what most protocols do."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import ClassVar

from toolmend import jsonio
from toolmend.calls import Tool, ToolConfig
from toolmend.jsonio import Json
from toolmend.wire import framing
from toolmend.wire.editor import Editor
from toolmend.wire.errors import ApiError
from toolmend.wire.finish import FinishNames
from toolmend.wire.history import Field, History
from toolmend.wire.layout import Layout
from toolmend.wire.media import Medium
from toolmend.wire.output import OutputFormat
from toolmend.wire.reasoning import ReasoningMover
from toolmend.wire.retry import RetrySupport
from toolmend.wire.settings import RequestSetting, holders
from toolmend.wire.tools import Declaration, ToolEntry, ToolKind, forces_call, remove_tools
from toolmend.wire.usage import Usage, UsageKeys


@dataclass(frozen=True)
class Endpoint:
    """A path that the gateway serves. Only one that `generates` a reply can be translated.

    `action` is the part of the path that goes upstream as it is. `model` is set if the path names one.
    """

    protocol: "WireProtocol"
    action: str
    generates: bool
    model: str = ""


class WireProtocol(ABC):
    name: ClassVar[str]
    carries: ClassVar[str] = ""  # The protocol that it only wraps, if any. Rules know it by that name.
    path: ClassVar[re.Pattern[str]]  # Searched for in a request's path.
    history: ClassVar[type[History]]
    layout: ClassVar[type[Layout]] = Layout
    editor: ClassVar[type[Editor]]
    reasoning_mover: ClassVar[type[ReasoningMover] | None] = None
    retry_support: ClassVar[RetrySupport] = RetrySupport()
    output_format: ClassVar[OutputFormat] = OutputFormat()
    finish_names: ClassVar[FinishNames]

    schema_key: ClassVar[str] = "parameters"
    # Where the settings that Chat Completions names otherwise sit. One that the protocol lacks has no place.
    setting_paths: ClassVar[Mapping[str, tuple[str, ...]]] = MappingProxyType({})
    takes_comments: ClassVar[bool] = True  # Whether its clients skip a comment in an event stream.
    has_websocket: ClassVar[bool] = False
    usage_keys: ClassVar[UsageKeys] = UsageKeys()
    end_mark: ClassVar[bytes] = b""  # What follows the last event of a stream.

    gateway_paths: ClassVar[tuple[str, ...]] = ()  # Under /v1. The first generates a reply.
    default_provider: ClassVar[str] = ""  # It gets this protocol's requests for a bare model name with no route.
    key_header: ClassVar[str] = ""  # Without one, a key is sent as a Bearer token.
    default_headers: ClassVar[Mapping[str, str]] = MappingProxyType({})  # Every request must have them.
    client_headers: ClassVar[tuple[str, ...]] = ()  # They pass the gateway with a request that is not translated.

    # The request

    def variant(self, document: Json) -> "WireProtocol":
        """What to use for this request, if the protocol has several forms on one path."""
        return self

    def model(self, document: Json, path: str) -> str:
        return jsonio.string(document, "model")

    def body(self, document: Json) -> Json:
        """The request without its envelope."""
        return document

    def recognises(self, body: Json) -> bool:
        """Whether a request to this protocol's path is really meant for a model."""
        return True

    def lines(self, body: Json) -> bool:
        """Whether the request asks for its reply as JSON lines."""
        return False

    def stores_replies(self, body: Json) -> bool:
        return False

    def history_in(self, body: Json) -> History | None:
        if not isinstance(body.get(self.history.key), list):
            return None
        return self.history(body)

    def media(self, body: Json) -> Iterable[Medium]:
        return ()

    # Its settings

    @property
    def conversation_keys(self) -> tuple[str, ...]:
        """The fields of a request that hold what was said."""
        return self.history.key, self.layout.system_field

    def settings(self, body: Json, name: str) -> list[RequestSetting]:
        """The places of a setting, given its name in Chat Completions or its own dotted path."""
        paths = self.setting_paths.get(name, (name,))
        return [self.field(holder, rest) for path in paths for holder, rest in holders(body, path)]

    def field(self, body: Json, path: str) -> RequestSetting:
        return RequestSetting(body, tuple(path.split(".")))

    # Its tools

    @abstractmethod
    def tool_entries(self, body: Json) -> Iterator[ToolEntry]:
        """Every tool of the request. Nothing else knows where they sit."""

    @abstractmethod
    def tool_config(self, body: Json) -> ToolConfig:
        """`tools`, and how the model may use them."""

    def tools(self, body: Json) -> tuple[Tool, ...]:
        """Those that the client runs."""
        return tuple([self.tool(each) for each in self.tool_entries(body) if each.kind is not ToolKind.HOSTED])

    def tool(self, entry: ToolEntry) -> Tool:
        node = entry.node
        return Tool(entry.name, node.get(self.schema_key), entry.namespace, description=node.get("description"))

    def functions(self, body: Json) -> list[tuple[Json, str]]:
        """The tools that may be renamed, each with its namespace."""
        return [(each.node, each.namespace) for each in self.tool_entries(body) if each.kind is ToolKind.FUNCTION]

    def declarations(self, body: Json) -> Iterator[Declaration]:
        """The schemas that may be rewritten."""
        functions = (each for each in self.tool_entries(body) if each.kind is ToolKind.FUNCTION)
        return filter(None, map(self.declaration, functions))

    def declaration(self, entry: ToolEntry) -> Declaration | None:
        schema = entry.node.get(self.schema_key)
        if not isinstance(schema, dict):
            return None
        return Declaration(entry.name, schema, entry.node, self.schema_key, namespace=entry.namespace)

    def remove_tools(self, body: Json, nodes: set[int]) -> None:
        """Take out the tools whose nodes have these `id()`s."""
        remove_tools(body, nodes)

    def chosen_tools(self, body: Json) -> Iterable[Field]:
        """The places where the tool choice names a tool."""
        return ()

    def relax_choice(self, body: Json, *, required: bool) -> None:
        """Make the tool choice no stronger than "any tool" if `required`, and else leave it to the model."""
        choice = body.get("tool_choice")
        if required and isinstance(choice, dict) and forces_call(choice):
            body["tool_choice"] = "required"
        elif not required and choice != "none":
            body.pop("tool_choice", None)

    def declare_as_function(self, entry: ToolEntry) -> bool:
        """Make a function of a custom tool. Returns whether it was one."""
        return False

    def uses_as_functions(self, body: Json) -> int:
        """Do the same to past calls, their results and the tool choice. Returns how many it changed."""
        return 0

    def ask_for_whole_calls(self, body: Json) -> bool:
        """Remove the setting that streams a call's arguments in pieces. Returns whether it was on."""
        return False

    # Its output format

    def output_declaration(self, body: Json) -> Declaration | None:
        """The schema that the answer is to fit, if there is one. It has no name."""
        for path in self.output_format.schemas:
            place = self.field(body, path)
            schema = place.value
            if self.output_format.schema_as_text and isinstance(schema, str):
                schema = jsonio.parsed(schema)
            if isinstance(schema, dict):
                strict = {"strict": True} if self.output_format.always_strict else None
                return Declaration("", schema, place.holder, place.path[-1], tool=strict)
        return None

    # The reply

    def usage(self, event: Json) -> Usage:
        """What an event counts. A whole reply is one event."""
        return self.usage_keys.read(self.usage_keys.counts_in(event))

    def padding(self, start: bytes) -> bytes:
        """The first bytes of a reply that belong to no frame. They go out at once."""
        return framing.leading_space(start)

    def framer(self, start: bytes, content_type: str, *, lines: bool = False) -> framing.Framer | None:
        """For a reply that has `start` after its padding. None means that more bytes are needed to tell."""
        return framing.framer_for(start, content_type, lines)

    def edit_binary(self, body: bytes, edit: Callable[[bytes], bytes]) -> bytes | None:
        """A body in this protocol's binary framing, with `edit` applied to its text. None for any other body."""
        return None

    def text_reply(self, body: Json, text: str) -> tuple[str, bytes] | None:
        """The content type and the body with which a server would answer the request `body` with `text`."""
        return None

    def text_ending(self, body: Json, text: str) -> bytes | None:
        """The events that would add `text` to a streamed reply, and end it."""
        return None

    def error_body(self, error: ApiError) -> Json:
        return {"error": {**error.common_fields(), "param": None, "code": error.openai_code, **error.details}}

    # The gateway

    def gateway_endpoint(self, path: str) -> Endpoint | None:
        action = path.removeprefix("/v1")
        if action == path or action not in self.gateway_paths:
            return None
        return Endpoint(self, action, generates=action == self.gateway_paths[0])

    def forwarded(self, endpoint: Endpoint, model: str, document: Json, body: bytes) -> tuple[str, bytes]:
        """The path under an upstream's URL and the body that ask `model`. `document` is `body`, parsed."""
        return endpoint.action, jsonio.dumps(document | {"model": model})

    def generate_path(self, model: str, *, streams: bool) -> str:
        """The path under an upstream's URL for a request that was translated to this protocol."""
        return self.gateway_paths[0]

    def url(self, base: str, path: str) -> str:
        """`base` is an upstream's URL."""
        return base + path

    def auth_header(self, key: str) -> tuple[str, str]:
        if self.key_header:
            return self.key_header, key
        return "authorization", f"Bearer {key}"
