"""Read a generateContent request."""

from base64 import b64decode
from itertools import groupby
from typing import Any
from urllib.parse import parse_qs, urlsplit

from toolmend import jsonio
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.gemini import thoughts
from toolmend.bridge.losses import Losses, listed, object_at, stored_elsewhere, text_at
from toolmend.bridge.neutral import NeutralRequest, is_text, text
from toolmend.calls import LimitExceeded, make_id
from toolmend.jsonio import Json
from toolmend.rules.provider import Step
from toolmend.schema.rewrite import rewrite
from toolmend.wire.framing import Array, Document, Events, Framer
from toolmend.wire.gemini import spelling
from toolmend.wire.protocols import plain_path

SETTINGS = {
    "maxOutputTokens": "max_tokens",
    "temperature": "temperature",
    "topP": "top_p",
    "topK": "top_k",
    "seed": "seed",
    "presencePenalty": "presence_penalty",
    "frequencyPenalty": "frequency_penalty",
    "stopSequences": "stop",
}
_READ = ("model", "contents", "systemInstruction", "tools", "toolConfig", "generationConfig")
_OUTPUT = ("responseMimeType", "responseSchema", "responseJsonSchema", "responseModalities", "candidateCount")
_CHOICES = {"": "auto", "mode_unspecified": "auto", "validated": "auto", "any": "required"}
_ROLES = {"": "user", "function": "user", "tool": "user", "model": "assistant"}
_STORED = ("gs://", "files/", "https://generativelanguage.googleapis.com/")
_AUDIO_FORMATS = {"mpeg": "mp3", "x-wav": "wav"}
_STANDARD_ALPHABET = str.maketrans("-_", "+/")  # Google's Python SDK writes Base64 in the alphabet for URLs.


def framing(document: Json, target: str) -> type[Framer]:
    """The path asks for a stream, and its query for events in place of a JSON array."""
    if not plain_path(target).endswith(":streamGenerateContent"):
        return Document
    return Events if parse_qs(urlsplit(target).query).get("alt") == ["sse"] else Array


def read(document: Json, neutral: NeutralRequest) -> None:
    request = _camel(document)
    if request.get("cachedContent"):
        raise stored_elsewhere("cachedContent")
    neutral.losses.others(request, "", *_READ)
    system = request.get("systemInstruction")
    if isinstance(system, str):
        system = {"parts": {"text": system}}
    for content in _several(system, "systemInstruction"):
        neutral.say("system", _said(_several(content.get("parts"), "systemInstruction.parts"), neutral.losses))
    conversation = _Conversation(neutral)
    for role, contents in groupby(_several(request.get("contents"), "contents"), _role):
        conversation.add(role, [part for each in contents for part in _several(each.get("parts"), "contents.parts")])
    _tools(request, neutral)
    config = _child(request, "generationConfig")
    neutral.losses.others(config, "generationConfig", "thinkingConfig", *_OUTPUT, *SETTINGS)
    neutral.copy_settings(config, SETTINGS)
    _output(config, neutral)
    _thinking(_child(config, "thinkingConfig"), neutral)


class _Conversation:
    """Calls and results need no ids in this protocol: a result answers the first open call of its name."""

    def __init__(self, neutral: NeutralRequest) -> None:
        self._neutral = neutral
        self._open: dict[str, str] = {}  # The names of the calls that have no result yet, by their ids.

    def add(self, role: str, parts: list[Json]) -> None:
        """One turn, however many contents it came in."""
        calls = [part for part in parts if "functionCall" in part]
        results = [_child(part, "functionResponse") for part in parts if "functionResponse" in part]
        # Results come before all else, as they must follow their calls. Those with an id choose first.
        for result in sorted(results, key=lambda each: jsonio.string(each, "id") not in self._open):
            self._result(result)
        others = [part for part in parts if "functionCall" not in part and "functionResponse" not in part]
        said = _said(others, self._neutral.losses)
        if role == "assistant":
            said = _rejoined(said)
            self._open.clear()
        self._neutral.say(role, said)
        for part in calls:
            self._call(part)

    def _call(self, part: Json) -> None:
        neutral = self._neutral
        function = object_at(part, "functionCall")
        name = text_at(function, "name", "functionCall")
        call_id = jsonio.string(function, "id")
        if not call_id or call_id in neutral.call_ids:
            call_id = make_id(len(neutral.call_ids), name)
        if signature := jsonio.string(part, "thoughtSignature"):
            neutral.think(*thoughts.read(signature))
        neutral.call(call_id, name, function.get("args"))
        self._open[call_id] = name

    def _result(self, result: Json) -> None:
        name = text_at(result, "name", "functionResponse")
        call_id = jsonio.string(result, "id")
        if call_id not in self._open:
            call_id = next((each for each in self._open if self._open[each] == name), call_id or name)
        self._open.pop(call_id, None)
        response = result.get("response")
        failed = isinstance(response, dict) and list(response) == ["error"]
        if isinstance(response, dict) and list(response) in (["output"], ["result"], ["error"]):
            (response,) = response.values()  # The protocol wants an object even around plain text.
        said = response if isinstance(response, str) else jsonio.text(response)
        media = _said(_several(result.get("parts"), "functionResponse.parts"), self._neutral.losses)
        self._neutral.result(call_id, [text(said), *media], failed=failed)


def _role(content: Json) -> str:
    role = jsonio.string(content, "role")
    return _ROLES.get(role, role)


