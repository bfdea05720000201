"""The calls that a template is given, and what a model trained on it would write for them."""

import json
import re
from dataclasses import dataclass
from itertools import product, takewhile

from toolmend.jsonio import Json
from toolmend.learn import CannotLearn
from toolmend.learn.sources import Renderer
from toolmend.schema.nodes import type_of

# No template has these words of its own. The keys are in alphabetical order, since some templates sort them.
NAME = "book_ferry"
ARGUMENTS = {"harbour": "Tromso", "quay": "Northside", "seats": 4711}
IDS = ("Xq7Lm2Pa9", "Zr8Nk3Vb6")  # Mistral's templates demand nine letters and digits.

_CALL = {"name": NAME, "arguments": ARGUMENTS}
_TYPED = {"cabin": "0042", "extras": ["Tea", "Bun, iced"], "owner": {"age": 7}, "paid": True, "price": 1.5}
_CODE = '    if a < 2 and b != "it\'s":\n        return {"é": "\\d"}\n'
ONE_CALL = "one call"
TWO_CALLS = "two calls"
_CALLS: dict[str, list[Json]] = {
    ONE_CALL: [_CALL],
    TWO_CALLS: [_CALL, _CALL | {"arguments": ARGUMENTS | {"harbour": "Bodo"}}],
    "values of other types": [{"name": "book_cabin", "arguments": _TYPED}],
    "source code": [{"name": "save_note", "arguments": {"note": _CODE}}],
    "no arguments": [{"name": "ferry_clock", "arguments": {}}],
}
_ANSWER = "Quite so"
_TOKEN = re.compile(r"<[^<>\s]{1,60}>|\[/?[A-Z_]{1,30}\]|\w+|.", re.DOTALL)


@dataclass(frozen=True)
class Sample:
    about: str
    text: str
    calls: list[Json]

    @property
    def is_written(self) -> bool:
        """A template may refuse a second call, or leave it out."""
        return self.calls[0]["name"] in self.text and (self.about != TWO_CALLS or "Bodo" in self.text)


def _schema(arguments: Json) -> Json:
    """Templates expect every part of a schema that providers' examples have."""
    members: Json = {"array": {"items": {"type": "string"}}, "object": {"additionalProperties": {"type": "integer"}}}
    kinds = {key: type_of(value) for key, value in arguments.items()}
    properties = {key: {"type": kind, "description": "Any.", **members.get(kind, {})} for key, kind in kinds.items()}
    return {"type": "object", "properties": properties, "required": list(arguments)}


SCHEMAS = {call["name"]: _schema(call["arguments"]) for calls in _CALLS.values() for call in calls}


def rendered_samples(render: Renderer) -> dict[str, Sample]:
    """Those that the template can write, by what they are about."""
    causes = []
    # Templates differ in what they expect beside calls, and in whether arguments are an object or JSON text.
    for content, as_text in product(("", None), (False, True)):
        calling = ({"content": content, "tool_calls": _tool_calls(calls, as_text)} for calls in _CALLS.values())
        replies: list[Json] = [{"content": _ANSWER}, *calling]
        plain, *others = render([_conversation(each) for each in replies])
        if error := plain.get("error") or others[0].get("error"):
            causes.append(f"the template fails: {error}")
            continue
        texts = [_reply_in(each.get("text", ""), plain["text"]) for each in others]
        is_pythons_repr = "{'harbour'" in texts[0] and not as_text
        if NAME in texts[0] and "Tromso" in texts[0] and not is_pythons_repr:
            samples = (Sample(about, text, calls) for (about, calls), text in zip(_CALLS.items(), texts, strict=True))
            return {each.about: each for each in samples if each.is_written}
        causes.append("the template writes no tool calls")
    raise CannotLearn(causes[0])


def _tool_calls(calls: list[Json], as_text: bool) -> list[Json]:
    written = []
    for call_id, call in zip(IDS, calls, strict=False):
        arguments = json.dumps(call["arguments"], ensure_ascii=False) if as_text else call["arguments"]
        written.append({"id": call_id, "type": "function", "function": call | {"arguments": arguments}})
    return written


def _conversation(reply: Json) -> Json:
    functions = [{"name": name, "description": "A tool.", "parameters": each} for name, each in SCHEMAS.items()]
    return {
        "messages": [{"role": "user", "content": "Go ahead."}, {"role": "assistant", "reasoning_content": "", **reply}],
        "tools": [{"type": "function", "function": each} for each in functions],
    }


def _reply_in(rendering: str, plain: str) -> str:
    """What stands around a plain answer too belongs to the turn, and is no part of what the client gets."""
    before, _, after = plain.partition(_ANSWER)
    rest = rendering.removeprefix(shared_start(rendering, before)).rstrip()
    return rest.removesuffix(shared_end(rest, after.rstrip())).strip()


def tokens(text: str) -> list[str]:
    """Tags, words and single characters. A marker is never cut inside one."""
    return _TOKEN.findall(text)


def shared_start(one: str, other: str) -> str:
    return "".join(_shared(tokens(one), tokens(other)))


def shared_end(one: str, other: str) -> str:
    return "".join(reversed(_shared(tokens(one)[::-1], tokens(other)[::-1])))


def _shared(one: list[str], other: list[str]) -> list[str]:
    return [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]
