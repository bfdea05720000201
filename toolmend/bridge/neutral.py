"""A request between two protocols. It has the form of Chat Completions, with every content as a list of parts."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import unquote_to_bytes

from toolmend import jsonio
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.losses import Losses, listed
from toolmend.bridge.signatures import Seal, Signatures
from toolmend.jsonio import Json

BUDGETS = {"none": 0, "minimal": 512, "low": 1024, "medium": 8192, "high": 24576}


class NeutralRequest:
    """A client's translator fills it, item by item, and an upstream's reads it.

    `settings` has Chat's names. Chat has none for `thinking_budget`, nor for whether the client takes reasoning back
    (`keeps_thoughts`) and wants to read it (`shows_thoughts`). A message's past reasoning is in `thoughts`, in
    pieces under the upstream's name for it.
    """

    def __init__(self, document: Json, streams: bool, losses: Losses, signatures: Signatures, fit: Json) -> None:
        self.document = document  # As the client sent it.
        self.model = jsonio.string(document, "model")  # The name that the reply is to give.
        self.streams = streams
        self.losses = losses
        self.signatures = signatures
        self.system: list[Json] = []
        self.messages: list[Json] = []
        self.functions: list[Json] = []
        self.choice = "auto"  # Or none, or required.
        self.forced = ""  # The one function that must be called.
        self.parallel = True
        self.settings: Json = {}
        self.extras: Json = {}  # Settings that few protocols have. A writer takes out those that it carries.
        self.fit = fit  # What `upstream.translated` says of the model.
        self.thinking_budget: int | None = None
        self.keeps_thoughts = self.shows_thoughts = False
        self.takes_late_system = False  # Whether the upstream does. If so, `messages` may have the role "system".
        self.call_ids: set[str] = set()
        self._signature = ""

    def copy_settings(self, document: Json, names: dict[str, str]) -> None:
        """`names` maps the client's name of a setting to Chat's."""
        self.settings |= {name: document[key] for key, name in names.items() if document.get(key) is not None}

    def ask_for_json(self, schema: Json) -> None:
        self.settings["response_format"] = {"type": "json_schema", "json_schema": {"name": "output", "schema": schema}}

    def declare(self, name: str, description: Any, schema: Any, strict: Any) -> None:
        given = {"description": description or None, "parameters": schema, "strict": strict or None}
        self.functions.append({"name": name} | {key: value for key, value in given.items() if value is not None})

    def choose(self, choice: Any, names: Iterable[str] = (), *, offered: bool) -> None:
        """Set the tool choice, among `names` if there are any. `offered` says whether the client had any tools."""
        if choice not in ("auto", "none", "required"):
            raise Untranslatable(f"The tool choice {jsonio.text(choice)[:100]} is not known.")
        self.choice = choice
        wanted = set(names)
        missing = wanted - {each["name"] for each in self.functions}
        if missing:
            raise Untranslatable(f"The tool choice names {min(missing)[:100]!r}, which is no function of the request.")
        if offered and not self.functions and choice != "none":
            raise Untranslatable("None of the request's tools can be translated: all are built into another provider.")
        if choice == "required" and not self.functions:
            raise Untranslatable("The tool choice requires a call, and the request has no tools.")
        if choice == "required" and len(wanted) == 1:
            (self.forced,) = wanted
        elif wanted:  # Few servers know allowed_tools, so the others are not shown.
            self.functions = [each for each in self.functions if each["name"] in wanted]

    def say(self, role: Any, parts: list[Json]) -> None:
        if role not in ("system", "developer", "user", "assistant"):
            raise Untranslatable(f"The role {jsonio.text(role)[:100]} is not known.")
        parts = [each for each in parts if each.get("text") != ""]
        if not parts:
            return
        if role in ("user", "assistant"):
            self._message(role)["content"] += parts
        elif self.messages and self.takes_late_system:
            self._message("system")["content"] += parts
        elif self.messages or not all(map(is_text, parts)):
            # Gemini and many chat templates take a system prompt only at the start.
            self.losses.add("the role of a later system message, which was sent in its place as the user's")
            self.say(
                "user", [text(f"<system>\n{each['text']}\n</system>") if is_text(each) else each for each in parts]
            )
        else:
            self.system += parts

    def summary(self, summary: str) -> None:
        """Add what stands for the earlier part of the conversation."""
        self.say("user", [text(f"[Summary of the conversation so far]\n{summary}")])

    def think(self, thought: str, sealed: str) -> None:
        """Add the model's past reasoning, with what the client kept in its protocol's slot for a signature."""
        seal = self.signatures.read(sealed) if sealed else Seal()
        if not seal:
            self.losses.add("reasoning that another provider signed")
            return
        key, signature = seal
        if thought and key:
            self._message("assistant").setdefault("thoughts", {}).setdefault(key, []).append(thought)
        elif thought:
            self.losses.add("the text of past reasoning")
        self._signature = signature or self._signature

    def call(self, call_id: str, name: str, arguments: Any, signature: str = "") -> None:
        """Arguments that are no JSON object are left to the repairs."""
        if arguments is None:
            arguments = {}
        written = arguments if isinstance(arguments, str) else jsonio.text(arguments)
        call: Json = {"id": call_id, "type": "function", "function": {"name": name, "arguments": written}}
        signature = signature or self._signature or self.signatures.recall(call_id, name, written)
        if signature:
            call["extra_content"] = signed(signature)
        self._message("assistant").setdefault("tool_calls", []).append(call)
        self._signature = ""
        self.call_ids.add(call_id)

    def result(self, call_id: str, parts: list[Json], *, failed: bool = False) -> None:
        self.messages.append({"role": "tool", "tool_call_id": call_id, "content": parts, "failed": failed})
        self._signature = ""

    def _message(self, role: str) -> Json:
        """Neighbours with one role become one message, as a call needs its results next and templates alternate."""
        if not self.messages or self.messages[-1]["role"] != role:
            self.messages.append({"role": role, "content": []})
        if role != "assistant":
            self._signature = ""
        return self.messages[-1]


def parts_of(content: Any, place: str, read: Callable[[Json], list[Json]]) -> list[Json]:
    """A content, which every client may give as a string. `read` turns one of its parts into Chat's."""
    if isinstance(content, str):
        return [text(content)]
    return [part for each in listed(content, place) for part in read(each)]


def text(said: str) -> Json:
    return {"type": "text", "text": said}


def is_text(part: Json) -> bool:
    return bool(part["type"] == "text")


def joined(parts: list[Json]) -> str:
    return "\n\n".join(each["text"] for each in parts if is_text(each))


def attachments(result: Json) -> list[Json]:
    """A result takes only text, so its images and files follow as the user's."""
    media = [each for each in result["content"] if not is_text(each)]
    if not media:
        return []
    return [text(f"[Attached to the result of the tool call {result['tool_call_id']}]"), *media]


def inline_data(url: str) -> tuple[str, str]:
    """The media type of a data URL, and its content in Base64."""
    head, _, data = url.removeprefix("data:").partition(",")
    if not head.endswith(";base64"):
        data = b64encode(unquote_to_bytes(data.encode(errors="replace"))).decode()
    return head.partition(";")[0] or "text/plain", data


def signed(signature: str) -> Json:
    """The `extra_content` of a call, where Google's Chat endpoint keeps a thought signature."""
    return {"google": {"thought_signature": signature}}