def _rejoined(parts: list[Json]) -> list[Json]:
    """The SDKs send a streamed reply back in the pieces in which it came, which may end in mid-word."""
    whole: list[Json] = []
    for is_words, run in groupby(parts, is_text):
        pieces = list(run)
        whole += [text("".join(each["text"] for each in pieces))] if is_words else pieces
    return whole


def _said(parts: list[Json], losses: Losses) -> list[Json]:
    """Thoughts are left out: what the upstream wants back of them is in a call's signature."""
    said = []
    for part in parts:
        losses.others(part, "parts", "text", "thought", "thoughtSignature", "inlineData", "fileData")
        if part.get("thought"):
            continue
        if part.get("text") is not None:
            said.append(text(text_at(part, "text", "parts")))
        elif blob := _child(part, "inlineData"):
            said.append(_inline(text_at(blob, "mimeType", "inlineData"), text_at(blob, "data", "inlineData")))
        elif file := _child(part, "fileData"):
            said.append(_linked(jsonio.string(file, "mimeType"), text_at(file, "fileUri", "fileData")))
    return said


def _inline(media_type: str, data: str) -> Json:
    data = data.translate(_STANDARD_ALPHABET) + "=" * (-len(data) % 4)
    kind, _, subtype = media_type.partition("/")
    if kind == "audio":
        return {"type": "input_audio", "input_audio": {"data": data, "format": _AUDIO_FORMATS.get(subtype, subtype)}}
    if kind != "text" and media_type != "application/json":
        return _linked(media_type, f"data:{media_type};base64,{data}")
    try:
        return text(b64decode(data).decode())
    except ValueError:
        raise Untranslatable("inlineData.data must be UTF-8 text in Base64, as its mimeType says.") from None


def _linked(media_type: str, url: str) -> Json:
    if url.startswith(_STORED):
        raise stored_elsewhere("A fileUri")
    if media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    extension = media_type.partition("/")[2] or "pdf"
    return {"type": "file", "file": {"filename": f"document.{extension}", "file_data": url}}


def _tools(request: Json, neutral: NeutralRequest) -> None:
    tools = _several(request.get("tools"), "tools")
    for tool in tools:
        for kind in tool.keys() - {"functionDeclarations"}:
            neutral.losses.add(f"the built-in tool {kind}")
        for function in _several(tool.get("functionDeclarations"), "tools.functionDeclarations"):
            neutral.losses.others(function, "tools", "name", "description", "parameters", "parametersJsonSchema")
            schema = function.get("parametersJsonSchema") or _json_schema(function, "parameters")
            neutral.declare(text_at(function, "name", "tools"), function.get("description"), schema, None)
    config = _child(_child(request, "toolConfig"), "functionCallingConfig")
    mode = jsonio.string(config, "mode").lower()
    names = config.get("allowedFunctionNames") or []
    if not isinstance(names, list):
        raise Untranslatable("allowedFunctionNames must be a list of strings.")
    has_built_in = any(tool.keys() - {"functionDeclarations"} for tool in tools)
    neutral.choose(_CHOICES.get(mode, mode), map(str, names), offered=has_built_in)


def _json_schema(holder: Json, key: str) -> Json | None:
    """From Google's own `Schema`, which follows OpenAPI."""
    schema = spelling.as_json_schema(object_at(holder, key))
    try:
        return rewrite(schema, (Step("from_openapi"),)).schema or None
    except LimitExceeded:
        raise Untranslatable(f"{key} is nested too deeply.") from None


def _output(config: Json, neutral: NeutralRequest) -> None:
    if config.get("candidateCount") not in (None, 0, 1):
        raise Untranslatable("candidateCount must be 1: only one candidate is translated.")
    if config.get("responseModalities") not in (None, [], ["TEXT"], ["Text"], ["text"]):
        raise Untranslatable("responseModalities must be TEXT: only text is translated.")
    if not isinstance(neutral.settings.get("stop", []), list):
        raise Untranslatable("stopSequences must be a list of strings.")
    media_type = jsonio.string(config, "responseMimeType")
    if media_type not in ("", "text/plain", "application/json"):
        raise Untranslatable("responseMimeType must be text/plain or application/json.")
    if schema := object_at(config, "responseJsonSchema") or _json_schema(config, "responseSchema"):
        neutral.ask_for_json(schema)
    elif media_type == "application/json":
        neutral.settings["response_format"] = {"type": "json_object"}


def _thinking(config: Json, neutral: NeutralRequest) -> None:
    neutral.keeps_thoughts = True
    neutral.shows_thoughts = config.get("includeThoughts") is True
    budget = config.get("thinkingBudget")
    if isinstance(budget, int) and budget >= 0:  # With -1, the model decides.
        neutral.thinking_budget = budget
    level = jsonio.string(config, "thinkingLevel").lower()
    if level and level != "thinking_level_unspecified":
        neutral.settings["reasoning_effort"] = level


def _several(value: Any, place: str) -> list[Json]:
    """A repeated field, which may also be given as one object."""
    return [*map(_camel, listed([value] if isinstance(value, dict) else value, place))]


def _child(holder: Json, key: str) -> Json:
    return _camel(object_at(holder, key))


def _camel(message: Json) -> Json:
    """The fields that are set, each in the spelling that is read here."""
    return {_camel_key(key) if "_" in key else key: value for key, value in message.items() if value is not None}


def _camel_key(key: str) -> str:
    first, *rest = key.split("_")
    return first + "".join(map(str.capitalize, rest))
